"""Reads and writes lock files."""
