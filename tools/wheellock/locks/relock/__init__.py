"""Brings one lock up to date, in its own style."""
