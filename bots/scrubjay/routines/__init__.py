"""Reminders and recurring tasks."""
