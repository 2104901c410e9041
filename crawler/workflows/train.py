"""Trains a model from the user's inputs."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from crawler.inputs import files
from crawler.inputs.documents import Document, read_documents
from crawler.inputs.fetch import fetched
from crawler.inputs.lines import read_lines
from crawler.inputs.urls import SeedUrl
from crawler.options import Options
from crawler.workflows.jobs import is_job, lasting_settings, open_job, stored_model
from models.errors import FocusError
from models.model import Model
from models.page import Page, PageError
from models.verdict import Judge

logger = logging.getLogger(__name__)


@dataclass
class Inputs:
    """What the user says to look for: read and checked, but not yet fetched or parsed."""

    topic: str
    examples: list[Document]
    counterexamples: list[Document]
    objects: list[str]

    @classmethod
    def read(cls, options: Options) -> "Inputs | None":
        """Read the inputs that the settings name. Return None if nothing describes a topic."""
        inputs = cls(
            options["FOCUS_TOPIC"],
            _documents(options["FOCUS_EXAMPLES"], options),
            _documents(options["FOCUS_COUNTEREXAMPLES"], options),
            object_lines(options),
        )
        if inputs.topic or inputs.examples or inputs.objects:
            return inputs
        if inputs.counterexamples:
            raise FocusError("Counterexamples are not enough: add a topic, examples or objects.")
        return None

    @property
    def seeds(self) -> list[SeedUrl]:
        """The examples that were given by URL."""
        return [document.to_fetch for document in self.examples if document.to_fetch]

    def digest(self) -> str:
        """Return a hash of the content alone, so files may be moved, reordered or saved anew."""
        pages = [
            sorted(
                " ".join(f"{d.to_fetch and d.url} {d.title} {d.html or d.body}".split())
                for d in documents
            )
            for documents in (self.examples, self.counterexamples)
        ]
        content = json.dumps([self.topic.split(), pages, self.objects])
        return hashlib.sha256(content.encode()).hexdigest()

    def train(self, options: Options, progress: Callable[[str], None] | None = None) -> Model:
        """Fetch and parse the pages, and return the trained model."""
        documents = self.examples + self.counterexamples
        if progress and documents:
            progress("Loading the given pages")
        documents = list(fetched(lambda: iter(documents), options.settings))
        model = Model.train(
            topic=self.topic,
            exclude=options["FOCUS_EXCLUDE"],
            examples=_pages(documents[: len(self.examples)], "examples"),
            counterexamples=_pages(documents[len(self.examples) :], "counterexamples"),
            objects=self.objects,
            filter_options=options.filter,
            detector_options=options.detector,
            progress=progress,
        )
        model.origin = self.digest()
        for warning in model.warnings:
            logger.warning(warning)
        return model


def object_lines(options: Options) -> list[str]:
    """Return the lines of the files that FOCUS_OBJECTS names."""
    return [line for name in options["FOCUS_OBJECTS"] for line in read_lines(files.require(name))]


def load_judge(name: str, options: Options) -> Judge:
    """Return the judge of a model or a job. A job brings its threshold, languages and so on."""
    if is_job(name, options):
        with closing(open_job(name, options)) as store:
            options = options.updated(lasting_settings(store), "project")
    return judge_for(load_model(name, options), options)


def load_model(name: str, options: Options) -> Model:
    """Return the model in a folder, which may be a packed one, or that of a job."""
    if is_job(name, options):
        with closing(open_job(name, options)) as store:
            return stored_model(store, options)
    return Model.load(files.find(name) or name, **options.sentence_models)


def judge_for(model: Model, options: Options) -> Judge:
    """Return the model's judge. Raise `FocusError` if a setting contradicts its training."""
    trained = {
        "FOCUS_FILTER": model.filter_decides and model.filter.options.method,
        "FOCUS_DETECTOR": model.detector and model.detector.options.method,
    }
    for name, method in trained.items():
        if method and options.is_given(name) and options[name] not in (method, "off"):
            raise FocusError(f"The model was trained with {name}={method}, not {options[name]}.")
    if model.detector and (
        options.is_given("FOCUS_MIN_OBJECTS") or options.detector.min_objects > 1
    ):
        model.detector.min_objects = options.detector.min_objects
    use_filter = options.filter is not None
    return Judge(
        model, options["FOCUS_THRESHOLD"], options.languages, use_filter, options.page_types
    )


def _documents(sources: list[str], options: Options) -> list[Document]:
    documents = list(read_documents(sources, options))
    for document in documents:
        if document.error:
            raise FocusError(f"{document.where}: {document.error}")
    if sources and not documents:
        raise FocusError(f"There are no pages in {', '.join(sources)}.")
    return documents


def _pages(documents: list[Document], kind: str) -> list[Page]:
    pages, problems = [], []
    for document in documents:
        try:
            pages.append(document.page())
        except PageError as error:
            problems.append(f"{document.where}: {error}")
    if problems and not pages:
        raise FocusError(f"None of the {kind} can be used. {problems[0]}")
    for problem in problems:
        logger.warning("One of the %s is left out. %s", kind, problem)
    return pages
