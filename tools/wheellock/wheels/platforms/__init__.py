"""Judges a wheel's binaries by the rules of Linux, macOS and Windows."""
