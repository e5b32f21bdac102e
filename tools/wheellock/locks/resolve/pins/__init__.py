"""Turns a chosen version into a pin: its hashes, and what the user should know about it."""
