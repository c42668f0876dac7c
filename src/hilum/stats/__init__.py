"""Metrics and their intervals, from plain arrays."""
