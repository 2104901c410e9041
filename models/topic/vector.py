"""A page as a sparse vector: blocks of hashed terms, each block of fixed length.

There is no inverse document frequency, for a focused crawl makes the topic's own words the common
ones. So a page's vector never changes, and neither does its similarity to another page.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import counted
from models.page import Page
from models.topic.terms import Terms, encoder_for, term_of

COLUMNS = 1 << 18
WIDTH = 768
"""The most columns that one page fills."""
BODY_LENGTH = 10_000
LEAD_LENGTH = 300

# Each block's part in the similarity of two pages.
_SHARES = {"body": 0.5, "lead": 0.22, "title": 0.12, "headings": 0.1, "tags": 0.3, "layout": 0.06}
WORD_BLOCKS = 4
"""So many blocks, from the first, hold words."""
_BLOCK_SHARES = np.array(list(_SHARES.values()))
_SALTS = np.array([term_of(name) for name in _SHARES], np.uint32)
_FUNCTION_WORD = 0.4
_LINES = 200
_HEADING = re.compile(r"(?:^|/)h[1-6]$")
_POSITION = re.compile(r"\[\d+\]")


class Vector(NamedTuple):
    columns: NDArray[np.int32]
    values: NDArray[np.float32]


class WeighedTerms(NamedTuple):
    """The distinct terms of each block, one block after another."""

    blocks: NDArray[np.int64]
    terms: Terms
    vector: Vector


def vector_of(page: Page, language: str) -> Vector:
    """Return the vector of the title, tags and main text. A column may occur twice."""
    columns, values = weigh(page, language).vector
    if len(values) > WIDTH:
        kept = np.argsort(-values, kind="stable")[:WIDTH]
        columns, values = columns[kept], values[kept]
    return Vector(columns, values)


def word_columns_of(terms: Terms) -> NDArray[np.int32]:
    """Return a row of columns for each of the `WORD_BLOCKS`."""
    return _columns(terms, _SALTS[:WORD_BLOCKS, None])


def weigh(page: Page, language: str) -> WeighedTerms:
    """Return all the page's terms with their columns and values."""
    sequences = _sequences(page, language)
    owners = np.arange(len(sequences), dtype=np.int64).repeat(list(map(len, sequences)))
    pairs, counts = counted(owners << 32 | np.concatenate(sequences))
    blocks, terms = pairs >> 32, pairs.astype(np.uint32)
    values = (1 + np.log(counts)) * np.where(terms & 1, _FUNCTION_WORD, 1)
    squares = np.bincount(blocks, values * values, len(sequences))
    values *= np.sqrt(_BLOCK_SHARES / np.maximum(squares, 1))[blocks]
    vector = Vector(_columns(terms, _SALTS[blocks]), values.astype(np.float32))
    return WeighedTerms(blocks, terms, vector)


def _columns(terms: Terms, salts: Terms) -> NDArray[np.int32]:
    return ((terms ^ salts) >> 1 & COLUMNS - 1).astype(np.int32)


def _sequences(page: Page, language: str) -> list[Terms]:
    """Return the terms of each block, in the order of `_SHARES`."""
    encode, lines = encoder_for(language).one, page.main_lines[:_LINES]
    places = [_place(line.xpath[line.xpath.rfind("/", 0, -24) + 1 :]) for line in lines]
    headings = [line.text[:80] for line, place in zip(lines, places, strict=True) if place[1]]
    title = encode(page.title[:LEAD_LENGTH])
    edge = np.zeros(min(len(title), 1), np.uint32)
    return [
        encode(page.text[:BODY_LENGTH]),
        encode(page.text[:LEAD_LENGTH]),
        np.concatenate([title, _pairs(np.concatenate([edge, title, edge]))]),
        encode(" ".join(headings)),
        np.array([term_of(tag.text.casefold()) for tag in page.tags], np.uint32),
        np.array([place[0] for place in places if place[0]], np.uint32),
    ]


@lru_cache(maxsize=8_192)
def _place(xpath_end: str) -> tuple[int, bool]:
    """Return a term for the innermost tags around a line, and whether the line is a heading."""
    tags = "/".join(_POSITION.sub("", xpath_end).split("/")[-3:])
    return term_of(tags), bool(_HEADING.search(tags))


def _pairs(terms: Terms) -> Terms:
    mixed = terms[:-1] * np.uint32(0x9E3779B1) + terms[1:]
    return np.asarray(mixed & np.uint32(0xFFFFFFFE) | terms[:-1] & terms[1:] & np.uint32(1))
