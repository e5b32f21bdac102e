"""Finds the locks of a project, and what they were made from, where no settings say."""
