"""Backing a deployment up to one file, and restoring it."""
