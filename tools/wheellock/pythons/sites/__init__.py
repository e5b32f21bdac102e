"""Finds the Pythons that a file mentions, and tells what each mention means. Changes nothing."""
