"""Checks of an edit by what it means: its jobs, and the names that other lines rely on."""
