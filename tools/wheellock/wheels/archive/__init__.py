"""Zip files, read and written at the level of their records so that members need no recompression."""
