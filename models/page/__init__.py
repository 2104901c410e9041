"""HTML in, a plain immutable `Page` out."""

from models.page.page import Line, Link, Page, PageError
from models.page.segment import segment

__all__ = ["Line", "Link", "Page", "PageError", "segment"]
