"""Readers of what users give: seeds, pages and lines, in files as people save them."""
