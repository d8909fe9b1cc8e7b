"""A lasting folder for each person and channel, and the sandbox that works in it."""
