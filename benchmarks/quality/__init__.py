"""Accuracy, calibration and the truth of explanations, on real data."""
