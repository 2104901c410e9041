"""Upgrades what earlier releases stored, as it is read. Other code knows only today's format."""
