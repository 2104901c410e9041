"""`scrapy rejudge`: correct the model with the user's labels, and judge the stored pages again."""

import argparse
from contextlib import closing

from crawler.command import FocusCommand, tell
from models.errors import FocusError


class Command(FocusCommand):
    argument_counts = range(1, 3)

    def syntax(self) -> str:
        return "JOB [MARKS] [--save MODEL_DIR]"

    def short_desc(self) -> str:
        return "Learn from the report's marks, and judge a job's pages again without fetching"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--save", metavar="MODEL_DIR", help="also save the corrected model")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from threadpoolctl import threadpool_limits

        from crawler.inputs import files
        from crawler.inputs.marks import read_marks
        from crawler.runtime.jobs import open_job
        from crawler.workflows.rejudge import Rejudging

        marks = read_marks(files.require(args[1])) if args[1:] else {}
        threadpool_limits(1)  # the arrays are small
        with closing(open_job(args[0], self.options, writable=True)) as store:
            if not store.heartbeat():  # which also frees the links that a killed crawl had leased
                raise FocusError("Workers are crawling this job: stop them first.")
            rejudging = Rejudging(store, marks, self.options)
            if unknown_urls := rejudging.unknown_urls:
                tell(
                    f"Warning: the job lacks {len(unknown_urls):,} of the marked pages, "
                    f"such as {unknown_urls[0]}."
                )
            if opts.save:  # first, so that a folder that cannot be written leaves the job alone
                rejudging.model.save(opts.save)
            if rejudging.marks:
                right = sum(rejudging.marks.values())
                tell(f"Marks: {right:,} right, {len(rejudging.marks) - right:,} wrong.")
                if not rejudging.model.filter_decides:
                    tell("This job has no topic filter, so a mark settles only its own page.")
            tell("Judging the stored pages again")
            changes = rejudging.apply()
            print(
                f"Relevant now: {store.progress().found:,} of {changes.judged:,} pages "
                f"({changes.gained:,} gained, {changes.lost:,} lost)."
            )
        if opts.save:
            print(f"Saved the model in {opts.save}. Crawl with it by -a model={opts.save}.")
        print("Next: report or export the job, or run its crawl again with a larger FOCUS_BUDGET.")
