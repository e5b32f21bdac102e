"""Jobs that span locks, wheels and versions."""
