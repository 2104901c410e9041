"""All that the profile needs to know of one page."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.embedding import Embedder
from models.page import Page
from models.page.language import language_of
from models.page.urls import text_key
from models.topic.phrase import phrase_for
from models.topic.sites import signature_of
from models.topic.terms import Terms
from models.topic.vector import BODY_LENGTH, Vector, vector_of

_EMBEDDED_LENGTH = 1_500


class Reading(NamedTuple):
    key: int
    """Equal for pages with the same title and text."""
    language: str
    vector: Vector
    phrase: float
    """How well the page matches the topic phrase, from 0 to 1."""
    embedding: NDArray[np.float32]
    """Empty without an embedder."""
    site: Terms


def read(page: Page, topic: str, embedder: Embedder | None, usual_language: str = "en") -> Reading:
    language = language_of(page) or usual_language
    embedding = np.zeros(0, np.float32)
    if embedder:
        embedding = embedder.embed([f"{page.title}\n{page.text[:_EMBEDDED_LENGTH]}"])[0]
    phrase = phrase_for(topic, language).evidence(page)
    vector = vector_of(page, language)
    return Reading(key_of(page), language, vector, phrase, embedding, signature_of(page))


def key_of(page: Page) -> int:
    return text_key(f"{page.title}\n{len(page.text)}\n{page.text[:BODY_LENGTH]}")
