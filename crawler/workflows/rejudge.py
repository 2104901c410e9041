"""Corrects a job's model with marks, a topic or objects, and judges its stored pages again.

Nothing is written until the new model has judged every page. The marks and the topic are stored
first and the model last, so a run after a kill starts from the same state and ends the same.
"""

import asyncio
import logging
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from crawler.declarations import Use
from crawler.frontier.duplicates import original_of
from crawler.inputs.marks import Mark
from crawler.items import PageItem, item_from_bytes, item_to_bytes
from crawler.learning.learner import Learner
from crawler.options import Options
from crawler.storage.base import Store, load_json, readable, to_json
from crawler.storage.records import Fetch, Outcome, Part, Status
from crawler.workflows.corrections import (
    JUDGED,
    TEACHER_CHECKS,
    EarlierResults,
    JobMarks,
    Teacher,
    TeacherLabels,
    marked,
    teacher_for,
)
from crawler.workflows.jobs import (
    KEPT_SETTINGS,
    REJUDGING,
    STALE_RANKING,
    WHOLE_FEEDS,
    current_models,
    is_half_rejudged,
    job_options,
    stored_marks,
    stored_settings,
)
from crawler.workflows.rerank import Stages, rerank
from crawler.workflows.retarget import Retargeting
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.page import Page
from models.page.shingles import Shingles
from models.page.urls import url_key
from models.verdict import Verdict

logger = logging.getLogger(__name__)

_LEARNED_MARKS = "learned_marks"
_AWAITS_PIPELINES = "the next crawl fetches it again, for your pipelines"


@dataclass
class Changes:
    """How many pages a rejudge judged, and how many results it gained and lost."""

    judged: int = 0
    gained: int = 0
    lost: int = 0
    to_fetch: int = 0
    """Pages that would be results, but have yet to pass the user's pipelines."""


class Rejudging:
    """One rejudge. Making it judges the pages in memory; only `apply` changes their verdicts."""

    def __init__(
        self,
        store: Store,
        marks: Mapping[str, Mark],
        given: Options,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        """Retrain the job's model.

        Args:
            store: The job, open for writing.
            marks: By URL, whether the user wants the page.
            given: Settings that replace the job's own, such as FOCUS_TOPIC and FOCUS_EXCLUDE.
            progress: Called with a message as each stage begins, and now and then during it.
        """
        self._store, self._progress = store, progress or (lambda message: None)
        self._options = job_options(store, given)
        self._named_settings = set(filter(given.is_given, given.values_for(Use.VERDICT)))
        self._has_pipelines = bool(stored_settings(store).get("own_pipelines"))
        self._replaced = _replaced_entries(store)
        self._report = Stages(self._progress, store.progress().fetched)
        self.model, self._policy = current_models(store, self._options, given)
        if not any(fetch.outcome in JUDGED for fetch, _ in store.journal()):
            raise FocusError("The job holds no pages to judge.")
        self._memos: dict[Fetch, bytes] = {}  # those that the job lacks
        self.marks = JobMarks(store)
        self.marks.add(marks)
        self.target = Retargeting(store, self.model, self._options, given)
        if self.target.options["FOCUS_FILTER"] != self._options["FOCUS_FILTER"]:
            self._named_settings.add("FOCUS_FILTER")
        self._options = self.target.options
        self._judge = judge_for(self.model, self._options)
        self.taught = TeacherLabels(store, self.model.filter, self.target.first_topic)
        self.teacher, self.unchecked = self._teacher(given), 0
        if self._learn_marks() or self.teacher or self.target.has_new_topic:
            self._learn_labels()
        if self.target.objects and self._options["FOCUS_RAP"]:
            pages = (page for _, page in self._pages("Learning further rules"))
            self.target.grow_rules(self._judge, pages)
        self._verdicts = self._judged()
        if self.teacher:
            self._check(self.teacher)

    def apply(self) -> Changes:
        """Store the new verdicts and the model. The next crawl ranks the links by them."""
        store = self._store
        verdicts = {fetch.number: self._decided(fetch, v) for fetch, v in self._verdicts.items()}
        before = (EarlierResults.load if is_half_rejudged(store) else EarlierResults.now)(store)
        settings = stored_settings(store) | self._options.values_for(Use.VERDICT)
        settings |= self.target.settings
        begun = {"settings": to_json(settings)} | self.target.entries(is_done=False)
        named = {n: v for n, v in settings.items() if n in self._named_settings}
        begun[KEPT_SETTINGS] = to_json(load_json(store, KEPT_SETTINGS, {}) | named)
        begun |= {REJUDGING: b"1", WHOLE_FEEDS: b""}
        store.save(self.marks.entries() | before.entries() | begun)
        self._revise(verdicts)
        # The model holds what RAP has learned up to here, so no later run may learn that again.
        learned = Learner(store, self._policy, self.model, None).checkpoint(
            store.progress().fetched
        )
        learned |= {_LEARNED_MARKS: to_json(self.marks.wanted), STALE_RANKING: b"1"}
        learned |= self.target.entries(is_done=True) | {"model": self.model.to_bytes()}
        learned[TEACHER_CHECKS] = b""  # they were about the old verdicts
        # Without versions, workers take nothing that was published before the checkpoint.
        store.save(learned | {"versions": b"", REJUDGING: b"1" if store.shared else b""})
        if store.shared:  # its workers may start together, and none could wait for the other
            rerank(store, self.model, self._progress, store)
            store.save({REJUDGING: b""})
        changes = [before.change(fetch) for fetch, _ in store.journal()]
        to_fetch = sum(
            fetch.detail == _AWAITS_PIPELINES and fetch.number not in self._replaced
            for fetch, _ in store.journal()
        )
        return Changes(len(verdicts), changes.count(1), changes.count(-1), to_fetch)

    def _teacher(self, given: Options) -> Teacher | None:
        if not given["FOCUS_LLM_URL"]:
            return None
        if not self._judge.filters_topic:
            raise FocusError("This job has no topic filter, so a language model cannot check it.")
        teacher = teacher_for(given, self.model.filter, self.taught)
        if self.target.has_new_topic:
            teacher.imagine()
        return teacher

    def _learn_marks(self) -> bool:
        """Teach the filter the marks that are new to it, and return whether there are any."""
        if not self.model.filter.has_input:  # the job takes every page
            return False
        known = {} if self.target.has_new_filter else stored_marks(self._store, _LEARNED_MARKS)
        new = dict(self.marks.wanted.items() - known.items())
        self._learn(new, "user")
        return bool(new)

    def _learn_labels(self) -> None:
        """Teach the filter the teacher's labels. Only with news, or verdicts would drift."""
        self._learn(self.taught.labels, "teacher")

    def _learn(self, labels: Mapping[str, bool], source: Literal["user", "teacher"]) -> None:
        wanted: list[Page] = []
        unwanted: list[Page] = []
        for fetch, page in self._pages("Learning from the labels", labels) if labels else ():
            if labels[fetch.url]:
                wanted.append(page)
            elif fetch.outcome == Outcome.PAGE and not self._judge(page).reason:
                unwanted.append(page)  # a copy, a listing and the like may well be on the topic
        if wanted or unwanted:
            self.model.filter.correct(wanted, unwanted, source)

    def _judged(self) -> dict[Fetch, Verdict]:
        verdicts, judge = {}, self._judge
        for fetch, page, memo in self._entries("Judging the stored pages"):
            topic = None
            if judge.filters_topic and judge.reads(page):
                topic, new = judge.model.filter.judge_with(page, self._memos.get(fetch, memo))
                if new != memo:
                    self._memos[fetch] = new
            verdicts[fetch] = judge.classify(page, judge.detect(page), topic)
        return verdicts

    def _check(self, teacher: Teacher) -> None:
        """Have the results checked, learn from that, and check what has thereby become a result."""
        if self._ask(teacher, spare=False):
            self._learn_labels()
            self._verdicts = self._judged()
        self._ask(teacher, spare=True)
        self.unchecked = sum(self._verdicts[fetch].relevant for fetch in self._unlabelled())

    def _ask(self, teacher: Teacher, *, spare: bool) -> bool:
        """Ask about the results, the least certain first. Return whether that gave any label."""
        verdicts, judge, before = self._verdicts, self._judge, len(self.taught.labels)
        worth = [
            f
            for f in self._unlabelled()
            if teacher.is_worth_asking(verdicts[f], judge, spare=spare)
        ]
        worth.sort(
            key=lambda f: (not verdicts[f].relevant, abs(verdicts[f].score - judge.threshold))
        )
        urls = [fetch.url for fetch in worth[: teacher.calls_left]]
        stage = f"Asking the language model about {len(urls):,} pages"
        pages = {fetch.url: page for fetch, page in self._pages(stage, set(urls))} if urls else {}
        for url in urls:
            if teacher.calls_left:
                asyncio.run(teacher.check(pages[url]))
        return len(self.taught.labels) > before

    def _unlabelled(self) -> list[Fetch]:
        labelled = self.taught.labels.keys() | self.marks.wanted.keys()
        return [f for f in self._verdicts if f.outcome == Outcome.PAGE and f.url not in labelled]

    def _decided(self, fetch: Fetch, verdict: Verdict) -> Verdict:
        """Return the verdict, unless the page's own mark or label overrules it."""
        if (wanted := self.marks.wanted.get(fetch.url)) is not None:
            return marked(verdict, wanted)
        label = self.taught.labels.get(fetch.url)
        return (
            verdict if label is None or verdict.reason else self._judge.with_label(verdict, label)
        )

    def _revise(self, verdicts: Mapping[int, Verdict]) -> None:
        store = self._store
        rejected = {
            fetch.url
            for fetch, _ in store.journal()
            if fetch.number in verdicts and not verdicts[fetch.number].relevant
        }
        for old, parts in store.journal(parts=[Part.PAGE, Part.ITEM]):
            self._report("Storing the verdicts", old)
            if (verdict := verdicts.get(old.number)) is not None:
                new = self._revised(old, verdict, parts[Part.PAGE], rejected)
                new, changed = self._with_item(old, new, verdict, parts)
                memo = {Part.MEMO: self._memos[old]} if old in self._memos else {}
                withdrawn = {Part.WITHDRAWN: b"1"} if old.found and not new.found else {}
                store.revise(new, changed | memo | withdrawn)

    def _revised(self, old: Fetch, verdict: Verdict, page: bytes, rejected: set[str]) -> Fetch:
        """Return a journal entry under its new verdict. A new result may turn out to be a copy."""
        new = old._replace(score=float(verdict.score))
        is_marked = self.marks.wanted.get(old.url, False)
        if old.outcome == Outcome.PAGE or (old.outcome == Outcome.DUPLICATE and is_marked):
            found = bool(verdict.relevant)
            new = new._replace(outcome=Outcome.PAGE.value, found=found, detail=verdict.reason)
        if new.found and not old.found:
            stored = Page.from_bytes(page)
            original = original_of(stored, Shingles(stored.text).sketch(), True, self._store)
            if original and original not in rejected and not is_marked:
                return new._replace(outcome=Outcome.DUPLICATE.value, detail=original, found=False)
        return new

    def _with_item(
        self, old: Fetch, new: Fetch, verdict: Verdict, parts: Mapping[Part, bytes]
    ) -> tuple[Fetch, dict[Part, bytes]]:
        """Return the journal entry to store, and the item that goes with it."""
        # An item outlives its page's rejection: a spider's own fields cannot be made again.
        item = readable(item_from_bytes, parts.get(Part.ITEM))
        if self._has_pipelines and new.found and self.target.objects:
            item = None  # its new object lines have yet to pass them
        if item is not None and self._has_pipelines:  # which may have changed the other fields
            fields = {"relevant": bool(verdict.relevant), "score": new.score}
            item.update({name: value for name, value in fields.items() if name in item})
        elif item is not None:
            item.verdict = verdict
        elif new.found and not self._has_pipelines:
            item = PageItem.judged(Page.from_bytes(parts[Part.PAGE]), verdict, new)
        elif new.found and (self.target.objects or not old.found):
            self._fetch_again(new.url)
            new = new._replace(found=False, detail=_AWAITS_PIPELINES)
        return new, {} if item is None else {Part.ITEM: item_to_bytes(item)}

    def _fetch_again(self, url: str) -> None:
        row = self._store.lookup([key := url_key(url)]).get(key)
        if row and row.status == Status.DONE:
            self._store.add([row.again()._replace(reward=None)])

    def _pages(self, stage: str, urls: Container[str] = ()) -> Iterator[tuple[Fetch, Page]]:
        """Yield the judged pages in their order, or only those with these URLs."""
        return ((fetch, page) for fetch, page, _ in self._entries(stage, urls))

    def _entries(
        self, stage: str, urls: Container[str] = ()
    ) -> Iterator[tuple[Fetch, Page, bytes]]:
        for fetch, parts in self._store.journal(parts=[Part.PAGE, Part.MEMO]):
            self._report(stage, fetch)
            is_judged = (
                Part.PAGE in parts
                and fetch.outcome in JUDGED
                and fetch.number not in self._replaced
            )
            if is_judged and (not urls or fetch.url in urls):
                if page := readable(Page.from_bytes, parts[Part.PAGE]):
                    yield fetch, page, parts.get(Part.MEMO, b"")
                else:
                    logger.warning("The stored page %s is damaged, and is left out.", fetch.url)


def _replaced_entries(store: Store) -> set[int]:
    """Return the numbers of the rejected pages whose URL was fetched again later."""
    rejected: dict[str, int] = {}
    replaced = set()
    for fetch, _ in store.journal():
        if fetch.outcome in JUDGED:
            if fetch.url in rejected:
                replaced.add(rejected.pop(fetch.url))
            if not fetch.found:
                rejected[fetch.url] = fetch.number
    return replaced
