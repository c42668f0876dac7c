"""A file to typed cells and back: formats, numbers, units and dates."""
