"""Lockfiles, wheel tags and supported Pythons, kept in step from one list."""
