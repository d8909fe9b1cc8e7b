"""Background work on memory: noticing, settling, dreaming and reminding."""
