"""Readers of executable formats: bytes in, facts out."""
