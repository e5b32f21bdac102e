"""Bundling for macOS: the search that dyld would make, and the edits to Mach-O files."""
