"""The tables, figures and Word file of a manuscript."""
