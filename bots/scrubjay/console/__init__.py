"""The web console: a thin front on the commands that chat has."""
