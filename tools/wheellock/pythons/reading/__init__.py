"""Reads a project: which files name a Python, and what each mention in them is."""
