"""Changing memory for people: writes, cards, confirmations and erasure."""
