"""Describes each block of a page in numbers, from which the main text is found.

A block is described by its own characters, the markup around it, its place on the page, the parts
that hold it, and the blocks that look like it. No feature depends on the page's topic.
"""

import numpy as np

from models.page.content.blocks import Blocks
from models.page.parsing.characters import Kind
from models.page.parsing.elements import TAGS, Integers, integers, totals_before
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
_CORE_SHARES = (0.5, 0.7, 0.9)


def block_features(layout: Layout, blocks: Blocks, type_probabilities: np.ndarray) -> np.ndarray:
    """Return a row of features for each block."""
    lines, sizes = layout.lines, blocks.sizes
    marks, frames = _markup(layout, blocks)
    lengths = lines.sizes + 1.5 * lines.kinds[:, Kind.WIDE]
    # Long unlinked lines outside the template: where these are, the content is likely to be.
    body = layout.prose / lines.sizes * lengths * np.minimum(lengths / 100, 1)
    body[layout.in_template] *= 0.1
    is_repeat, occurrences = _repeats(lines.texts)
    by_line = [np.ones(len(body)), lengths, body + 1e-3, is_repeat * lines.sizes, occurrences]
    counts, length, body, repeated, occurrences = blocks.sum_lines(np.array(by_line).T).T
    body = body / body.sum()
    kinds = blocks.sum_lines(lines.kinds).T
    jumps = _jumps(layout, blocks)
    looks = np.array([np.minimum(length / counts / 150, 1), marks[0], repeated / sizes])
    own = [
        np.log(length) / 3,
        np.log(counts) / 2,
        layout.in_template[blocks.first_lines],
        np.minimum(kinds[Kind.STOP] / counts, 3) / 3,
        blocks.is_heading,
        blocks.invites,
        occurrences / counts,
        jumps / sizes,
    ]
    amounts = [sizes, counts, sizes * marks[0], repeated, jumps]
    amounts += [blocks.is_heading, kinds[Kind.CURRENCY] > 0]
    shares = blocks.sum_within(body)
    page = [*type_probabilities, np.log(lines.edges[-1]) / 5, np.log(len(lines.texts)) / 4]
    rows = [
        np.array(own),
        looks,
        np.sqrt(kinds[Kind.CAPITAL :] / sizes),
        marks[1:],
        frames,
        _place(layout, blocks, body, shares),
        _parts(layout, blocks, np.array(amounts).T, shares),
        _peers(layout, blocks, looks, body),
        np.repeat(np.array(page)[:, None], len(sizes), axis=1),
    ]
    return np.concatenate(rows, dtype=np.float32).T


def _markup(layout: Layout, blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
    """Return how much of each block lies in each tag and hint, as a part and as a frame.

    An element counts as a frame to the degree that it holds the page's prose.
    """
    lines = layout.lines
    filled = (blocks.lasts > blocks.firsts).nonzero()[0]
    tag_columns = _TAG_COLUMNS[layout.elements.codes[filled]]
    tagged, hinted = tag_columns >= 0, filled[lines.hints[filled] > 0]
    which, hint_columns = np.divmod(unpack(lines.hints[hinted]).ravel().nonzero()[0], len(HINTS))
    elements = np.concatenate([filled[tagged], hinted[which]])
    columns = np.concatenate([tag_columns[tagged], hint_columns + len(_TAG_GROUPS)])
    shares = np.where(columns < 2, 0, layout.shares[elements])
    # Each element adds a step up where it starts and a step down where it stops.
    firsts, lasts = blocks.firsts[elements], blocks.lasts[elements] - 1
    missed = (lines.starts[elements] - blocks.edges[firsts]) / blocks.sizes[firsts]
    reached = (lines.stops[elements] - blocks.edges[lasts]) / blocks.sizes[lasts]
    # A page has few of the tags and hints, so only theirs are added up.
    present = np.bincount(columns).nonzero()[0]
    width = len(blocks.edges)
    cells = np.array([firsts, firsts + 1, lasts, lasts + 1]) + present.searchsorted(columns) * width
    steps = np.array([1 - missed, missed, reached - 1, -reached])
    parts, frames = np.zeros((2, _MARKS, width - 1), np.float32)
    for table, weights in (parts, 1 - shares), (frames, shares):
        sums = np.bincount(cells.ravel(), (steps * weights).ravel(), len(present) * width)
        table[present] = np.minimum(sums.reshape(-1, width).cumsum(axis=1)[:, :-1], 1)
    return parts, frames[2:]


def _repeats(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each line has come before, and how often it occurs."""
    seen: dict[str, int] = {}
    first = integers(map(seen.setdefault, texts, range(len(texts))))
    return first < np.arange(len(texts)), np.log(np.bincount(first)[first]) / 2


def _jumps(layout: Layout, blocks: Blocks) -> np.ndarray:
    """Return how many of each block's characters link to a place on the page itself."""
    lines, jumps = layout.lines, layout.anchors.jumps
    sizes = lines.stops[jumps] - lines.starts[jumps]
    sums = np.bincount(blocks.firsts[jumps], sizes, len(blocks.edges))[:-1]
    return np.asarray(np.minimum(sums, blocks.sizes))


def _place(layout: Layout, blocks: Blocks, body: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return where each block stands, against the headline, the body text and the last heading."""
    elements, numbers = layout.elements, np.arange(len(body))
    headlines, in_template = layout.headlines, layout.in_template
    h1 = headlines[in_template[layout.lines.firsts[headlines]].argmin()] if len(headlines) else 0
    headline, before = blocks.firsts[h1], body.cumsum() - body
    heading = blocks.last_of(blocks.is_heading)
    invitation = blocks.last_of(blocks.invites & blocks.is_heading)
    holds_h1 = elements.ends > h1
    holds_h1[h1 + 1 :] = False
    rows = [
        numbers / len(body),
        before,
        np.exp(-20 * before),
        np.exp(-20 * (1 - before - body)),
        np.sqrt(body),
        numbers < headline,
        np.log1p(abs(numbers - headline)) / 4,
        np.log1p(numbers - heading) / 3,
        blocks.invites[heading],
        (invitation > headline) * before[invitation],
        shares[elements.nearest(holds_h1)[blocks.owners]],
    ]
    # The smallest elements that hold most of the body text.
    holders = ((shares > _CORE_SHARES[0]) & (blocks.lasts - blocks.firsts > 1)).nonzero()[0]
    for share in _CORE_SHARES:
        core = holders[shares[holders] > share].max(initial=0)
        rows += [blocks.inside(core), numbers >= blocks.lasts[core]]
    return np.array(rows)


def _parts(layout: Layout, blocks: Blocks, amounts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Describe the smallest part around each block, and the largest with under half of the body."""
    elements, is_small = layout.elements, shares < 0.5
    largest = elements.nearest(is_small & ~is_small[elements.parents])[blocks.owners]
    parts = np.concatenate([blocks.parts, np.where(largest > 0, largest, blocks.owners)])
    size, count, linked, repeated, jumps, headings, prices = blocks.sum_within(amounts, parts).T
    size, count = np.maximum(size, 1), np.maximum(count, 1)

    def holds(tags: str) -> Integers:
        before = totals_before(elements.has_tag(tags))
        return np.asarray(before[elements.ends[parts]] - before[parts + 1])

    is_tall = blocks.lasts - blocks.firsts > 1
    siblings = np.bincount(elements.parents[is_tall], minlength=len(shares))
    rows = [
        np.sqrt(abs(shares[parts])),
        np.log(size) / 5,
        linked / size,
        repeated / size,
        jumps / size,
        size / count / 150,
        headings / count,
        3 * prices / count,
        holds("img") / count,
        holds("button") / count,
        holds("input textarea select") / 2,
        holds("h1"),
        np.log1p(siblings[elements.parents[parts]]) / 4,
        np.append(blocks.invites, False)[blocks.firsts[parts]],
    ]
    table = np.array(rows)
    table[2:] = np.minimum(table[2:], 1)
    return table.reshape(-1, len(blocks.sizes))


def _peers(layout: Layout, blocks: Blocks, looks: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Describe the blocks that look like each: by depth, by nesting, and by class."""
    elements, owners, count = layout.elements, blocks.owners, len(body)
    nesting = depths = elements.depths[owners]
    for _ in range(3):
        nesting = nesting * len(TAGS) + elements.codes[owners]
        owners = elements.blocks[elements.parents[owners]]
    named = np.concatenate([blocks.owners, blocks.parts])
    classes = elements.class_numbers[named]
    own, around = (classes * len(TAGS) + elements.codes[named]).reshape(2, -1)
    keys = np.array([depths, nesting, own, around, own * (around.max() + 1) + around])
    # The five groupings are added up at once, each in a range of its own.
    keys = (keys * len(keys) + np.arange(len(keys))[:, None]).ravel()
    groups = np.sort(keys).searchsorted(keys)
    counts = np.bincount(groups)[groups]
    weights = np.tile(np.vstack([body, looks]), len(keys) // count)
    shares, *sums = (np.bincount(groups, row)[groups] for row in weights)
    rows = np.array([np.log(counts) / 3, np.sqrt(shares), *(sums / counts)])
    return np.vstack([rows.reshape(-1, count), classes[:count] == 0])
