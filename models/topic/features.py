"""The features of one page that the scorers read, and their extraction."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from models.embedding import Embedder, Vectors, embedder_for
from models.page import Page
from models.page.language import language_of
from models.page.tokens import stem, stems
from models.page.urls import text_key, url_key
from models.topic.brief import Brief
from models.topic.counts import TermCounts
from models.topic.options import FilterOptions
from models.topic.phrase import subject_words
from models.topic.query import SIGNALS, Query
from models.topic.sites import Sites, host_key, names_of
from models.topic.terms import Floats
from models.topic.vector import BODY_LENGTH, LEAD_LENGTH, Vector, vector_of

_EMBEDDED_LENGTH = 5_000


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
    signals: Floats = field(default_factory=lambda: np.zeros((2, len(SIGNALS))))
    """A row of `SIGNALS` for what is wanted, and one for what is excluded."""
    phrases: tuple[int, int] = (0, 0)
    """The indexes of the wanted phrase and of the excluded phrase that match best."""
    topic: int = 0

    @cached_property
    def key(self) -> int:
        return key_of(self.page)

    @cached_property
    def counts(self) -> TermCounts:
        """The input of the paper's models, which few pages need."""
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

    @property
    def language(self) -> str:
        """The commonest language so far, assumed for links and for very short pages."""
        return max(self.languages, key=self.languages.__getitem__, default="en")

    def __call__(self, page: Page) -> PageFeatures:
        """Return the page's features. The last result is cached, since callers ask again."""
        if not ((last := self._last) and last.page is page):
            last = self._last = self._extract(page)
        return last

    def observe(self, features: PageFeatures) -> None:
        """Learn the page's language and its site's template, and what it holds as a listing."""
        self.languages[features.language] += 1
        self.sites.observe(features.page)
        if features.page.page_type == "listing":
            self.sites.add_listing(
                features.page, *self._own_filing(features.content, features.language)
            )
        self._last = None

    def matched(self, features: PageFeatures) -> PageFeatures:
        """Return the features with the signals of this brief, whichever they were extracted for."""
        content, language = features.content, features.language
        read = content.title[:LEAD_LENGTH], content.text, features.embedding, language
        listed = self.sites.listed.get(url_key(content.url), (0.0, 0.0))
        filing = np.maximum(self._own_filing(content, language), listed)
        wanted, best = self.wanted.signals(*read, filing[0])
        excluded, worst = self.excluded.signals(*read, filing[1])
        topic = int(self.wanted.topic_of[best]) if self.brief.wanted else 0
        signals = np.array([wanted, excluded])
        return replace(features, signals=signals, phrases=(best, worst), topic=topic)

    def _extract(self, page: Page) -> PageFeatures:
        content, language = self.sites.own_content(page), language_of(page) or self.language
        text = f"{content.title[:LEAD_LENGTH]}\n{content.text[:_EMBEDDED_LENGTH]}"
        vector, embedding = vector_of(content, language), self.embedder.embed([text])[0]
        return self.matched(
            PageFeatures(page, content, language, vector, embedding, host_key(page), self.options)
        )

    def _own_filing(self, content: Page, language: str) -> list[float]:
        names, queries = names_of(content), (self.wanted, self.excluded)
        return [float(query.filing(names, language).max(initial=0)) for query in queries]


def key_of(page: Page) -> int:
    """Return a hash that is equal for pages with the same title and text."""
    return text_key(f"{page.title}\n{len(page.text)}\n{page.text[:BODY_LENGTH]}")


def _distinctive(phrase: str, brief: Brief) -> str:
    """Return an excluded phrase without the wanted words: among birds, "prey" tells raptors."""
    wanted = set(stems(" ".join(brief.wanted)))
    return " ".join(w for w in subject_words(phrase, "en") if stem(w) not in wanted) or phrase
