"""Finds and edits the places where a repository names its Pythons."""
