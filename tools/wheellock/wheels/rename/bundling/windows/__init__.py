"""Bundling for Windows: the search for DLLs, the edits to PE files, and the patch that makes Windows find them."""
