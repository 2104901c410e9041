"""Judges a stream of documents on every core, in order and in constant memory."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from crawler.inputs.documents import Document
from crawler.items import PageItem
from crawler.utils.child import ChildDiedError, serve
from crawler.utils.pool import ChildPool, spare_cores
from crawler.utils.process import tune_for_pages
from models.errors import FocusError
from models.model import Model
from models.page import Page, PageError
from models.verdict import Judge, Verdict

_BATCH_SIZE = 500_000  # characters
_BATCH_COUNT = 200
_BATCHES_ALONE = 24  # starting a worker costs about as much as judging these
_BATCHES_AHEAD = 3  # for each worker
_BATCHES_HELD = 100  # judged, while a worker is still busy with an earlier one


@dataclass
class DocumentJudge:
    """Turns a document into its line of `focused judge`'s output."""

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
    count = spare_cores()
    if len(first) < _BATCHES_ALONE or not count:
        yield from map(judge_document, chain.from_iterable(chain(first, batches)))
        return
    with closing(ChildPool(__name__, _Setup.of(judge_document), count)) as pool:
        pending: deque[tuple[list[Document], Future[list[str] | None]]] = deque()

        def oldest() -> list[str]:
            batch, future = pending.popleft()
            with suppress(ChildDiedError):
                if lines := future.result():
                    return lines
            return list(map(judge_document, batch))

        for batch in chain(first, batches):
            if pool.is_ready and sum(not f.done() for _, f in pending) < _BATCHES_AHEAD * count:
                pending.append((batch, pool.submit(batch, list[str])))
            else:
                pending.append(([], Future()))
                pending[-1][1].set_result(list(map(judge_document, batch)))
            while pending and (pending[0][1].done() or len(pending) > _BATCHES_HELD):
                yield from oldest()
        while pending:
            yield from oldest()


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


class _Setup(NamedTuple):
    """A `DocumentJudge`, as a child process gets it."""

    model: bytes
    judging: tuple[float, frozenset[str], bool, frozenset[str]]
    reading: tuple[int, bool]

    @classmethod
    def of(cls, given: DocumentJudge) -> Self:
        judge = given.judge
        judging = judge.threshold, judge.languages, judge.use_filter, judge.page_types
        return cls(judge.model.to_bytes(), judging, (given.max_size, given.explain))


def _batch_judge(setup: _Setup) -> Callable[[list[Document]], list[str]]:
    judge = DocumentJudge(Judge(Model.from_bytes(setup.model), *setup.judging), *setup.reading)
    tune_for_pages()
    return lambda batch: list(map(judge, batch))


if __name__ == "__main__":
    serve(_batch_judge, _Setup, list[Document])
