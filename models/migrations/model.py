"""Upgrades a stored model from each released format to the next."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from models.page import Page
from models.storage import State, check_format
from models.topic.labels import Document, Label, Source, labels_to_state
from models.topic.languages import embedder_of
from models.topic.options import FilterOptions
from models.topic.paper.counts import TermCounts
from models.topic.paper.designs import designs_for
from models.topic.terms import spellings
from models.topic.wording import MAX_LENGTH

FORMAT_VERSION = 3

_TAUGHT = {6: True, 7: False}
"""The kinds under which format 2 kept a teacher's labels."""
_MOST_REPEATS = 20


def upgrade_model(state: State, what: str) -> State:
    """Return a model's unpacked state in today's format. `what` names it in an error."""
    check_format(state["format"], FORMAT_VERSION, what)
    if state["format"] == 1:
        state = state | {"format": 2, "filter": _filter_from_1(state["filter"])}
    if state["format"] == 2:
        state = state | {"format": 3, "filter": _filter_from_2(state["filter"])}
    return state


def upgrade_detector(state: State, what: str) -> State | None:
    """Return only the detector of a model's unpacked state. It is the same in every format."""
    check_format(state["format"], FORMAT_VERSION, what)
    return state["detector"] or None


def _filter_from_1(state: State) -> State:
    """Return those parts of format 2 that the next migration reads."""
    learner, committee, method = state["learner"], state["committee"], state["options"]["method"]
    if committee:
        views = {name: design.view for name, design in designs_for(method).items()}
        scalings = committee["scaling"].tolist()
        committee["members"] = {
            name: [views.get(name, "embedding"), model, *scaling]
            for (name, model), scaling in zip(committee["members"].items(), scalings, strict=True)
        }
        committee["combiner"] = committee["weights"], committee["intercept"], method
    return state | {
        "words": [learner["topic"][:MAX_LENGTH], ""],
        "wants_listings": False,
        "languages": learner["languages"],
        "sample": learner["memory"],
        "labelled": state["corpus"],
        "crawled": {},
        "trained": committee,
    }


def _filter_from_2(state: State) -> State:
    """Keep the topic and all labels. What the filter had taught itself in a crawl is dropped."""
    options = {name: value for name, value in state["options"].items() if name != "adapt"}
    language = max(state["languages"], key=state["languages"].get, default="en")
    kinds = dict(zip(*(state["sample"][name].tolist() for name in ("keys", "kinds")), strict=True))
    rows: list[tuple[int, TermCounts, bool, Source]] = [
        (key, counts, _TAUGHT[kinds[key]], "teacher")
        for key, counts, _, _ in _pages(state["crawled"])
        if kinds.get(key) in _TAUGHT
    ]
    for key, counts, wanted, importance in _pages(state["labelled"]):
        rows.append((key, counts, wanted, "user" if importance > 1 else "example"))
    labels = [
        Label(key, _document(counts, language, FilterOptions(**options)), wanted, source)
        for key, counts, wanted, source in rows
    ]
    given = [label.wanted for label in labels if label.source == "example"]
    return state | {
        "options": options,
        "languages": None,
        "labels": labels_to_state(labels),
        "committee": _committee_from_2(state["trained"], min(map(given.count, (True, False)))),
    }


def _pages(stored: State) -> Iterator[tuple[int, TermCounts, bool, float]]:
    if stored:
        terms, counts = (np.split(stored[n], stored["ends"][:-1]) for n in ("terms", "counts"))
        keys, labels, importance = (stored[n].tolist() for n in ("keys", "labels", "importance"))
        pages = map(TermCounts, terms, counts, stored["meta"])
        yield from zip(keys, pages, labels, importance, strict=True)


def _document(counts: TermCounts, language: str, options: FilterOptions) -> Document:
    """Return a page that is known only by its hashed terms, with the words that give those."""
    spelled = _vocabulary(language, options)
    title, body, lead = (
        " ".join(
            " ".join([spelled[term]] * min(count, _MOST_REPEATS))
            for term, count in zip(counts.terms.tolist(), column, strict=True)
            if count and term in spelled
        )
        for column in counts.counts.T.tolist()
    )
    lines = Page.from_text(f"{lead}\n{body}").lines
    page = Page(title=title, lines=lines, declared_language=language)
    return Document(page, counts, np.zeros(0, np.uint32))


@cache
def _vocabulary(language: str, options: FilterOptions) -> dict[int, str]:
    tokens = embedder_of(options, language == "en").tokenizer.get_vocab()
    words = (token.removeprefix("▁").lower() for token in sorted(tokens, key=tokens.__getitem__))
    return spellings(filter(str.isalpha, words), language)


def _committee_from_2(committee: State | None, smaller_class: int) -> State | None:
    """Keep the trained members, unless they were trained on a crawl's own guesses."""
    if not committee or committee["combiner"][2] != "stack":
        return committee
    if smaller_class <= 25:
        return None
    weights, intercept, method = committee["combiner"]
    is_kept = [view != "embedding" for view, *_ in committee["members"].values()]
    members = {name: m for name, m in committee["members"].items() if m[0] != "embedding"}
    kept = weights[is_kept] * weights.sum() / max(weights[is_kept].sum(), 1e-9)
    return committee | {"members": members, "combiner": [np.append(kept, 0), intercept, method]}
