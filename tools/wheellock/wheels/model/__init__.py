"""What a wheel holds, from one pass over it."""
