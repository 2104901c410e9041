"""Gives a job's model another topic or other object lines, also where it had none."""

from collections.abc import Iterable
from dataclasses import replace

from crawler.options import Options
from crawler.storage.base import Store, load_json, to_json
from crawler.utils.caller import name_of
from crawler.workflows.corrections import EARLIER_TOPICS, REJUDGED_OBJECTS
from crawler.workflows.jobs import is_half_rejudged
from crawler.workflows.train import object_lines
from models.errors import FocusError
from models.model import Model
from models.page import Page
from models.page.urls import host_of, site_of
from models.topic import TopicFilter
from models.verdict import Judge

_WORDING = ("FOCUS_TOPIC", "FOCUS_EXCLUDE")
_NOT_TAKEN = ("FOCUS_EXAMPLES", "FOCUS_COUNTEREXAMPLES", "FOCUS_MODEL")
_PENDING_OBJECTS = "pending_objects"


class Retargeting:
    """What one rejudge changes in what a job looks for. After a kill, it makes the same changes.

    Attributes:
        options: The job's, with the filter turned on if it has been given a topic.
        has_new_topic: Whether the topic or the exclusion has changed.
        has_new_filter: Whether the filter was trained from nothing, and so knows no marks.
        first_topic: The topic and the exclusion with which the job was begun.
        objects: The new object lines, if there are any.
    """

    def __init__(self, store: Store, model: Model, options: Options, given: Options) -> None:
        """Change `model` in memory. `options` are the job's, with those that are `given`."""
        for name in filter(given.is_given, _NOT_TAKEN):
            if given[name]:
                raise FocusError(
                    f"A rejudge learns from marks, a topic or object lines, and takes no {name}."
                )
        self.options, self._model = options, model
        self.has_new_topic = self.has_new_filter = False
        self._earlier_topics: list[list[str]] = load_json(store, EARLIER_TOPICS, [])
        is_unfinished = is_half_rejudged(store)
        old = [model.filter.topic, model.filter.exclude]
        self.first_topic = (self._earlier_topics or [old])[0]
        is_named = [given.is_given(name) for name in _WORDING]
        new = [
            options[name] if named or is_unfinished else words
            for name, named, words in zip(_WORDING, is_named, old, strict=True)
        ]
        is_off = options.filter is None or not model.filter_decides
        was_turned_on = is_unfinished and options.filter is not None and bool(new[0])
        if new != old or (is_off and any(new) and (any(is_named) or was_turned_on)):
            self._set_topic(new[0], new[1], given)
            self._earlier_topics += [old] * (old != new and old not in self._earlier_topics)
        self.objects = object_lines(given) if given.is_given("FOCUS_OBJECTS") else []
        self.objects = self.objects or load_json(store, _PENDING_OBJECTS, [])
        if self.objects:
            self._set_objects()

    def grow_rules(self, judge: Judge, pages: Iterable[Page]) -> None:
        """Let RAP learn from the stored pages, as it would have during the crawl."""
        detector = self._model.detector
        assert detector is not None
        for page in pages:
            verdict = judge.detect(page)
            if verdict.relevant and verdict.detection and judge.classify(page, verdict).relevant:
                lines = detector.harvest(page, verdict.detection)
                detector.augment(lines, site_of(host_of(page.url)))
        detector.derive_all()

    @property
    def settings(self) -> dict[str, str]:
        """The job's topic and exclusion from now on."""
        topic_filter = self._model.filter
        return dict(zip(_WORDING, (topic_filter.topic, topic_filter.exclude), strict=True))

    def entries(self, *, is_done: bool) -> dict[str, bytes]:
        """Return what the store keeps as the rejudge begins to write, or when it is done."""
        entries = {EARLIER_TOPICS: to_json(self._earlier_topics)}
        if self.objects:
            entries[REJUDGED_OBJECTS] = to_json(self.objects)
            entries[_PENDING_OBJECTS] = b"" if is_done else to_json(self.objects)
        return entries

    def _set_topic(self, topic: str, exclude: str, given: Options) -> None:
        model = self._model
        if self.options.filter is None:
            if given.is_given("FOCUS_FILTER"):
                raise FocusError(f"FOCUS_FILTER=off leaves no use for {name_of('FOCUS_TOPIC')}.")
            self.options = self.options.updated({"FOCUS_FILTER": "stack"}, "cmdline")
        # Without a topic, the filter of a job with objects was trained on those, to choose links.
        is_stand_in = model.detector and not (model.filter_decides or model.filter.topic)
        if (is_stand_in and topic) or not model.filter.has_input:
            filter_options = replace(model.filter.options, method="stack")
            model.filter = TopicFilter(filter_options).fit(topic=topic, exclude=exclude)
            self.has_new_filter = True
        else:
            model.filter.retarget(topic, exclude)
        model.filter_decides = self.has_new_topic = True

    def _set_objects(self) -> None:
        model = self._model
        trained = Model.train(
            objects=self.objects,
            filter_options=replace(model.filter.options, method="stack"),
            detector_options=self.options.detector,
        )
        model.detector = trained.detector
        if not (model.filter_decides or model.filter.topic):
            model.filter, self.has_new_filter = trained.filter, True
