"""What a job remembers of its rejudges: the user's marks, earlier topics and earlier results."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from crawler.inputs.marks import Mark
from crawler.options import Options
from crawler.storage.base import Store, load_json, to_json
from crawler.storage.records import Fetch, Outcome
from crawler.workflows.jobs import MARKS, stored_marks
from models.errors import FocusError
from models.page import Page
from models.page.urls import text_key, url_key
from models.topic import TopicFilter
from models.verdict import Judge, Verdict

JUDGED = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.NOINDEX, Outcome.OLD)
"""The outcomes of pages that have a verdict, and so can be marked."""

EARLIER_TOPICS = "earlier_briefs"
"""The entry with each topic and exclusion that a rejudge has replaced."""

REJUDGED_OBJECTS = "rejudged_objects"
"""The entry with the object lines that a rejudge has given the job."""

TEACHER_CHECKS = "teacher_checks"
"""The entry with how many of the filter's results the teacher has confirmed, and has checked."""

_TEACHER = "teacher"
_TIMES = "marked_at"
_BEFORE = "before_rejudge"


def marked(verdict: Verdict, is_wanted: bool) -> Verdict:
    """Return the verdict on a page that the user has marked."""
    return replace(verdict, relevant=is_wanted, score=float(is_wanted), reason="", reward=None)


class JobMarks:
    """A job's marks. Of two marks on one page the later counts, whichever is applied first."""

    def __init__(self, store: Store) -> None:
        self.wanted = stored_marks(store)
        self.times: dict[str, float] = load_json(store, _TIMES, {})
        self.unknown: list[str] = []
        """The added URLs that are not pages of this job."""
        self.outdated: list[str] = []
        """The added URLs on which the job has a later mark to the contrary."""
        self.reversed: list[str] = []
        """The added URLs whose earlier mark was the contrary."""
        self._store = store

    def add(self, marks: Mapping[str, Mark]) -> None:
        """Take in new marks, in memory.

        Raises:
            FocusError: If none of them is on a page of the job.
        """
        urls = {url_key(f.url): f.url for f, _ in self._store.journal() if f.outcome in JUDGED}
        now = time.time()
        for given, mark in marks.items():
            if url := urls.get(url_key(given)):
                self._add(url, mark, now)
            else:
                self.unknown.append(given)
        if marks and len(self.unknown) == len(marks):
            raise FocusError(
                f"None of the marked pages is in this job; the first is {self.unknown[0]}."
            )

    def entries(self) -> dict[str, bytes]:
        """Return the entries that the store keeps."""
        return {MARKS: to_json(self.wanted), _TIMES: to_json(self.times)}

    def _add(self, url: str, mark: Mark, now: float) -> None:
        made, held = min(mark.time, now), self.times.get(url, 0.0)
        if self.wanted.get(url, mark.wanted) != mark.wanted:
            if made < held:
                self.outdated.append(url)
                return
            self.reversed.append(url)
            if made == held:  # the user has edited that row since
                made = now
        self.wanted[url], self.times[url] = mark.wanted, max(made, held)


class EarlierResults(NamedTuple):
    """Which journal entries were results before the last rejudge."""

    fetched: int
    """The length of the journal at that time, or 0 if the job was never rejudged."""
    found: frozenset[int]

    @classmethod
    def load(cls, store: Store) -> "EarlierResults":
        """Return those that the last rejudge stored."""
        fetched, found = load_json(store, _BEFORE, (0, []))
        return cls(fetched, frozenset(found))

    @classmethod
    def now(cls, store: Store) -> "EarlierResults":
        """Return the job's present results."""
        found = frozenset(fetch.number for fetch, _ in store.journal() if fetch.found)
        return cls(store.progress().fetched, found)

    def entries(self) -> dict[str, bytes]:
        """Return the entries that the store keeps."""
        return {_BEFORE: to_json([self.fetched, sorted(self.found)])}

    def change(self, fetch: Fetch) -> int:
        """Return 1 if the rejudge made the page a result, -1 if it did the reverse, and else 0."""
        return fetch.found - (fetch.number in self.found) if fetch.number <= self.fetched else 0


class TeacherLabels:
    """What a job has paid for: its number of calls, and each topic's labels by URL."""

    def __init__(
        self, store: Store | None, topic_filter: TopicFilter, first_topic: list[str] | None = None
    ) -> None:
        """Read the labels. A rejudge gives the `first_topic` that it has not stored yet."""
        self._store, self._filter = store, topic_filter
        earlier = load_json(store, EARLIER_TOPICS, []) if store else []
        self._first_topic = first_topic or (earlier[0] if earlier else self._topic)
        self.reload()

    def reload(self) -> None:
        """Read the labels for the filter's present topic."""
        self.calls: int = self._load(_TEACHER)[0]
        self.labels: dict[str, bool] = self._load(self._entry)[1]

    def save(self) -> None:
        """Write the job's number of calls, and the labels for the present topic."""
        if self._store:
            entries = {_TEACHER: self._load(_TEACHER)[1], self._entry: self.labels}
            self._store.save({name: to_json([self.calls, own]) for name, own in entries.items()})

    @property
    def _topic(self) -> list[str]:
        return [self._filter.topic, self._filter.exclude]

    @property
    def _entry(self) -> str:
        is_first = self._topic == self._first_topic
        return _TEACHER if is_first else f"{_TEACHER} {text_key(repr(self._topic))}"

    def _load(self, entry: str) -> Any:
        return load_json(self._store, entry, (0, {})) if self._store else (0, {})


class Teacher(Protocol):
    """What the commands ask of a language model. `extras/teacher` documents the methods."""

    @property
    def calls_left(self) -> int: ...

    def imagine(self) -> None: ...

    def is_worth_asking(self, verdict: Verdict, judge: Judge, *, spare: bool) -> bool: ...

    async def check(self, page: Page) -> None: ...


def teacher_for(options: Options, topic_filter: TopicFilter, record: TeacherLabels) -> Teacher:
    """Return the teacher that FOCUS_LLM_URL names."""
    teacher: Teacher = options.extra("teacher")(options, topic_filter, record)
    return teacher
