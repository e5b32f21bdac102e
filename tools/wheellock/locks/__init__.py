"""Hashed lockfiles, one for each target."""
