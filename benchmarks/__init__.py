"""Measurements behind the documentation. `python -m benchmarks` lists them."""
