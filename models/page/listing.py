"""The former name of `sitemaps`."""

from models.page.sitemaps import MAX_BYTES
from models.page.sitemaps import read_sitemap as read_listing

__all__ = ["MAX_BYTES", "read_listing"]
