"""Fits and scores the topic filter's weights: python -m benchmarks.filter."""
