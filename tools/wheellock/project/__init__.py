"""The project as it is: its settings, Pythons, lock families and indexes, each worked out in one place."""
