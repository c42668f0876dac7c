"""Honest diagnosis and severity models from chest images, notes and records."""
