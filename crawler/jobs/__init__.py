"""A job as a whole: opening it, running it, and reading it afterwards."""
