"""Cells to cases: roles, patients and folds."""
