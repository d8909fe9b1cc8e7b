"""Scores a model on the judgements that memory asks of it."""
