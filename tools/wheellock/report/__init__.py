"""Renders a report, and shows progress."""
