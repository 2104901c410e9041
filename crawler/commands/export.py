"""`scrapy export`: a job's results as JSON Lines, CSV, Parquet or WARC."""

import argparse
from contextlib import closing

from crawler.command import FocusCommand, tell
from models.errors import FocusError


class Command(FocusCommand):
    argument_counts = range(2, 3)

    def syntax(self) -> str:
        return "JOB FILE [--min-score X] [--rows pages|objects|sites] [--all]"

    def short_desc(self) -> str:
        return "Write a job's results to a .jsonl, .csv, .parquet or .warc.gz file, or to -"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--min-score", metavar="X", help="take pages from this score on, whatever the verdict")
        add(
            "--rows",
            choices=["pages", "objects", "sites"],
            default="pages",
            help="one row for each page (the default), object line or site",
        )
        add("--all", action="store_true", help="also rejected pages, duplicates and old pages")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.output.export import Selection, export
        from crawler.runtime.jobs import UNFINISHED, is_half_rejudged, open_job

        job, target = args
        selection = Selection(_score(opts.min_score), opts.all)
        with closing(open_job(job, self.options)) as store:
            if is_half_rejudged(store):
                tell(f"Warning: {UNFINISHED}")
            count = export(store, target, opts.rows, selection)
        if target != "-":
            noun = {"objects": "object lines"}.get(opts.rows, opts.rows)
            tell(f"Wrote {count:,} {noun.removesuffix('s') if count == 1 else noun} to {target}.")


def _score(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if 0 <= (score := float(text)) <= 1:
            return score
    except ValueError:
        pass
    raise FocusError(f"--min-score must be a number from 0 to 1, not {text!r}.")
