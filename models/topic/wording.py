"""Reads a topic: what it asks for, what it excludes, and what kind of page it names.

The wanted text is kept whole. No word is cut from it: `query.py` weighs each one instead.
"""

import re
from typing import NamedTuple

from models.errors import FocusError
from models.page.tokens import words
from models.topic.genres import Genre, genres_in

MAX_LENGTH = 5_000
_MAX_EXCLUSIONS = 40
SEPARATOR = re.compile(r"[,;、，]|\.\s|\s(?:[/&]|and|or|und|oder|et|ou|[yoe]|и|или)\s|或者", re.I)
"""What stands between the entries of a list."""


def _any(alternatives: str) -> str:
    """Return a pattern for whole words. Commas separate them, and a hyphen is part of a word."""
    return rf"(?<![\w'-])(?:{'|'.join(alternatives.split(', '))})(?![\w'-])"


def _compile(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SENTENCE_END = _compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bSt)[.!?;]+(?:\s+|$)|[。；！？\n]")
_TURN = _any("but, though, however, so, please, just, aber, mais, pero, mas, ma, maar, ale")
_CLAUSE_START = rf"(?:^|[,:(，、–—]|\s-\s|{_TURN})\s*"
_VERB = r"(?:want|need|like|care (?:about|for)|include|keep|bother with|send|give|show)"
_EXCLUDING = _compile(
    # Elsewhere in a clause these are ordinary words: "tools for no code apps", "drag and drop".
    rf"(?:{_CLAUSE_START}|\band )"
    + _any("no(?! matter| idea| hurry| rush), not wanted:, not(?! only| just| sure), nothing"),
    _CLAUSE_START
    + _any(
        "none, ignore, avoid, omit, spare me, nicht, nichts, keine?[nrs]?, pas, rien, hors(?! d'), "
        "nada, não, niente, geen, niet, nie, не, (?-i:sin|sem|non(?! ?profit))"
    ),
    rf"(?:^|{_TURN})\s*{_any('skip, drop, forget')}",
    _any(
        "(?<!try )except(?: for)?, exclud(?:e|ing), (?-i:without|sans(?! serif)), minus, "
        "with no(?:thing)?, (?:leav(?:e|ing)|filter|keep) out, (?:other|rather) than, "
        "(?:apart|aside) from, as opposed to, (?:any|every)thing but, already have enough, "
        f"(?:do not|don'?t|doesn't) {_VERB}, (?:not|no|n't) interest(?:ed)? in, not after, "
        "no use for, (?:should|must) ?(?:not|n't) be, as long as \\w+ (?:is|are) ?(?:not|n't), "
        "ohne, außer, sauf, excepto, salvo, exceto, tranne, esclus[aeio], senza, behalve, zonder, "
        "oprócz, bez, без, кроме"
    ),
    r"(?<=\s)-(?=[^\W\d]{2})",
    r"(?<!\bis)(?<!\bare)(?<!\bdo)(?<!\bdoes)(?<!\bto)(?<!\bor)\s(?-i:not)\s(?=\w+(?: \w+)?$)",
    "但不|不要|不包括|不含|除了",
)
# These exclude what stands before them.
_EXCLUDED = _compile(
    r"\b(?:is|are)(?: not|n't) (?:wanted|needed|relevant|welcome|useful|of interest|for me)\b",
    r"\b(?:is|are) (?:irrelevant|unwanted|excluded|useless|(?:of )?no (?:use|interest))\b",
    r"\b(?:do|does)(?: not|n't) (?:count|interest|belong)\b",
    r"\b(?:should|must|can) be (?:left out|skipped|ignored|excluded)\b",
    r"\b(?:leave|keep) (?:it|that|this|those|these|them) (?:out|aside)\b",
    "は除く|を除く|以外|除外",
)
_BEFORE_AN_ASIDE = _compile(r"(\w[^(（,、，]*)[(（,、，]")
_LEAVE_OUT = _compile(
    r"\b(?:keep|leave) (?!it |th\w+ out)((?:[\w-]+,? ){1,8}?)(?:out(?: of it)?|aside)(?=[.,;]|$)"
)
_EXCLUSION_END = _compile(
    r"\)|(?<=\w\w):",
    rf",?\s{_any('but, only, just, so, because, since, as, i, we')}",
    r",\s(?:i|we)'",
)
_POINTERS = frozenset(
    words(
        "a about all any anything either is it like me more of on one ones or please really so "
        "such that the them these they this those though to too"
    )
)
"""Words that only point back: "skip those" excludes what was said before it."""
_SUBJECTS = frozenset(["i", "we", "m", "re", "am", "are", "have", "but", "so", "and", "how"])
_ALTERNATIVES = _compile(r"[,、，]", rf"\s{_any('or, nor, and, oder, und, ou, et, o, или')}\s")
_LOOSE_END = _compile(rf"(?:[\s,:(–—-]|(?<=\W)(?:and|{_TURN}))+$")
_LEAD_IN = _compile(r"^(?:(?:any\w*|pages|articles|posts) )?(?:about|on) ")
_READS_AS_A_SUBJECT = _compile(r"(?:no|how|skip|drop|forget|avoid|non|sin)\b")
"""A topic that starts so, and wants nothing else, is a subject: "no code tools"."""
_QUOTED = re.compile(r'["“„«][^"“”„«»]+["”“»]')


class Wording(NamedTuple):
    """A topic as it was read."""

    wanted: str = ""
    excluded: tuple[str, ...] = ()

    @property
    def page_type(self) -> str | None:
        """The type of page that the topic names, if it names exactly one."""
        return genre.page_type if (genre := self._typed_genre) else None

    @property
    def subject(self) -> str:
        """What is wanted, without the name of a type of page unless that is all of it."""
        rest = genre.pattern.sub("", self.wanted) if (genre := self._typed_genre) else self.wanted
        return rest if _says_something(rest) else self.wanted

    @property
    def _typed_genre(self) -> Genre | None:
        named = [genre for genre in genres_in(self.wanted) if genre.page_type]
        return named[0] if len(named) == 1 else None


def read_topic(topic: str, exclude: str = "") -> Wording:
    """Return the wording of a topic, and of a separate statement of what is not wanted.

    >>> read_topic("Articles on owls and herons, but nothing about zoos or falconry.")
    Wording(wanted='Articles on owls and herons', excluded=('zoos', 'falconry'))

    Raises:
        FocusError: If a text is too long, or has no words.
    """
    for name, text in (("topic", topic), ("exclusion", exclude)):
        if len(text) > MAX_LENGTH:
            raise FocusError(f"The {name} is over {MAX_LENGTH:,} characters long.")
        if text.strip() and not words(text):
            raise FocusError(f"The {name} {text!r} has no words.")
    wanted, excluded = _divide(topic)
    if not wanted and (not excluded or _READS_AS_A_SUBJECT.match(topic.strip())):
        wanted, excluded = [topic], []
    excluded += [text for side in _divide(exclude) for text in side]
    phrases = (
        _LEAD_IN.sub("", _trim(phrase)) for text in excluded for phrase in _ALTERNATIVES.split(text)
    )
    distinct = tuple(dict.fromkeys(filter(_says_something, phrases)))[:_MAX_EXCLUSIONS]
    return Wording(_without(". ".join(filter(None, map(_trim, wanted))), distinct), distinct)


def sentences(text: str) -> list[str]:
    """Return the sentences of a text."""
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _divide(text: str) -> tuple[list[str], list[str]]:
    """Return the stretches of a text that are wanted, and those that are excluded."""
    wanted: list[str] = []
    excluded: list[str] = []
    text = _LEAVE_OUT.sub(r"leave out \1", re.sub(r"[^\S\n]+", " ", text.replace("’", "'")))
    for sentence in sentences(text):
        plain = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), sentence)
        before, after = _EXCLUDING.search(plain), _EXCLUDED.search(plain)
        if after and not (before and before.end() <= after.start()):
            said = sentence[: after.start()]
            if not _says_something(said) and len(wanted) > 1:
                said = wanted.pop()
            elif not wanted and (aside := _BEFORE_AN_ASIDE.match(said)):
                wanted.append(aside[1])
                said = said[aside.end() :]
            excluded.append(said)
        elif before:
            end = _EXCLUSION_END.search(plain, before.end() + 1)
            stop = end.start() if end else len(sentence)
            said, denied = sentence[: before.start()], sentence[before.end() : stop]
            if _says_something(denied):
                rest = said + sentence[stop:].removeprefix(")")
                wanted += [rest] * _says_something(rest)
                excluded.append(_EXCLUDING.sub(", ", denied))
            else:
                excluded.append(said)
        elif words(sentence):
            wanted.append(sentence)
    return wanted, excluded


def _without(wanted: str, excluded: tuple[str, ...]) -> str:
    """Return what is wanted without the entries of its list that are also excluded."""
    dropped = {text.casefold() for text in excluded}
    entries = [entry.strip() for entry in SEPARATOR.split(wanted) if entry.strip()]
    kept = [entry for entry in entries if entry.casefold() not in dropped]
    return ", ".join(kept) if 0 < len(kept) < len(entries) else wanted


def _says_something(text: str) -> bool:
    has_acronym = re.search(r"\b[A-Z]{2}\b", text)  # IT, for one
    return bool(has_acronym) or not (_POINTERS | _SUBJECTS).issuperset(words(text))


def _trim(text: str) -> str:
    return _LOOSE_END.sub("", " ".join(text.split())).lstrip(",: ")
