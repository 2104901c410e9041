"""Describes each line of a page in numbers, from which the main text is chosen.

A line is described by its own characters, the markup around it, its place on the page, and the
lines that look like it. No feature depends on the page's topic.
"""

import re

import numpy as np

from models.page.parsing.characters import Kind
from models.page.parsing.elements import HEADINGS, TAGS, integers
from models.page.parsing.hints import HINTS, unpack
from models.page.parsing.layout import Layout

_TAG_GROUPS = (
    *("a", "p", "li", "h1", "h2", "h3", "h4 h5 h6", "table", "dl", "pre code", "blockquote"),
    *("form", "label", "figure", "article", "section", "b strong", "i em", "details", "noscript"),
    *("nav", "footer", "header", "aside", "main"),
)
_TAG_COLUMNS = np.array(
    [next((n for n, tags in enumerate(_TAG_GROUPS) if tag in tags.split()), -1) for tag in TAGS]
)
_MARKS = len(_TAG_GROUPS) + len(HINTS)
_INVITATION = re.compile(
    r"related|recent|popular|latest|more |you (?:may|might)|read (?:more|next|also)|see also|share"
    r"|leave a|\d* ?(?:comments?|responses?|replies|thoughts)|subscribe|sign up|newsletter|follow"
    r"|about the author|similar|recommended|customer reviews|reviews|table of contents|©|copyright",
    re.IGNORECASE,
)


def line_features(layout: Layout, type_probabilities: np.ndarray) -> np.ndarray:
    """Return a row of features for each line of a page that has any."""
    lines = layout.lines
    marks, frames = _markup(layout)
    sizes, kinds, linked = lines.sizes, lines.kinds, marks[0]
    length = sizes + 1.5 * kinds[:, Kind.WIDE]
    # Long unlinked lines outside the template: where these are, the content is likely to be.
    body = (
        length * (1 - linked) * np.minimum(length / 100, 1) * np.where(layout.in_template, 0.1, 1)
    )
    body = (body + 1e-3) / (body + 1e-3).sum()
    is_heading = layout.elements.has_tag(HEADINGS)[lines.owners]
    invites = np.array([len(text) < 50 and bool(_INVITATION.match(text)) for text in lines.texts])
    own = np.array(
        [
            np.log(length) / 3,
            np.minimum(length / 150, 1),
            linked,
            layout.in_template,
            np.minimum(kinds[:, Kind.STOP], 3) / 3,
            marks[1],
            is_heading,
            invites,
            *_repeats(lines.texts),
        ],
        np.float32,
    )
    page = [*type_probabilities, np.log(lines.edges[-1]) / 5, np.log(len(sizes)) / 4]
    rows = [
        own,
        np.sqrt(kinds.T[Kind.CAPITAL :] / sizes),
        marks[2:],
        frames,
        _place(layout, body, is_heading, invites),
        _peers(layout, own, body),
        np.repeat(np.array(page)[:, None], len(sizes), axis=1),
    ]
    return np.concatenate(rows, dtype=np.float32).T


def _markup(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Return how much of each line lies in each tag and hint, as a part and as a frame.

    An element counts as a frame to the degree that it holds the page's prose.
    """
    lines = layout.lines
    filled = (lines.lasts > lines.firsts).nonzero()[0]
    tag_columns = _TAG_COLUMNS[layout.elements.codes[filled]]
    tagged, hinted = tag_columns >= 0, filled[lines.hints[filled] > 0]
    which, hint_columns = np.divmod(unpack(lines.hints[hinted]).ravel().nonzero()[0], len(HINTS))
    elements = np.concatenate([filled[tagged], hinted[which]])
    columns = np.concatenate([tag_columns[tagged], hint_columns + len(_TAG_GROUPS)])
    shares = np.where(columns < 2, 0, layout.shares[elements])
    # Each element adds a step up where it starts and a step down where it stops.
    firsts, lasts = lines.firsts[elements], lines.lasts[elements] - 1
    missed = (lines.starts[elements] - lines.edges[firsts]) / lines.sizes[firsts]
    reached = (lines.stops[elements] - lines.edges[lasts]) / lines.sizes[lasts]
    # A page has few of the tags and hints, so only theirs are added up.
    present = np.bincount(columns).nonzero()[0]
    width = len(lines.edges)
    cells = np.array([firsts, firsts + 1, lasts, lasts + 1]) + present.searchsorted(columns) * width
    steps = np.array([1 - missed, missed, reached - 1, -reached])
    parts, frames = np.zeros((2, _MARKS, width - 1))
    for table, weights in (parts, 1 - shares), (frames, shares):
        sums = np.bincount(cells.ravel(), (steps * weights).ravel(), len(present) * width)
        table[present] = np.minimum(sums.reshape(-1, width).cumsum(axis=1)[:, :-1], 1)
    return parts, frames[2:]


def _repeats(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each line has come before, and how often it occurs."""
    seen: dict[str, int] = {}
    first = integers(map(seen.setdefault, texts, range(len(texts))))
    return first < np.arange(len(texts)), np.log(np.bincount(first)[first]) / 2


def _place(
    layout: Layout, body: np.ndarray, is_heading: np.ndarray, invites: np.ndarray
) -> np.ndarray:
    """Return where each line stands, against the headline, the body text and the last heading."""
    lines, numbers = layout.lines, np.arange(len(body))
    headlines = lines.firsts[layout.headlines]
    headline = headlines[layout.in_template[headlines].argmin()] if len(headlines) else 0
    before = body.cumsum() - body
    heading = np.maximum.accumulate(numbers * is_heading)
    invitation = np.maximum.accumulate(numbers * (invites & is_heading))
    return np.array(
        [
            numbers / len(body),
            before,
            np.exp(-20 * before),
            np.exp(-20 * (1 - before - body)),
            np.sqrt(body),
            numbers < headline,
            np.log1p(abs(numbers - headline)) / 4,
            np.log1p(numbers - heading) / 3,
            invites[heading],
            (invitation > headline) * before[invitation],
        ]
    )


def _peers(layout: Layout, own: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Describe the lines that are nested in the same tags as each line, and so look alike."""
    elements, owners = layout.elements, layout.lines.owners
    keys = np.zeros(len(owners), np.int64)
    outer = elements.blocks[elements.parents]
    depths = elements.depths[owners]
    for _ in range(3):
        keys, owners = keys * len(TAGS) + elements.codes[owners], outer[owners]
    keys = keys * 2048 + depths
    rows = []
    for key in (keys, depths):
        groups = np.sort(key).searchsorted(key)
        counts = np.bincount(groups)[groups]
        rows += [np.log(counts) / 3, np.sqrt(np.bincount(groups, body)[groups])]
        rows += [np.bincount(groups, values)[groups] / counts for values in own[1:3]]
    return np.array(rows)
