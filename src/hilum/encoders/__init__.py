"""Frozen pretrained encoders, their cache, and the runner behind every network."""
