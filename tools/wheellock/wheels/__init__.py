"""Reads, repairs and checks wheels."""
