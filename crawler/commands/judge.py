"""`focused judge`: the verdict on pages that the user already has."""

import argparse
import sys

from crawler.command import FocusCommand


class Command(FocusCommand):
    example = "jobs/birds saved-pages/ --explain"
    argument_counts = range(2, sys.maxsize)

    def syntax(self) -> str:
        return "MODEL_OR_JOB X... [--explain]"

    def short_desc(self) -> str:
        return "Print a JSON line with the verdict on each page: files, folders or URLs"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--explain", action="store_true", help="say which words, votes and rules decided"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.inputs.documents import read_documents
        from crawler.inputs.fetch import fetched
        from crawler.workflows.judge import DocumentJudge, judge_all
        from crawler.workflows.train import load_judge

        options = self.options
        judge = load_judge(args[0], options)
        judge_document = DocumentJudge(judge, options["DOWNLOAD_MAXSIZE"], opts.explain)
        documents = fetched(lambda: read_documents(args[1:], options), options.settings)
        for line in judge_all(judge_document, documents):
            print(line)
