"""`focused export`: a job's results as a file, a folder of Markdown, or a search index."""

import argparse
import re
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from crawler.command import FocusCommand, tell
from crawler.utils.caller import flag
from crawler.utils.secrets import without_logins
from models.errors import FocusError

if TYPE_CHECKING:
    from crawler.storage.base import Store

_NOUNS = {"objects": "object lines", "skipped": "skipped files"}
_LEAST_CHUNK_SIZE = 100
_PROPERTY = re.compile(r"@?[\w-]+(?:\.@?[\w-]+)*")


class Command(FocusCommand):
    example = "jobs/birds birds.csv"
    argument_counts = range(2, 3)

    def syntax(self) -> str:
        return "JOB FILE|FOLDER/|INDEX_URL [options]"

    def short_desc(self) -> str:
        return "Write a job's results to a file, a folder of Markdown files or a search index"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--min-score", metavar="X", help="take pages from this score on, whatever the verdict")
        add(
            "--rows",
            choices=["pages", "chunks", "records", "objects", "sites", "skipped", "changes"],
            default="pages",
            help="one row for each page (the default), chunk of a page, page with its object "
            "lines, object line, site, file that was not read, or change since the earlier job",
        )
        add("--chunk-size", metavar="N", help="the most characters in a chunk (default: 2000)")
        add(
            "--fields",
            metavar="NAMES",
            help="one row for each page, with these schema.org properties, such as name,price",
        )
        add(
            "--all",
            action="store_true",
            help="also rejected pages, copies and old pages, each with why it is left_out",
        )
        add(
            "--permitted",
            metavar="USE",
            action="append",
            help="leave out the pages that refuse this use: train-ai, ai-input or search",
        )
        add(
            "--prune",
            action="store_true",
            help="remove the pages that have moved or gone from the folder or index",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.output.export import CHUNK_SIZE, Selection, export
        from crawler.workflows.jobs import UNFINISHED, is_half_rejudged, open_job

        job, target = args
        selection = Selection(_score(opts.min_score), opts.all, _uses(opts.permitted or []))
        size = _chunk_size(opts.chunk_size, opts.rows) or CHUNK_SIZE
        fields = _fields(opts.fields, opts.rows)
        rows = "facts" if opts.fields else opts.rows
        with closing(open_job(job, self.options)) as store:
            if is_half_rejudged(store):
                tell(f"Warning: {UNFINISHED}")
            count = export(store, target, rows, selection, size, prune=opts.prune, fields=fields)
            if opts.prune or opts.rows == "changes":
                for note in _notes_on_changes(store):
                    tell(note)
        if target != "-":
            noun = _NOUNS.get(opts.rows, opts.rows)
            place = without_logins(target)
            tell(f"Wrote {count:,} {noun.removesuffix('s') if count == 1 else noun} to {place}.")


def _notes_on_changes(store: "Store") -> Iterator[str]:
    from crawler.storage.changes import Changes
    from crawler.workflows.jobs import is_since_job

    if is_since_job(store):
        changes = Changes(store)
        yield f"Since the earlier job: {changes.describe()}."
        if count := len(changes.unchecked):
            yield f"Warning: the job has not checked {count:,} of the earlier results."


def _chunk_size(text: str | None, rows: str) -> int | None:
    if text is None:
        return None
    if rows != "chunks":
        raise FocusError(f"{flag('chunk-size')} needs {flag('rows', 'chunks')}.")
    if not text.isdecimal() or int(text) < _LEAST_CHUNK_SIZE:
        raise FocusError(f"{flag('chunk-size')} must be {_LEAST_CHUNK_SIZE} or more, not {text!r}.")
    return int(text)


def _fields(text: str | None, rows: str) -> list[str]:
    if text is None:
        return []
    if rows != "pages":
        raise FocusError(f"{flag('fields')} gives a row for each page, and not {rows}.")
    names = text.replace(",", " ").split()
    if not names or not all(map(_PROPERTY.fullmatch, names)):
        raise FocusError(f"{flag('fields')} takes properties, such as name,price, not {text!r}.")
    return [name for name in dict.fromkeys(names) if name != "url"]


def _uses(values: list[str]) -> frozenset[str]:
    from models.page.rights import USES

    uses = frozenset(use.strip().lower() for value in values for use in value.split(","))
    if others := sorted(uses - set(USES)):
        raise FocusError(f"{flag('permitted')} takes {', '.join(USES)}, not {others[0]!r}.")
    return uses


def _score(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if 0 <= (score := float(text)) <= 1:
            return score
    except ValueError:
        pass
    raise FocusError(f"{flag('min-score')} must be a number from 0 to 1, not {text!r}.")
