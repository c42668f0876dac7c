"""Helpers of the benchmarks. None is a benchmark itself."""
