"""A text to turns, sentences and words."""
