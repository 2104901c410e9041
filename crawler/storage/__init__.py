"""Where a job is kept: the `Store` protocol, its records, and the SQLite and Redis backends."""
