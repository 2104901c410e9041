"""Kinds of page, such as job adverts or FAQs: which a topic names, and how far a page is one.

Such pages share a form and not a subject, so nearness to the topic's words does not find them.
genres.toml describes each kind, in English.
"""

import math
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from models.page.schema import top_things, types_of
from models.page.tokens import words
from models.topic.reading import Reading, excerpt

_PAGE_TYPES = ("forum", "product")
_LEAD_LENGTH = 600
_SHORT_TEXT = 100  # words that are added to each length, so that a short text is not taken as full
_NUMBER = re.compile(r"\d+")
_ENDS_A_PHRASE = (
    r"(?=\s*(?:$|[^\w\s'-]|-\s)|\s+(?:of|for|about|on|with|and|or|from|by|that|which|where|in|to"
    r"|at|pages?|posts?|articles?|i|we|each|such|like|please|only)\b)"
)
"""A name of one word counts only before these. "Event loops" are no events."""


@dataclass(frozen=True)
class Genre:
    """One entry of genres.toml, which explains the fields."""

    name: str
    names: tuple[str, ...]
    headings: tuple[str, ...]
    phrases: tuple[str, ...]
    types: tuple[str, ...] = ()

    @property
    def page_type(self) -> str | None:
        """The value of `Page.page_type` for such pages, if there is one."""
        return next((name for name in self.types if name in _PAGE_TYPES), None)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches each name, in the singular or the plural."""
        longest_first = sorted(self.names, key=len, reverse=True)
        return re.compile(rf"(?<![\w-])(?:{'|'.join(map(_name_pattern, longest_first))})", re.I)

    def has_heading(self, texts: Iterable[str]) -> bool:
        """Return whether any of these short texts has one of the kind's headings."""
        plain = "|".join(map(_plain, texts))
        return any(f" {heading} " in plain for heading in self.headings)

    def cues(self, reading: Reading) -> dict[str, float]:
        """Return the signs that a page is of this kind. Each is 0 if there is none."""
        page, body = reading.page, _plain(excerpt(reading.page.text))
        counts = {phrase: body.count(f" {phrase} ") for phrase in self.phrases}
        long_ones = [count > 0 for phrase, count in counts.items() if " " in phrase]
        in_lead = [f" {phrase} " in body[:_LEAD_LENGTH] for phrase in self.phrases]
        rate = sum(map(math.sqrt, counts.values())) / (body.count(" ") + _SHORT_TEXT)
        types = {page.page_type}.union(*map(types_of, top_things(page.structured)))
        return {
            "title": float(self.has_heading([reading.title, reading.address])),
            "section": float(self.has_heading([*reading.folders, *reading.tags])),
            "phrases": math.sqrt(rate),
            "long phrases": math.sqrt(sum(long_ones) / (len(long_ones) + 2)),
            "opening": math.sqrt(sum(in_lead) / len(in_lead)),
            "type": float(not types.isdisjoint(self.types)),
        }


def genres_in(text: str) -> list[Genre]:
    """Return the kinds of page that a text names, in its order.

    >>> [genre.name for genre in genres_in("job ads and obituaries, but no event loops")]
    ['job advert', 'obituary']
    """
    found = [(match, genre) for genre in _genres() for match in genre.pattern.finditer(text)]
    found.sort(key=lambda pair: (pair[0].start(), -pair[0].end()))
    named, end = [], 0
    for match, genre in found:
        is_proper_name = match[0].istitle() and match[0].isalpha() and match.start() > 0
        if match.start() >= end and not is_proper_name:  # the Roman Forum, for one
            named.append(genre)
            end = match.end()
    return list(dict.fromkeys(named))


@cache
def _genres() -> list[Genre]:
    entries = tomllib.loads(files("models.topic").joinpath("genres.toml").read_text())
    return [
        Genre(name, **{field: tuple(text.split(", ")) for field, text in entry.items()})
        for name, entry in entries.items()
    ]


def _name_pattern(name: str) -> str:
    plurals = (re.sub(r"(?<=[^aeiou])y$", "(?:y|ie)", word) + "(?:e?s)?" for word in name.split())
    pattern = r"[\s'&-]+".join(plurals).replace("0", r"\d+") + r"\b"
    return pattern if " " in name else pattern + _ENDS_A_PHRASE


def _plain(text: str) -> str:
    return f" {_NUMBER.sub('0', ' '.join(words(text)))} "
