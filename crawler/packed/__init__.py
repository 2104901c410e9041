"""Inputs that `focused pack` has copied here, to travel to Scrapyd inside the egg."""
