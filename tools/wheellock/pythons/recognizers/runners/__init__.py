"""Tools that run tasks in an environment for each Python."""
