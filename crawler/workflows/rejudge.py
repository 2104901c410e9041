"""The steps of a rejudge, in an order that a kill cannot spoil.

Nothing is written until the new model has judged every page. The marks are stored first and the
model last, so a run after a kill starts from the same model and marks, and reaches the same end.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from crawler.frontier.duplicates import original_of
from crawler.items import PageItem, item_from_bytes, item_to_bytes
from crawler.jobs.stored import MARKS, REJUDGING, current_model, job_options, stored_marks
from crawler.jobs.stores import stored_settings
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome, Part
from crawler.workflows.replay import replay
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.page import Page
from models.page.language import language_of
from models.page.shingles import Shingles
from models.page.urls import url_key
from models.storage import pack
from models.verdict import Verdict

_LEARNED_MARKS = "learned_marks"
_JUDGED = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.NOINDEX, Outcome.OLD)
_VERDICT_SETTINGS = ("FOCUS_THRESHOLD", "FOCUS_LANGUAGES", "FOCUS_MIN_OBJECTS", "FOCUS_FILTER")


@dataclass
class Changes:
    judged: int = 0
    gained: int = 0
    lost: int = 0


class Rejudging:
    """Making one retrains the model and changes nothing; `apply` changes the job."""

    def __init__(self, store: Store, marks: Mapping[str, bool], given: Options) -> None:
        self._store = store
        self._options = job_options(store, given)
        self.model = current_model(store)
        self._judge = judge_for(self.model, self._options)
        urls = {url_key(f.url): f.url for f, _ in store.journal() if f.outcome in _JUDGED}
        if not urls:
            raise FocusError("The job holds no pages to judge.")
        self.strangers = [url for url in marks if url_key(url) not in urls]
        """Marked addresses that are not pages of this job."""
        if marks and len(self.strangers) == len(marks):
            raise FocusError(
                f"None of the marked pages is in this job; the first is {self.strangers[0]}."
            )
        own = {urls[key]: mark for url, mark in marks.items() if (key := url_key(url)) in urls}
        self.marks = stored_marks(store) | own
        """Those of this run and of the earlier ones."""
        self._teach()

    def apply(self) -> Changes:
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
        checkpoint = pack(replay(store, self.model, self._options, self.marks))
        learned = {"model": self.model.to_bytes(), "checkpoint": checkpoint, _LEARNED_MARKS: marks}
        # Without versions, workers take nothing that was published before the checkpoint.
        store.save(learned | {"versions": b"", REJUDGING: b""})
        return changes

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
        if (mark := self.marks.get(fetch.url)) is not None:
            verdict.relevant, verdict.score = mark, float(mark)
        return verdict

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
                    item = PageItem.of(page, new)
                    item["language"] = language_of(page)
            if item is not None:
                item.take(verdict)
            store.revise(new, {} if item is None else {Part.ITEM: item_to_bytes(item)})
            changes.gained += new.found and not old.found
            changes.lost += old.found and not new.found
        return changes
