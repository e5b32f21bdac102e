"""Values that every other package shares."""
