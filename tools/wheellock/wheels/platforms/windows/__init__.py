"""What a Windows tag promises, and whether a wheel keeps it."""
