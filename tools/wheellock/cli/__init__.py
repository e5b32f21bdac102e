"""Options, one call, render."""
