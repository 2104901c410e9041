"""Writes a page's main text as CommonMark with GitHub's tables."""

from models.page.markdown.blocks import markdown_of

__all__ = ["markdown_of"]
