"""Judges a stream of documents on every core, in order and in constant memory."""

import json
import multiprocessing
import os
import signal
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from crawler.inputs.documents import Document
from crawler.items import PageItem
from crawler.utils.process import tune_for_pages
from models.errors import FocusError
from models.model import Model
from models.page import Page, PageError
from models.verdict import Judge, Verdict

_BATCH_SIZE = 500_000  # characters
_BATCH_COUNT = 200
_BATCHES_ALONE = 24  # starting a worker costs about as much as judging these
_BATCHES_AHEAD = 3  # for each worker
_BATCHES_HELD = 100  # judged, while an earlier one waits for a worker that is still starting


@dataclass
class DocumentJudge:
    """Turns a document into its line of `scrapy judge`'s output."""

    judge: Judge
    max_size: int
    explain: bool

    def __call__(self, document: Document) -> str:
        """Return the document's line of JSON."""
        try:
            page = document.page(self.max_size)
        except PageError as error:
            item = PageItem.of(Page(document.url)) | {"error": f"{document.where}: {error}"}
            return json.dumps(item | {"source": document.where})
        verdict = self.judge(page)
        item = PageItem.judged(page, verdict) | {"error": None, "source": document.where}
        if self.explain:
            item["explanation"] = self._explanation(page, verdict)
        return json.dumps(item)

    def _explanation(self, page: Page, verdict: Verdict) -> dict[str, Any]:
        words = [] if verdict.topic_score is None else self.judge.model.filter.explain(page)
        lines = verdict.detection.lines if verdict.detection else ()
        return {
            "threshold": self.judge.threshold,
            "topic_score": verdict.topic_score,
            "words": {word: round(float(weight), 3) for word, weight in words},
            "votes": dict(verdict.votes),
            "object_score": verdict.detection and verdict.detection.score,
            "rules": dict(Counter(line.rule for line in lines).most_common()),
        }


def judge_all(judge_document: DocumentJudge, documents: Iterator[Document]) -> Iterator[str]:
    """Yield each document's line. An unreadable input raises after all pages before it."""
    errors: list[FocusError] = []

    def until_error() -> Iterator[Document]:
        try:
            yield from documents
        except FocusError as error:
            errors.append(error)

    tune_for_pages()
    yield from _judge_batches(judge_document, _batches(until_error()))
    if errors:
        raise errors[0]


def _judge_batches(
    judge_document: DocumentJudge, batches: Iterator[list[Document]]
) -> Iterator[str]:
    """Yield the lines in order. This process judges too, while the workers are busy."""
    first = list(islice(batches, _BATCHES_ALONE))
    workers = _cores() - 1
    if len(first) < _BATCHES_ALONE or not workers:
        yield from map(judge_document, chain.from_iterable(chain(first, batches)))
        return
    with _pool(judge_document, workers) as pool:
        pending: deque[Future[list[str]]] = deque()
        for batch in chain(first, batches):
            if sum(not future.done() for future in pending) < _BATCHES_AHEAD * workers:
                pending.append(pool.submit(_judge, batch))
            else:
                pending.append(Future())
                pending[-1].set_result(list(map(judge_document, batch)))
            while pending and (pending[0].done() or len(pending) > _BATCHES_HELD * workers):
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _pool(judge_document: DocumentJudge, workers: int) -> ProcessPoolExecutor:
    judge = judge_document.judge
    judging = judge.threshold, judge.languages, judge.use_filter
    plain = judge.model.to_bytes(), judging, (judge_document.max_size, judge_document.explain)
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, plain)


def _batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.html or document.body)
        if size >= _BATCH_SIZE or len(batch) >= _BATCH_COUNT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


_document_judge: DocumentJudge  # of a worker process


def _start_worker(model: bytes, judging: tuple[Any, ...], reading: tuple[Any, ...]) -> None:
    global _document_judge
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _document_judge = DocumentJudge(Judge(Model.from_bytes(model), *judging), *reading)
    tune_for_pages()


def _judge(batch: list[Document]) -> list[str]:
    return [_document_judge(document) for document in batch]
