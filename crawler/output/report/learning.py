"""What the crawl has learned: the policy's strongest link features, and the detector's rules."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from crawler.output.damage import skip_if_damaged
from crawler.output.report.spelling import spelled_rule, spellings_of
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Part
from models.lsod import RuleInfo
from models.model import Model
from models.page import Page
from models.value import Policy

_PREFERENCES = 10
_TITLES_READ, _PAGES_READ = 20_000, 100
_KINDS = {"anchor word": "link text", "url word": "in the URL"}


class Preference(NamedTuple):
    kind: str
    name: str
    weight: float


class Learning(NamedTuple):
    liked: list[Preference]
    avoided: list[Preference]
    strongest: float
    rules: list[RuleInfo]


def learning_of(store: Store, fetches: Sequence[Fetch], model: Model, policy: Policy) -> Learning:
    """Return what the job's policy and detector have learned, in words and not stems."""
    preferences = _preferences(store, fetches, policy)
    return Learning(
        liked=[liked for liked in preferences if liked.weight > 0],
        avoided=[avoided for avoided in reversed(preferences) if avoided.weight < 0],
        strongest=max((abs(preference.weight) for preference in preferences), default=1.0),
        rules=[
            rule._replace(pattern=spelled_rule(rule.pattern, rule.example))
            for rule in (model.detector.rules if model.detector else [])
        ],
    )


def _preferences(store: Store, fetches: Sequence[Fetch], policy: Policy) -> list[Preference]:
    learned = [
        Preference(*feature.rpartition(" ")[::2], weight)
        for feature, weight in policy.preferences(_PREFERENCES)
    ]
    stems = {name for kind, name, _ in learned if kind in _KINDS}
    spellings = {zeros: f"a {len(zeros)}-digit number" for zeros in stems if not zeros.strip("0")}
    titles = (f"{fetch.title} {unquote(fetch.url)}" for fetch in fetches[:_TITLES_READ])
    for texts in (titles, _anchors(store)):
        spellings |= spellings_of(stems - spellings.keys(), texts)
    return [
        Preference(_KINDS[kind], spellings.get(name, name), weight)
        if kind in _KINDS
        else Preference(kind, name, weight)
        for kind, name, weight in learned
    ]


def _anchors(store: Store) -> Iterator[str]:
    for fetch, parts in islice(store.journal(parts=[Part.PAGE]), _PAGES_READ):
        with skip_if_damaged(fetch):
            links = Page.from_bytes(parts[Part.PAGE]).links if parts else ()
            yield " ".join(link.anchor for link in links)
