"""Servers, pages and command runners that the benchmarks and the tests share."""
