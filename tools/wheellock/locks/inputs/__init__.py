"""Reads what a project asks for."""
