"""Decides the tags of a wheel, and with them what must be bundled. Nothing here writes."""
