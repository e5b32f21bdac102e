"""Finds the versions of a universal lock: by a walk where that is enough, and else with uv."""
