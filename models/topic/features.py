"""The features of one page that the scorers read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.page import Page
from models.page.urls import text_key
from models.topic.counts import TermCounts
from models.topic.terms import Terms
from models.topic.vector import BODY_LENGTH, Vector


@dataclass(frozen=True)
class PageFeatures:
    page: Page
    language: str
    vector: Vector
    phrase: float
    """The match with the topic phrase, from 0 to 1."""
    embedding: NDArray[np.float32]
    """Empty without an embedding model."""
    site: Terms
    tagger: str

    @cached_property
    def counts(self) -> TermCounts:
        """The input of the paper's models."""
        key = key_of(self.page)
        return TermCounts.of(self.page, key, self.language, self.embedding, self.tagger)


def key_of(page: Page) -> int:
    """Return a hash that is equal for pages with the same title and text."""
    return text_key(f"{page.title}\n{len(page.text)}\n{page.text[:BODY_LENGTH]}")
