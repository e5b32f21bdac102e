"""Processes, files, interpreters and environments."""
