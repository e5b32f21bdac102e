"""Packs the new wheel and puts it on the disk."""
