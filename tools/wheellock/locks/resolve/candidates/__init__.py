"""The versions that a target can use, what each needs, and which is preferred."""
