"""Advisories in the OSV format. The entry point is ``database.py``."""
