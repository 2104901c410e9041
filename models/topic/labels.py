"""The labelled pages that a filter keeps, so that it can learn again with more of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np

from models.page import Page
from models.page.language import language_of
from models.page.urls import text_key
from models.storage import State
from models.topic.paper.counts import TermCounts, WordCounts, count_words
from models.topic.paper.meta import meta_features
from models.topic.reading import excerpt
from models.topic.terms import Terms, term_of

Source = Literal["example", "imagined", "user", "teacher"]
"""An example or counterexample, real or imagined; or a mark on a judged page."""

_LINES, _MAX_TITLES = 200, 200
_POSITION = re.compile(r"\[\d+\]")


class Document(NamedTuple):
    """What is compared when two pages are."""

    page: Page
    counts: TermCounts
    layout: Terms
    """A term for the innermost tags around each of the first lines."""

    @classmethod
    def of(cls, page: Page, tagger: str, words: WordCounts | None = None) -> Self:
        words = words or count_words(page, language_of(page) or "en")
        counts = TermCounts(*words, meta_features(page, tagger))
        xpaths = [line.xpath for line in page.main_lines[:_LINES] if line.xpath]
        places = [_place(xpath[xpath.rfind("/", 0, -24) + 1 :]) for xpath in xpaths]
        return cls(page, counts, np.array(places, np.uint32))


class Label(NamedTuple):
    key: int
    document: Document
    wanted: bool
    source: Source

    @classmethod
    def of(cls, page: Page, wanted: bool, source: Source, tagger: str) -> Self:
        """Return a label that keeps as much of the page as the filter reads."""
        short = Page(
            page.url,
            page.title,
            Page.from_text(excerpt(page.text)).lines,
            declared_language=language_of(page),
            page_type=page.page_type,
            listing_probability=page.listing_probability,
            tags=page.tags,
            breadcrumbs=page.breadcrumbs,
            headline=page.headline,
        )
        return cls(key_of(page), Document.of(page, tagger)._replace(page=short), wanted, source)


class Labels:
    """A filter's labels, at most one for each page."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._by_key = {label.key: label for label in labels}

    def __iter__(self) -> Iterator[Label]:
        return iter(self._by_key.values())

    def add(self, right: list[Page], wrong: list[Page], source: Source, tagger: str) -> None:
        """Label pages as wanted and as unwanted. Only a user overrules another source."""
        for pages, wanted in ((right, True), (wrong, False)):
            for page in pages:
                held = self._by_key.get(key_of(page))
                stays_example = held and (held.source, held.wanted) == ("example", wanted)
                if not held or held.source == source or (source == "user" and not stays_example):
                    label = Label.of(page, wanted, source, tagger)
                    self._by_key[label.key] = label

    def by(self, *sources: Source) -> list[Label]:
        """Return the labels from these sources."""
        return [label for label in self if label.source in sources]

    def mark_on(self, page: Page) -> Label | None:
        """Return the user's or the teacher's label for this very page."""
        label = self._by_key.get(key_of(page)) if self._by_key else None
        return label if label and label.source in ("user", "teacher") else None


def titles_of(labels: Iterable[Label]) -> list[str]:
    """Return the title and tags of each of the first labelled pages."""
    pages = (label.document.page for label in labels)
    titles = (" ".join([page.title, *(tag.text for tag in page.tags)]).strip() for page in pages)
    return [title for title in titles if title][:_MAX_TITLES]


def key_of(page: Page) -> int:
    """Return a hash that is equal for pages with the same title and text."""
    return text_key(f"{page.title}\n{len(page.text)}\n{page.text[:10_000]}")


def labels_to_state(labels: Sequence[Label]) -> State:
    """Return labels as a few arrays."""
    documents = [label.document for label in labels]
    return {
        "facts": [[label.key, label.wanted, label.source] for label in labels],
        "pages": _joined(np.frombuffer(d.page.to_bytes(), np.uint8) for d in documents),
        "layouts": _joined(document.layout for document in documents),
        **{
            name: _joined(getattr(d.counts, name) for d in documents) for name in TermCounts._fields
        },
    }


def labels_from_state(state: State) -> list[Label]:
    """Return the labels that `labels_to_state` stored."""
    pages = [Page.from_bytes(data.tobytes()) for data in _split(state["pages"])]
    counts = map(TermCounts, *(_split(state[name]) for name in TermCounts._fields))
    documents = map(Document, pages, counts, _split(state["layouts"]))
    rows = zip(state["facts"], documents, strict=True)
    return [Label(key, document, wanted, source) for (key, wanted, source), document in rows]


def _joined(arrays: Iterable[np.ndarray]) -> list[np.ndarray]:
    parts = list(arrays)
    return [np.concatenate(parts), np.cumsum([len(part) for part in parts])] if parts else []


def _split(joined: list[np.ndarray]) -> list[np.ndarray]:
    return np.split(joined[0], joined[1][:-1]) if joined else []


@lru_cache(maxsize=8_192)
def _place(xpath_end: str) -> int:
    return term_of("/".join(_POSITION.sub("", xpath_end).split("/")[-3:]))
