"""A job's results as files: exports and the report."""
