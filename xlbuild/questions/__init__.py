"""Keeps each question tied to the model, term and level that it asks about."""
