"""The model, its prompt, its tools and the step loop."""
