"""Frozen pretrained encoders of images and text."""
