"""The signals that this project sends, beside Scrapy's own."""

fetch_completed = object()
"""A fetch is committed to the job. Arguments: `url` and `result`."""

item_stored = object()
"""A page's item is committed, and goes on to the feeds. Argument: `item`."""

status_changed = object()
"""Sent at each progress report and at the end. Argument: `status`, as in status.json."""

crawl_failed = object()
"""The run is over and has failed. Argument: `message`, which is logged if nothing receives it."""
