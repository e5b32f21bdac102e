"""Asks a package's own build backend for its metadata."""
