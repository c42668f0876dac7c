"""Decoded images and embeddings, each computed once, here or on a Ray cluster."""
