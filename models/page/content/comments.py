"""Tells readers' comments, which are no content, from a thread's posts, which are."""

import re

import numpy as np

from models.page.content.page_type import PREDICTED_TYPES
from models.page.parsing.elements import BLOCKS, Booleans
from models.page.parsing.layout import Layout

_FORUM_TYPE = PREDICTED_TYPES.index("forum")
_THREAD_SCHEMAS = (" discussionforumposting ", " qapage ")
_FORUM = re.compile(r"\b(?:for(?:ums?|en|os?)|discussions?|threads?|message boards?)\b|форум|论坛")
_FORUM_URL = re.compile(r"[/.](?:forums?|discuss(?:ions?)?|threads?|viewtopic|showthread)[/.]")
_LEAST_POST = 30  # characters


def comment_lines(layout: Layout) -> Booleans:
    """Return the lines of the parts that are named as comments, and that follow some other text."""
    elements, lines = layout.elements, layout.lines
    is_named = layout.hinted("comments comment") & elements.has_tag(BLOCKS)
    is_prose = (layout.prose >= _LEAST_POST) & ~layout.in_template
    if not is_named.any() or not is_prose.any():
        return np.zeros(len(lines.texts), np.bool_)
    is_named &= lines.firsts > is_prose.argmax()
    # A post's own wrapper may say that its comments are open.
    is_named &= elements.count_within(elements.has_tag("h1")) == 0
    # A manual's remark is called a comment too, but nobody signs it.
    is_signed = elements.count_within(layout.hinted("author date meta comment")) > 0
    return lines.within(is_named & (is_signed | layout.hinted("comments") | elements.has_tag("li")))


def is_thread(layout: Layout, type_probabilities: np.ndarray) -> bool:
    """Return whether a page is a thread: by its structure, or because it says that it is."""
    metadata, lines = layout.metadata, layout.lines
    if type_probabilities.argmax() == _FORUM_TYPE or _FORUM_URL.search(metadata.url):
        return True
    trail = lines.firsts[layout.hinted("breadcrumb") & (lines.lasts > lines.firsts)][:4].tolist()
    names = " ".join([metadata.get("og:site_name"), *(lines.texts[at][:200] for at in trail)])
    is_stated = any(name in metadata.types for name in _THREAD_SCHEMAS)
    return is_stated or bool(_FORUM.search(names.lower()))


def posts_among(layout: Layout, is_comment: Booleans) -> Booleans:
    """Return the lines of a thread's comments that their writers wrote."""
    elements = layout.elements
    is_control = layout.hinted("meta author date signature button menu unseen popup signup")
    is_control &= elements.count_within(layout.hinted("content") | elements.has_tag("p")) == 0
    is_control |= elements.has_tag("form") & (elements.count_within(layout.hinted("comment")) < 2)
    is_control &= elements.has_tag(BLOCKS)
    is_written = (layout.prose >= _LEAST_POST) | elements.has_tag("p pre")[layout.lines.owners]
    return np.asarray(is_comment & is_written & ~layout.lines.within(is_control))
