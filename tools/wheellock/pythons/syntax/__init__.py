"""One reader for each file format. They know syntax only, and nothing of Pythons."""
