"""`scrapy rules`: what the object detector looks for."""

import argparse
from contextlib import closing
from pathlib import Path

from crawler.command import FocusCommand
from crawler.utils.log import printable
from models.errors import FocusError


class Command(FocusCommand):
    def syntax(self) -> str:
        return "MODEL_OR_JOB"

    def short_desc(self) -> str:
        return "List the object detector's rules, with those that RAP added"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.storage.sqlite_file import FILE_NAME
        from crawler.workflows.jobs import open_job, stored_model
        from crawler.workflows.train import load_model

        name = args[0]
        if Path(name, FILE_NAME).is_file() or (
            self.options["FOCUS_REDIS_URL"] and not Path(name).exists()
        ):
            with closing(open_job(name, self.options)) as store:
                model = stored_model(store, self.options)
        else:
            model = load_model(name, self.options)
        if model.detector is None:
            raise FocusError(f"{name} has no rules: it was trained without object lines.")
        rules = model.detector.rules
        width = max([len("rule"), *(len(rule.pattern) for rule in rules)])
        print(f"support  from      {'rule':{width}}  example")
        for rule in rules:
            source = "RAP" if rule.added_by_rap else "examples"
            print(
                printable(
                    f"{rule.support:7}  {source:8}  {rule.pattern:{width}}  {rule.example[:80]}"
                )
            )
