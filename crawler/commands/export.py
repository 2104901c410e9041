"""`focused export`: a job's results as a file, a folder of Markdown, or a search index."""

import argparse
from contextlib import closing

from crawler.command import FocusCommand, tell
from crawler.utils.caller import flag
from crawler.utils.secrets import without_logins
from models.errors import FocusError

_NOUNS = {"objects": "object lines", "skipped": "skipped files"}
_LEAST_CHUNK_SIZE = 100


class Command(FocusCommand):
    example = "jobs/birds birds.csv"
    argument_counts = range(2, 3)

    def syntax(self) -> str:
        return "JOB FILE|FOLDER/|INDEX_URL [--rows KIND] [--min-score X] [--all] [--chunk-size N]"

    def short_desc(self) -> str:
        return "Write a job's results to a file, a folder of Markdown files or a search index"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--min-score", metavar="X", help="take pages from this score on, whatever the verdict")
        add(
            "--rows",
            choices=["pages", "chunks", "records", "objects", "sites", "skipped"],
            default="pages",
            help="one row for each page (the default), chunk of a page, page with its object "
            "lines, object line, site, or file that was not read",
        )
        add("--chunk-size", metavar="N", help="the most characters in a chunk (default: 2000)")
        add(
            "--all",
            action="store_true",
            help="also rejected pages, copies and old pages, each with why it is left_out",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.output.export import CHUNK_SIZE, Selection, export
        from crawler.workflows.jobs import UNFINISHED, is_half_rejudged, open_job

        job, target = args
        selection = Selection(_score(opts.min_score), opts.all)
        size = _chunk_size(opts.chunk_size, opts.rows) or CHUNK_SIZE
        with closing(open_job(job, self.options)) as store:
            if is_half_rejudged(store):
                tell(f"Warning: {UNFINISHED}")
            count = export(store, target, opts.rows, selection, size)
        if target != "-":
            noun = _NOUNS.get(opts.rows, opts.rows)
            place = without_logins(target)
            tell(f"Wrote {count:,} {noun.removesuffix('s') if count == 1 else noun} to {place}.")


def _chunk_size(text: str | None, rows: str) -> int | None:
    if text is None:
        return None
    if rows != "chunks":
        raise FocusError(f"{flag('chunk-size')} needs {flag('rows', 'chunks')}.")
    if not text.isdecimal() or int(text) < _LEAST_CHUNK_SIZE:
        raise FocusError(f"{flag('chunk-size')} must be {_LEAST_CHUNK_SIZE} or more, not {text!r}.")
    return int(text)


def _score(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if 0 <= (score := float(text)) <= 1:
            return score
    except ValueError:
        pass
    raise FocusError(f"{flag('min-score')} must be a number from 0 to 1, not {text!r}.")
