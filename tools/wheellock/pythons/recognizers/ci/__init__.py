"""CI services."""
