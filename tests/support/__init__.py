"""Servers, pages and command runners that the tests share."""
