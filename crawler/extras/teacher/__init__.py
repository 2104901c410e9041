"""A language model that imagines examples and checks results."""
