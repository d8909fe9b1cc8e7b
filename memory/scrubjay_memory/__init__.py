"""Notes, history, search, the trust filter and review, on Redis."""
