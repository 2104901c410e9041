"""A page as the filter reads it. Nothing here depends on the topic, or on any other page."""

import re
from functools import cached_property
from urllib.parse import unquote

import numpy as np

from models.embedding import Embedder, Vectors, unit
from models.page import Page
from models.page.urls import text_key

TITLE, LEAD, BODY, ADDRESS = range(4)
"""The rows of `Reading.bags`."""

_EXCERPT_LENGTH, _EXCERPT_PARTS = 16_000, 16
_TITLE_LENGTH, _LEAD_LENGTH, _NAME_LENGTH = 200, 400, 100
_SHARES = np.array([0.6, 0.4, 1.0, 0.0], np.float32)  # of the rows, in the page's embedding
_KEYWORDS, _SUMMARY_TOKENS = 8, 42  # twice as many tokens cost twice the time, and add nothing
_NOT_WORDS = re.compile(r"\.\w{3,5}$|[\W_]+")


class Reading:
    """A page's words and their vectors, by one model."""

    def __init__(self, page: Page, embedder: Embedder, memo: bytes = b"") -> None:
        self.page, self.embedder = page, embedder
        self.title = (page.headline or page.title)[:_TITLE_LENGTH]
        self.lead = page.text[: 3 * _LEAD_LENGTH].replace(self.title, "", 1)[:_LEAD_LENGTH]
        path = _path_of(page)
        self.address = " ".join(path[-1:])
        """The words of the URL's last step."""
        texts = [self.title, self.lead, excerpt(page.text), self.address]
        self.bags = embedder.lexicon.bags(texts)
        self.embeddings = self.bags.embeddings
        self.embedding: Vectors = unit(_SHARES @ self.embeddings)
        self.tags = _usable([tag.text for tag in page.tags])
        """A listing has its own name in place of tags, which would be those of its entries."""
        if page.page_type == "listing":
            self.tags = _usable(path and [*path[-1:], self.title])
        self.folders = _usable([*(crumb.text for crumb in page.breadcrumbs), *path[:-1]])
        self.names = embedder.lexicon.bags([*self.tags, *self.folders, ""]).embeddings[:-1]
        """The embeddings of the tags, and then of the folders."""
        self.subjects = embedder.subjects_by_words @ self.embedding
        """The cosine with each general subject."""
        self.memo = memo
        """`summary` as bytes, once it is known. One from the same text and model is used again."""

    @cached_property
    def summary(self) -> Vectors:
        """The sentence model's vector for the title, the whole text's keywords and the lead."""
        bags = self.bags
        typical = (bags.vectors @ self.embeddings[BODY]).clip(0.05)
        merit = np.log1p(bags.counts[BODY]) * bags.weights * typical * (bags.counts[TITLE] == 0)
        best = np.argsort(-merit, kind="stable")[:_KEYWORDS]
        keywords = ", ".join(bags.words[best[merit[best] > 0]])
        text = ". ".join(filter(None, [self.title[:_NAME_LENGTH], keywords, self.lead]))
        text = " ".join(text.split())
        key = b"%20d" % text_key(f"{self.embedder.name} {_SUMMARY_TOKENS} {text}")
        if not (self.memo.startswith(key) and len(self.memo) == len(key) + 4 * len(self.embedding)):
            self.memo = key + self.embedder.embed(text, _SUMMARY_TOKENS).astype("<f4").tobytes()
        return np.frombuffer(self.memo, "<f4", offset=len(key))


def excerpt(text: str) -> str:
    """Return the text, or if it is long, equal stretches from its start to its end."""
    if len(text) <= _EXCERPT_LENGTH:
        return text
    size = _EXCERPT_LENGTH // _EXCERPT_PARTS - 1
    starts = np.linspace(0, len(text) - size, _EXCERPT_PARTS).astype(int).tolist()
    return "\n".join(text[start : start + size] for start in starts)


def _path_of(page: Page) -> list[str]:
    steps = unquote(page.url[:500]).partition("?")[0].split("/")[3:]
    names = (_NOT_WORDS.sub(" ", step).strip() for step in steps)
    return [name for name in names if name not in ("", "index")]


def _usable(names: list[str]) -> list[str]:
    return [name[:_NAME_LENGTH] for name in dict.fromkeys(names) if name and not name.isdigit()]
