"""A page as a sparse vector: blocks of hashed terms, each block of fixed length.

There is no inverse document frequency, for a focused crawl makes the topic's own words the common
ones. So a page's vector never changes, and neither does its similarity to another page.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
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
_SHARES = {"body": 0.5, "lead": 0.22, "title": 0.12, "headings": 0.1, "layout": 0.06, "tags": 0.3}
WORD_BLOCKS = ("body", "lead", "title", "headings")
_SALTS = {name: np.uint32(term_of(name)) for name in _SHARES}
_WORD_SALTS = np.array([[_SALTS[name]] for name in WORD_BLOCKS])
_FUNCTION_WORD = 0.4
_LINES = 200
_HEADING = re.compile(r"(?:^|/)h[1-6]$")
_POSITION = re.compile(r"\[\d+\]")


class Vector(NamedTuple):
    columns: NDArray[np.int32]
    values: NDArray[np.float32]


def vector_of(page: Page, language: str) -> Vector:
    """Return the vector of the title, tags and main text. A column may occur twice."""
    parts = [(columns_of(terms, block), values) for block, terms, values in weigh(page, language)]
    columns, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    if len(values) > WIDTH:
        kept = np.argsort(-values, kind="stable")[:WIDTH]
        columns, values = columns[kept], values[kept]
    return Vector(columns, values)


def columns_of(terms: Terms, block: str) -> NDArray[np.int32]:
    return _columns(terms, _SALTS[block])


def word_columns_of(terms: Terms) -> NDArray[np.int32]:
    """Return a row of columns for each of `WORD_BLOCKS`."""
    return _columns(terms, _WORD_SALTS)


def _columns(terms: Terms, salts: np.uint32 | Terms) -> NDArray[np.int32]:
    return (((terms ^ salts) >> 1) % COLUMNS).astype(np.int32)


def weigh(page: Page, language: str) -> Iterator[tuple[str, Terms, NDArray[np.float32]]]:
    """Yield each block's name, distinct terms and their values."""
    for block, sequence in _blocks(page, language).items():
        terms, counts = counted(sequence)
        values = (1 + np.log(counts)) * np.where(terms & 1, _FUNCTION_WORD, 1)
        scale = math.sqrt(_SHARES[block] / max(values @ values, 1))
        yield block, terms, (scale * values).astype(np.float32)


def _blocks(page: Page, language: str) -> dict[str, Terms]:
    encode = encoder_for(language).one
    lines = list(islice((line for line in page.lines if not line.boilerplate), _LINES))
    places = [_place(line.xpath[line.xpath.rfind("/", 0, -24) + 1 :]) for line in lines]
    headings = [line.text[:80] for line, place in zip(lines, places, strict=True) if place[1]]
    title = encode(page.title[:LEAD_LENGTH])
    edge = np.zeros(min(len(title), 1), np.uint32)
    return {
        "body": encode(page.text[:BODY_LENGTH]),
        "lead": encode(page.text[:LEAD_LENGTH]),
        "title": np.concatenate([title, _pairs(np.concatenate([edge, title, edge]))]),
        "headings": encode(" ".join(headings)),
        "tags": np.array([term_of(tag.text.casefold()) for tag in page.tags], np.uint32),
        "layout": np.array([place[0] for place in places if place[0]], np.uint32),
    }


@lru_cache(maxsize=8_192)
def _place(xpath_end: str) -> tuple[int, bool]:
    """Return a term for the innermost tags around a line, and whether the line is a heading."""
    tags = "/".join(_POSITION.sub("", xpath_end).split("/")[-3:])
    return term_of(tags), bool(_HEADING.search(tags))


def _pairs(terms: Terms) -> Terms:
    mixed = terms[:-1] * np.uint32(0x9E3779B1) + terms[1:]
    return np.asarray(mixed & np.uint32(0xFFFFFFFE) | terms[:-1] & terms[1:] & np.uint32(1))
