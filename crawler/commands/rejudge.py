"""`focused rejudge`: judge a job's stored pages again, with marks, a topic or objects."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from crawler.command import FocusCommand, tell
from crawler.utils.caller import command, given, hand_back
from models.errors import FocusError

if TYPE_CHECKING:
    from crawler.storage.base import Store
    from crawler.workflows.rejudge import Rejudging


class Command(FocusCommand):
    example = "jobs/birds marks.csv --exclude poultry"
    argument_counts = range(1, 3)

    def syntax(self) -> str:
        return "JOB [MARKS] [--topic WORDS] [--exclude WORDS] [--objects FILE] [--save MODEL_DIR]"

    def short_desc(self) -> str:
        return "Judge a job's pages again, with marks, a new topic or object lines"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--topic", metavar="WORDS", help="what is wanted, from now on")
        parser.add_argument("--exclude", metavar="WORDS", help="what is not wanted, from now on")
        parser.add_argument(
            "--objects",
            metavar="FILE",
            action="append",
            help="example lines of what a result holds",
        )
        parser.add_argument("--save", metavar="MODEL_DIR", help="also save the corrected model")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        for name in ("topic", "exclude", "objects"):
            if (value := getattr(opts, name)) is not None:
                self.settings.set(f"FOCUS_{name.upper()}", value, "cmdline")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.inputs import files
        from crawler.inputs.marks import read_marks
        from crawler.utils.process import tune_for_pages
        from crawler.workflows.jobs import open_job
        from crawler.workflows.rejudge import Rejudging

        marks = read_marks(files.require(args[1])) if args[1:] else {}
        tune_for_pages()
        with closing(open_job(args[0], self.options, writable=True)) as store:
            is_alone = not store.shared or self.options.extra("claim")(store)
            # A heartbeat also frees the links that a killed crawl had leased.
            if not (is_alone and store.heartbeat()):
                raise FocusError("Workers are crawling this job: stop them first.")
            rejudging = Rejudging(store, marks, self.options, partial(_tell_progress, store))
            if opts.save:  # first, so that a folder that cannot be written leaves the job alone
                rejudging.model.save(opts.save)
            if rejudging.target.has_new_topic:
                tell(rejudging.model.filter.describe())
            if rejudging.target.objects and (detector := rejudging.model.detector):
                for warning in detector.warnings:
                    tell(f"Warning: {warning}")
            changes = rejudging.apply()
            for note in _notes_on_marks(rejudging, store):
                tell(note)
            if changes.to_fetch:
                tell(
                    f"{changes.to_fetch:,} more pages are relevant now, but have not passed your "
                    "pipelines. The job's next crawl fetches them first."
                )
            if rejudging.teacher:
                tell(_note_on_teacher(rejudging))
            found = store.progress().found
            hand_back({"found": found} | asdict(changes))
            print(
                f"Relevant now: {found:,} of {changes.judged:,} pages "
                f"({changes.gained:,} gained, {changes.lost:,} lost)."
            )
        if opts.save:
            use = given("FOCUS_MODEL", opts.save)
            print(f"Saved the model in {opts.save}. Crawl with it by {use}.")
        print(f"Next: {command('report', args[0])} shows what changed, and how to go on crawling.")


def _tell_progress(store: "Store", message: str) -> None:
    store.heartbeat()  # or a second rejudge would take this one for dead
    tell(message)


def _notes_on_marks(rejudging: "Rejudging", store: "Store") -> Iterator[str]:
    from crawler.workflows.corrections import JUDGED

    marks = rejudging.marks
    if not marks.wanted:
        return
    wanted = {url for url, is_wanted in marks.wanted.items() if is_wanted}
    yield f"Marks in all: {len(wanted):,} wanted, {len(marks.wanted) - len(wanted):,} unwanted."
    judged = [
        fetch for fetch, _ in store.journal() if fetch.url in wanted and fetch.outcome in JUDGED
    ]
    barred = sorted(
        {fetch.url for fetch in judged} - {fetch.url for fetch in judged if fetch.found}
    )
    for urls, what in [
        (marks.reversed, "Marks that reverse an earlier one"),
        (marks.outdated, "Warning: marks left out, since the job has a later one to the contrary"),
        (marks.unknown, "Warning: marks left out, since the job lacks the page"),
        (
            barred,
            "Warning: wanted pages that stay out, as old or noindex pages or for your pipelines",
        ),
    ]:
        if urls:
            yield f"{what}: {_some(urls)}"
    if not rejudging.model.filter_decides:
        yield "This job has no topic filter, so a mark settles only its own page."


def _note_on_teacher(rejudging: "Rejudging") -> str:
    note = f"The language model has checked {len(rejudging.taught.labels):,} pages of this job."
    if rejudging.unchecked:
        note += (
            f" {rejudging.unchecked:,} results are unchecked after {rejudging.taught.calls:,} "
            "calls: FOCUS_LLM_CALLS counts those of all runs."
        )
    return note


def _some(urls: Sequence[str]) -> str:
    return urls[0] + (f" and {len(urls) - 1:,} more" if urls[1:] else "")
