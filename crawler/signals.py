"""The signals that this project sends, beside Scrapy's own."""

fetch_completed = object()
"""A fetch is committed to the job. Arguments: `url` and `result`."""

status_changed = object()
"""Sent at each progress report and at the end. Argument: `status`, as in status.json."""
