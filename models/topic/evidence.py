"""A page as the ensemble's members ask for it, and the memo that spares them that work again."""

from functools import cache, cached_property
from importlib.resources import files
from typing import Self
from zlib import crc32

import msgspec
import numpy as np

from models.embedding import Embedder, Vectors
from models.page import Page
from models.topic.combiner import Score
from models.topic.labels import Document
from models.topic.likeness import Point, Views, content_of, form_of
from models.topic.paper.counts import WordCounts, count_words
from models.topic.reading import Reading


class Memo(msgspec.Struct, array_like=True):
    """What is slow to compute of a page, and which no mark changes."""

    key: int = 0
    """Stands for the page, the topic, the models and the code. Only `summary` outlasts a change."""
    language: str | None = None
    embedding: bytes = b""
    by_topic: dict[str, float] | None = None
    summary: bytes = b""
    """`Reading.memo`, which has a key of its own."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return a stored memo, or an empty one if it cannot be read: it is only a cache."""
        try:
            return msgspec.msgpack.decode(data, type=cls)
        except msgspec.DecodeError:
            return cls()

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)


class Evidence:
    """One page, in each form that a member may ask for. A form is computed when it is asked for."""

    def __init__(self, page: Page, embedder: Embedder, tagger: str, memo: Memo) -> None:
        """Take the page's language, and whatever else is known of it, from `memo`."""
        self.page, self.language = page, memo.language
        self._embedder, self._tagger, self._known = embedder, tagger, memo
        self.by_topic = None if memo.by_topic is None else Score(memo.by_topic)
        """The score from the topic's words, once it is known."""

    @property
    def memo(self) -> Memo:
        """What is known by now."""
        if self._known.by_topic is not None or self.by_topic is None:
            return self._known
        embedding, terms = self.embedding.astype("<f4").tobytes(), self.by_topic.terms
        by_topic = {member: float(term) for member, term in terms.items()}
        return Memo(self._known.key, self.language, embedding, by_topic, self.reading.memo)

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.page, self._embedder, self._known.summary)

    @property
    def embedding(self) -> Vectors:
        known = self._known.embedding
        return np.frombuffer(known, "<f4") if known else self.reading.embedding

    @cached_property
    def words(self) -> WordCounts:
        return count_words(self.page, self.language or "en")

    @cached_property
    def document(self) -> Document:
        return Document.of(self.page, self._tagger, self.words)

    @cached_property
    def content(self) -> Point:
        return content_of(self.words, self.page, self.embedding)

    @cached_property
    def views(self) -> Views:
        return Views(self.content, form_of(self.document))


@cache
def code_digest() -> int:
    """Return a hash of the code and the word lists that score a page, so that memos age with it."""
    packages = ("models.topic", "models.embedding", "models.page")
    sources = [file for name in packages for file in files(name).iterdir() if file.is_file()]
    return sum(crc32(file.read_bytes()) for file in sources)
