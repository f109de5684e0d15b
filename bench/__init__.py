"""Benchmarks. Each measures stoker beside a baseline, in one run on one machine."""
