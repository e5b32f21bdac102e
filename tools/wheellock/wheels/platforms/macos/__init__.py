"""What a macOS tag promises, and whether a wheel keeps it."""
