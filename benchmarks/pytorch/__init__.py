"""Benchmarks of aucrank.torch."""
