"""Finds seeds through the search services that the user names."""
