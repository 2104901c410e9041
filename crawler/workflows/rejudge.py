"""Corrects a job's model with the user's labels, and judges its stored pages again.

Nothing is written until the new model has judged every page. The labels are stored first and the
model last, so a run after a kill starts from the same model and labels, and reaches the same end.
"""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from crawler.frontier.duplicates import original_of
from crawler.frontier.lease import Result
from crawler.items import PageItem, item_from_bytes, item_to_bytes
from crawler.options import Options
from crawler.runtime.jobs import (
    MARKS,
    REJUDGING,
    current_models,
    job_options,
    policy_for,
    stored_marks,
    stored_settings,
)
from crawler.runtime.learner import load_checkpoint
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome, Part
from crawler.workflows.replay import Replay, stored_reward
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.page import Page
from models.page.shingles import Shingles
from models.page.urls import url_key
from models.verdict import Verdict

_LEARNED_MARKS = "learned_marks"
_JUDGED = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.NOINDEX, Outcome.OLD)
_VERDICT_SETTINGS = ("FOCUS_THRESHOLD", "FOCUS_LANGUAGES", "FOCUS_MIN_OBJECTS", "FOCUS_FILTER")


@dataclass
class Changes:
    """How many pages a rejudge judged, and how many results it gained and lost."""

    judged: int = 0
    gained: int = 0
    lost: int = 0


class Rejudging:
    """One rejudge. Making it retrains the model in memory; only `apply` changes the job."""

    def __init__(self, store: Store, marks: Mapping[str, bool], given: Options) -> None:
        self._store = store
        self._options = job_options(store, given)
        self.model, _ = current_models(store, self._options)
        self._judge = judge_for(self.model, self._options)
        urls = {url_key(f.url): f.url for f, _ in store.journal() if f.outcome in _JUDGED}
        if not urls:
            raise FocusError("The job holds no pages to judge.")
        self.unknown_urls = [url for url in marks if url_key(url) not in urls]
        """Labelled URLs that are not pages of this job."""
        if marks and len(self.unknown_urls) == len(marks):
            raise FocusError(
                f"None of the marked pages is in this job; the first is {self.unknown_urls[0]}."
            )
        own = {urls[key]: mark for url, mark in marks.items() if (key := url_key(url)) in urls}
        self.marks = stored_marks(store) | own
        """Those of this run and of the earlier ones."""
        self._teach()

    def apply(self) -> Changes:
        """Store the new verdicts, link priorities and model."""
        store = self._store
        verdicts = {
            fetch.number: self._verdict(fetch, Page.from_bytes(parts[Part.PAGE]))
            for fetch, parts in store.journal(parts=[Part.PAGE])
            if parts and fetch.outcome in _JUDGED
        }
        marks = json.dumps(self.marks).encode()
        settings = stored_settings(store) | {n: self._options[n] for n in _VERDICT_SETTINGS}
        store.save({MARKS: marks, "settings": json.dumps(settings).encode(), REJUDGING: b"1"})
        changes = self._revise(verdicts)
        learned = self._retrain_policy() | {_LEARNED_MARKS: marks}
        # Without versions, workers take nothing that was published before the checkpoint.
        store.save(learned | {"versions": b"", REJUDGING: b""})
        return changes

    def _retrain_policy(self) -> dict[str, bytes]:
        """Rank the open links anew, and return the checkpoint that goes with them.

        A policy's statistics and link features come from the old scores and cannot be patched,
        so a new policy repeats the job with the new ones.
        """
        store, policy = self._store, policy_for(self.model, self._options)
        if store.load("hubs") and (checkpoint := load_checkpoint(store)):
            policy.load_weights(checkpoint["weights"])  # an earlier job's share is in no journal
        has_custom_reward = stored_settings(store).get("own_reward")

        def result_of(fetch: Fetch, page: Page | None) -> Result:
            is_kept = has_custom_reward and self.marks.get(fetch.url, True)
            reward = stored_reward(store, fetch) if is_kept else None
            verdict = Verdict(fetch.found, fetch.score)
            return Result(Outcome(fetch.outcome), "", page, verdict, custom_reward=reward)

        with closing(Replay(self._judge, policy, self._options)) as replay:
            for _ in replay.repeat(store, result_of):
                pass
            replay.rank_waiting_links(store)
            return replay.learner.checkpoint(store.progress().fetched)

    def _teach(self) -> None:
        new = dict(self.marks.items() - stored_marks(self._store, _LEARNED_MARKS).items())
        if not new:
            return
        right: list[Page] = []
        wrong: list[Page] = []
        for fetch, parts in self._store.journal(parts=[Part.PAGE]):
            if parts and fetch.url in new:
                (right if new[fetch.url] else wrong).append(Page.from_bytes(parts[Part.PAGE]))
        if detector := self.model.detector:
            # A page without the object is wrong for that reason, and may well be on the topic.
            wrong = [page for page in wrong if detector.detect(page).found]
        if right or wrong:
            self.model.filter.correct(right, wrong)

    def _verdict(self, fetch: Fetch, page: Page) -> Verdict:
        verdict = self._judge(page)
        mark = self.marks.get(fetch.url)
        return verdict if mark is None else replace(verdict, relevant=mark, score=float(mark))

    def _revise(self, verdicts: Mapping[int, Verdict]) -> Changes:
        store, changes = self._store, Changes(len(verdicts))
        rejected = {
            fetch.url
            for fetch, _ in store.journal()
            if fetch.number in verdicts and not verdicts[fetch.number].relevant
        }
        for old, parts in store.journal(parts=[Part.PAGE, Part.ITEM]):
            if (verdict := verdicts.get(old.number)) is None:
                continue
            is_wanted = bool(verdict.relevant and old.outcome == Outcome.PAGE)
            new = old._replace(score=float(verdict.score), found=is_wanted)
            # An item outlives its page's rejection: a spider's own fields cannot be made again.
            item = item_from_bytes(parts[Part.ITEM]) if Part.ITEM in parts else None
            if new.found and not old.found:
                page = Page.from_bytes(parts[Part.PAGE])
                original = original_of(page, Shingles(page.text), True, store)
                if original and original not in rejected:
                    new = new._replace(outcome=Outcome.DUPLICATE.value, detail=original)
                    new = new._replace(found=False)
                elif item is None:
                    item = PageItem.judged(page, verdict, new)
            if item is not None:
                item.take(verdict)
            store.revise(new, {} if item is None else {Part.ITEM: item_to_bytes(item)})
            changes.gained += new.found and not old.found
            changes.lost += old.found and not new.found
        return changes
