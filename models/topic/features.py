"""The features of one page that the scorers read, and their extraction."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from models.embedding import Embedder, Vectors, embedder_for
from models.page import Page
from models.page.language import language_of
from models.page.tokens import stem, stems
from models.page.urls import text_key, url_key
from models.topic.brief import Brief
from models.topic.counts import TermCounts
from models.topic.options import FilterOptions
from models.topic.phrase import subject_words
from models.topic.query import Query
from models.topic.sites import Sites, contents_of, folders_of, host_key, names_of, own_title
from models.topic.terms import Floats
from models.topic.vector import BODY_LENGTH, LEAD_LENGTH, Vector, vector_of

_EMBEDDED_LENGTH = 5_000
_REMEMBERED = 64


class TextFeatures(NamedTuple):
    """The costly features, which depend on nothing but a page's own content and the brief."""

    key: int
    vector: Vector
    embedding: Vectors
    signals: Floats
    phrases: tuple[int, int]
    """As in `PageFeatures`, but the signals lack the site's filing."""
    counts: TermCounts | None = None
    """Those of the whole page, if they were computed ahead of need."""


@dataclass(frozen=True)
class PageFeatures:
    page: Page
    content: Page
    """The page without what its site puts on every page."""
    language: str
    vector: Vector
    embedding: Vectors
    host: int
    options: FilterOptions
    signals: Floats
    """A row of `SIGNALS` for what is wanted, and one for what is excluded."""
    phrases: tuple[int, int]
    """The indexes of the wanted phrase and of the excluded phrase that match best."""
    topic: int
    known_counts: TermCounts | None = None

    @cached_property
    def key(self) -> int:
        return key_of(self.page)

    @cached_property
    def counts(self) -> TermCounts:
        """The input of the paper's models, which few pages need."""
        if self.known_counts and self.known_counts.key == self.key:
            return self.known_counts
        embedding = self.embedding if self.options.embeddings else self.embedding[:0]
        return TermCounts.of(self.page, self.key, self.language, embedding, self.options.tagger)


class Extractor:
    """Extracts features for one brief. Only `observe` changes what it extracts."""

    def __init__(self, options: FilterOptions, brief: Brief) -> None:
        self.options, self.brief = options, brief
        self.embedder: Embedder = embedder_for(options.embeddings)
        self.wanted = Query(brief.wanted, self.embedder)
        self.excluded = Query([_distinctive(p, brief) for p in brief.excluded], self.embedder)
        self.sites = Sites()
        self.languages: Counter[str] = Counter()
        self._last: PageFeatures | None = None
        self._remembered: LRUCache[int, TextFeatures] = LRUCache(_REMEMBERED)

    @property
    def language(self) -> str:
        """The commonest language so far, assumed for links and for very short pages."""
        return max(self.languages, key=self.languages.__getitem__, default="en")

    def __call__(self, page: Page) -> PageFeatures:
        """Return the page's features. The last result is cached, since callers ask again."""
        if not ((last := self._last) and last.page is page):
            language = language_of(page) or self.language
            last = self._last = self.of_content(page, self.sites.own_content(page), language)
        return last

    def observe(self, features: PageFeatures) -> None:
        """Learn the page's language and its site's template, and what it holds as a listing."""
        page, content, language = features.page, features.content, features.language
        self.languages[language] += 1
        self.sites.observe(page)
        if page.page_type == "listing":
            held = (link.url for link in page.links if not link.boilerplate)
            self.sites.add_listing(held, *self._own_filing(page, content, language))
        elif entries := contents_of(page):
            name = own_title(page, content)
            self.sites.add_listing(entries, *self._filing(page, [], [name], language))
        self._last = None

    def ahead(self, page: Page, sites: Sites, language: str) -> TextFeatures:
        """Return all that another extractor can `remember`, given its `sites` and `language`."""
        content, language = sites.own_content(page), language_of(page) or language
        text = self._text_features(content, language)
        return text._replace(counts=self.of_content(page, content, language).counts)

    def remember(self, features: TextFeatures) -> None:
        """Keep features for a while, in case a page with that content is asked for."""
        self._remembered[features.key] = features

    def of_content(self, page: Page, content: Page, language: str) -> PageFeatures:
        """Return the features of a page whose own content and language are known."""
        text = self._text_features(content, language)
        listed = self.sites.listed.get(url_key(content.url), (0.0, 0.0))
        filing = np.maximum(self._own_filing(page, content, language), listed)
        return PageFeatures(
            page,
            content,
            language,
            text.vector,
            text.embedding,
            host_key(page),
            self.options,
            signals=np.column_stack([text.signals, filing]),
            phrases=text.phrases,
            topic=int(self.wanted.topic_of[text.phrases[0]]) if self.brief.wanted else 0,
            known_counts=text.counts,
        )

    def best_filing(self, features: PageFeatures) -> tuple[str, float]:
        """Return the page's tag or folder that best matches what is wanted, and how well."""
        tags, parts = names_of(features.content), folders_of(features.content)
        matches = _matches(self.wanted, features.page, tags, parts, features.language)
        return max(zip(tags + parts, matches, strict=True), key=itemgetter(1), default=("", 0.0))

    def _text_features(self, content: Page, language: str) -> TextFeatures:
        """Return the features of what `Sites.own_content` left of a page."""
        xpaths = "".join([line.xpath for line in content.lines])
        key = text_key(f"{language}\n{content.title}\n{content.tags}\n{xpaths}\n{content.text}")
        if remembered := self._remembered.get(key):
            return remembered
        title = content.title[:LEAD_LENGTH]
        embedding = self.embedder.embed([f"{title}\n{content.text[:_EMBEDDED_LENGTH]}"])[0]
        wanted, best = self.wanted.signals(title, content.text, embedding, language)
        excluded, worst = self.excluded.signals(title, content.text, embedding, language)
        signals, vector = np.array([wanted, excluded]), vector_of(content, language)
        self.remember(features := TextFeatures(key, vector, embedding, signals, (best, worst)))
        return features

    def _own_filing(self, page: Page, content: Page, language: str) -> list[float]:
        return self._filing(page, names_of(content), folders_of(content), language)

    def _filing(self, page: Page, tags: list[str], parts: list[str], language: str) -> list[float]:
        """Return how well the best tag or part of the site matches what is wanted, and excluded."""
        queries = self.wanted, self.excluded
        return [max(_matches(query, page, tags, parts, language), default=0.0) for query in queries]


def _matches(
    query: Query, page: Page, tags: list[str], parts: list[str], language: str
) -> list[float]:
    """Return how well each tag, and then each part of the site, matches a query."""
    by_part = query.filing(parts, language, page.title[:LEAD_LENGTH])
    return [*query.filing(tags, language).tolist(), *by_part.tolist()]


def key_of(page: Page) -> int:
    """Return a hash that is equal for pages with the same title and text."""
    return text_key(f"{page.title}\n{len(page.text)}\n{page.text[:BODY_LENGTH]}")


def _distinctive(phrase: str, brief: Brief) -> str:
    """Return an excluded phrase without the wanted words: among birds, "prey" tells raptors."""
    wanted = set(stems(" ".join(brief.wanted)))
    return " ".join(w for w in subject_words(phrase, "en") if stem(w) not in wanted) or phrase
