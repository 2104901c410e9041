"""`focused report`: a job at a glance, as one HTML file."""

import argparse
from contextlib import closing
from pathlib import Path

from crawler.command import FocusCommand

FILE_NAME = "report.html"


class Command(FocusCommand):
    example = "jobs/birds"

    def syntax(self) -> str:
        return "JOB [-o FILE]"

    def short_desc(self) -> str:
        return "Write a job's report as one HTML file, also while it runs"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "--output", metavar="FILE", help=f"where to write it (default: JOB/{FILE_NAME})"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.output.report import write_report
        from crawler.workflows.jobs import open_job

        with closing(open_job(args[0], self.options)) as store:
            default = Path(FILE_NAME) if store.shared else Path(args[0], FILE_NAME)
            path = Path(opts.output or default).expanduser()
            write_report(store, path, args[0], self.options)
        print(path)
