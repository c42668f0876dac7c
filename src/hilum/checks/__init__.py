"""Checks for what would make a score misleading, one module each."""
