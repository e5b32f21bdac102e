"""Chooses versions for one target."""
