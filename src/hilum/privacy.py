"""The rule that lets a model folder be sent away."""

MIN_PATIENTS = 5
"""Every class, word, category value, leaf, centre and shown count rests on this many patients."""
