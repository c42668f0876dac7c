"""Metrics as plain data."""
