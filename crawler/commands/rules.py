"""`focused rules`: what the object detector looks for."""

import argparse

from crawler.command import FocusCommand
from crawler.utils.log import printable
from models.errors import FocusError


class Command(FocusCommand):
    example = "jobs/recipes"

    def syntax(self) -> str:
        return "MODEL_OR_JOB"

    def short_desc(self) -> str:
        return "List the object detector's rules, with those that RAP added"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.workflows.train import load_model

        name = args[0]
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
