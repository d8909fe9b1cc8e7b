"""Helpers: long work in a background conversation of its own, which reports back."""
