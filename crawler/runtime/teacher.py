"""Chooses the pages that a language model labels, and keeps its labels with the job."""

import asyncio
import logging
from collections import deque
from contextlib import suppress

import numpy as np

from crawler.services.http import ServiceError, in_thread
from crawler.services.llm import LanguageModel
from crawler.storage.base import Store, load_json, to_json
from models.page import Page

logger = logging.getLogger(__name__)

_ENTRY = "teacher"
_RECENT = 100
_LEAST_DOUBT = 0.005
_HASTE = 1.5  # an early label improves more of the crawl
_LARGEST_SHARE = 0.5  # of the pages, however many calls are left
_PAGES_WITHOUT_BUDGET = 10_000
_PATIENCE = 3.0  # seconds for which a page waits for its own label
_FAILURES_TO_GIVE_UP = 8


class Teacher:
    """Spreads a job's calls over its budget, on the pages that the filter is least sure of.

    One call runs at a time. A label that comes too late for its own page still trains the filter.
    """

    def __init__(self, model: LanguageModel, store: Store, max_calls: int, budget: int) -> None:
        self.calls = 0
        self._model = model
        self._store = store
        self._max_calls = max_calls
        self._budget = budget
        self._labels: dict[str, bool] = {}
        self._doubts: deque[float] = deque(maxlen=_RECENT)
        self._unlearned: list[tuple[Page, bool]] = []
        self._call: asyncio.Task[None] | None = None
        self._is_prompt = True
        self._failures = self._calls_to_skip = 0
        self._load()

    async def label(self, page: Page, doubt: float) -> bool | None:
        """Return the page's label, if it has one or is worth a call that answers promptly."""
        self._doubts.append(doubt)
        if page.url in self._labels:  # paid for by a run that ended before the page's commit
            self._unlearned.append((page, self._labels[page.url]))
        elif self._is_worth_asking(doubt):
            self.calls += 1
            self._save()
            self._call = asyncio.create_task(self._ask(page))
            await asyncio.wait([self._call], timeout=_PATIENCE if self._is_prompt else 0)
        return self._labels.get(page.url)

    def take_unlearned(self) -> list[tuple[Page, bool]]:
        """Return the labels that are new since the last call, for the journal."""
        unlearned, self._unlearned = self._unlearned, []
        return unlearned

    async def close(self) -> None:
        """Stop waiting for the call that is under way."""
        if self._call:
            self._call.cancel()
            with suppress(asyncio.CancelledError):
                await self._call

    def _is_worth_asking(self, doubt: float) -> bool:
        is_busy = self._call is not None and not self._call.done()
        if is_busy or doubt < _LEAST_DOUBT or self._failures >= _FAILURES_TO_GIVE_UP:
            return False
        if self._store.shared:  # another worker may have led before
            self._load()
        spent = self._store.progress().spent
        pages_left = self._budget - spent if self._budget else _PAGES_WITHOUT_BUDGET
        share = min(_HASTE * (self._max_calls - self.calls) / max(pages_left, 1), _LARGEST_SHARE)
        if share <= 0 or doubt < np.quantile(self._doubts, 1 - share):
            return False
        self._calls_to_skip -= 1
        return self._calls_to_skip < 0

    async def _ask(self, page: Page) -> None:
        clock = asyncio.get_running_loop().time
        began, self._is_prompt = clock(), False
        try:
            label = await in_thread(self._model.label, page)
        except ServiceError as error:
            self._note_failure(error)
            return
        self._is_prompt = clock() - began < _PATIENCE
        self._failures = self._calls_to_skip = 0
        self._labels[page.url] = label
        self._unlearned.append((page, label))
        self._save()

    def _note_failure(self, error: ServiceError) -> None:
        self._failures += 1
        self._calls_to_skip = 2 ** (self._failures - 1) - 1
        if self._failures == 1:
            logger.warning("The language model gave no label (%s). The crawl goes on.", error)
        elif self._failures == _FAILURES_TO_GIVE_UP:
            logger.warning("The language model keeps failing (%s), and is not asked again.", error)

    def _load(self) -> None:
        self.calls, labels = load_json(self._store, _ENTRY, (0, {}))
        self._labels |= labels

    def _save(self) -> None:
        self._store.save({_ENTRY: to_json([self.calls, self._labels])})
