"""Fitting and scoring over folds."""
