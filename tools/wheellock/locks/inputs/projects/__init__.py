"""Reads what a project needs from its own files: pyproject.toml, setup.cfg and setup.py."""
