"""Scrubjay, a self-hosted AI teammate for Slack and Discord."""
