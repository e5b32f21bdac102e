"""Gives a wheel another project name or version."""
