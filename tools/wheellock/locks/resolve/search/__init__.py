"""Finds a set of versions that meets every requirement."""
