"""Moving pins: what changed, what could, and what must."""
