"""Parses HTML into an immutable `Page` of lines and links."""

from models.page.page import Line, Link, Page, PageError
from models.page.segment import segment

__all__ = ["Line", "Link", "Page", "PageError", "segment"]
