"""`focused train`: learn a topic once, to crawl and judge with it many times."""

import argparse
from contextlib import closing
from typing import TYPE_CHECKING

from crawler.command import FocusCommand, tell
from crawler.utils.caller import flag, given, program
from crawler.utils.log import printable
from models.errors import FocusError

if TYPE_CHECKING:
    from models.model import Model

_PAGES = "an HTML file, a folder, JSON Lines, CSV or URLs"


class Command(FocusCommand):
    example = 'birds-model --topic "birds of prey" --examples saved-pages/'

    def syntax(self) -> str:
        return "MODEL_DIR [--topic TEXT] [--examples X] [--counterexamples X] [--objects FILE]"

    def short_desc(self) -> str:
        return "Train a model from a topic, example pages or example lines"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--topic", metavar="TEXT", help="a few words or a sentence")
        add("--exclude", metavar="TEXT", help="what is not wanted, in words")
        add("--examples", metavar="X", action="append", help=f"wanted pages: {_PAGES}")
        add("--counterexamples", metavar="X", action="append", help="unwanted pages, likewise")
        add("--objects", metavar="FILE", action="append", help="example lines of the object")
        add(
            "--grid-search", action="store_true", help="tune the paper's models by cross-validation"
        )
        add("--from-job", metavar="JOB", help="also train the crawl policy on this job's pages")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        for name in ("topic", "exclude", "examples", "counterexamples", "objects", "grid_search"):
            if value := getattr(opts, name):
                self.settings.set(f"FOCUS_{name.upper()}", value, "cmdline")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.workflows.corrections import TeacherLabels, teacher_for
        from crawler.workflows.jobs import open_job, stored_model
        from crawler.workflows.train import Inputs, judge_for
        from crawler.workflows.train_policy import train_policy

        inputs = Inputs.read(self.options)
        if opts.from_job:
            with closing(open_job(opts.from_job, self.options)) as store:
                model = (
                    inputs.train(self.options, tell)
                    if inputs
                    else stored_model(store, self.options)
                )
                tell(f"Training the policy {self.options.policy.method} on the job's pages")
                weights = train_policy(store, model, self.options, is_same_topic=not inputs)
                model.policies[self.options.policy.method] = weights
        elif inputs:
            model = inputs.train(self.options, tell)
        else:
            raise FocusError(f"Say what to look for: add {flag('topic')}, examples or objects.")
        judge_for(model, self.options).prepare()
        if self.options["FOCUS_LLM_URL"] and model.filter_decides:
            teacher_for(self.options, model.filter, TeacherLabels(None, model.filter)).imagine()
        model.save(args[0])
        _describe(model)
        print(f"Saved the model in {args[0]}. Crawl with it by {given('FOCUS_MODEL', args[0])}.")


def _describe(model: "Model") -> None:
    if model.detector:
        print(
            f"The detector has {len(model.detector.rules):,} rules; `{program()} rules` lists them."
        )
    if not model.filter_decides:
        return
    print(printable(model.filter.describe()))
    if validation := model.filter.validation:
        print(
            f"Cross-validated precision {validation.precision:.2f}, recall {validation.recall:.2f}."
        )
    else:
        print("Precision and recall need several examples and several counterexamples.")
    options = model.filter.options
    if options.method != "stack" and not options.tagger:
        print("The meta-features use spelling-based tags; FOCUS_TAGGER names a spaCy model.")
