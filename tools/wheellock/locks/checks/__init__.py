"""Judges a lock against its inputs."""
