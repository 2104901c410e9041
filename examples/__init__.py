"""The demo, and short examples of using the crawler from your own code."""
