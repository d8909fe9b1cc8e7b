"""Refusals, worded for the person who asked."""


class Refused(Exception):
    """Nothing was changed, and the message says why."""


class Stale(Refused):
    """A note that the change depends on has changed since it was planned."""
