"""Sets up a job's model and seeds before its first request: new, resumed, or since another."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from scrapy import Spider

from crawler.frontier.scope import Scope
from crawler.inputs.lines import read_entries
from crawler.inputs.urls import SeedUrl, read_urls
from crawler.options import SCOPE_SETTINGS, Options
from crawler.spiders.focused import FocusedSpider
from crawler.storage.base import Store, load_json
from crawler.storage.records import LinkRow
from crawler.utils.caller import command, flag, given
from crawler.utils.log import say
from crawler.workflows.corrections import (
    EARLIER_TOPICS,
    REJUDGED_OBJECTS,
    TeacherLabels,
    teacher_for,
)
from crawler.workflows.jobs import (
    STALE_RANKING,
    is_since_job,
    open_job,
    stored_model,
    stored_settings,
)
from crawler.workflows.recrawl import warm_start
from crawler.workflows.rerank import rerank
from crawler.workflows.seeds import Searches, Seeds
from crawler.workflows.train import Inputs, judge_for, load_model
from models.errors import FocusError
from models.model import Model

_NOTHING = Inputs("", [], [], []).digest()  # the origin of a job that takes every page


class JobSetup:
    """Reads and checks the user's files when it is made, before the job is touched."""

    def __init__(self, options: Options, spider: Spider) -> None:
        self._options, self._spider = options, spider
        self._lists = [read_entries(options[name]) for name in SCOPE_SETTINGS]
        self.searches = Searches([], [], set())
        self.found: list[LinkRow] = []
        """The links from the job's first searches, if this run made them."""
        self._inputs = Inputs.read(options)
        if self._inputs and options["FOCUS_MODEL"]:
            raise FocusError(
                "Give either a model, or a topic, examples or objects to train one on."
            )
        self._given = load_model(name, options) if (name := options["FOCUS_MODEL"]) else None
        self.has_own_start = type(spider).start is not FocusedSpider.start
        start_urls = [] if self.has_own_start else spider.start_urls
        self._seeds: list[SeedUrl] = read_urls([*options["FOCUS_SEEDS"], *start_urls])
        if self._inputs:
            self._seeds += self._inputs.seeds

    def under(self, options: Options) -> "JobSetup":
        """Return the setup for the settings that the job has turned out to need."""
        return JobSetup(options, self._spider)

    def initialize(self, store: Store) -> tuple[Model, Seeds, Scope]:
        """Return the job's model, seeds and scope. The store changes only if all is in order."""
        options = self._options
        with ExitStack() as stack:
            earlier = store if store.load("model") else None
            if earlier is None and options["FOCUS_SINCE"]:
                earlier = stack.enter_context(closing(open_job(options["FOCUS_SINCE"], options)))
            elif options["FOCUS_SINCE"] and not is_since_job(store):
                raise FocusError(
                    "The job follows no earlier one: give this crawl a job of its own."
                )
            seeds = Seeds(self._seeds, Seeds.stored(earlier) if earlier else [])
            # Without a search of its own, a `since` job goes on from the earlier one's hits.
            self.searches = Searches.load(
                earlier if earlier and not options["FOCUS_SEARCH"] else store
            )
            scope = self._scope(seeds)
            model = self._continued(earlier) if earlier else self._new()
            judge_for(model, options).prepare()
            self._introduce(model)
            if options["FOCUS_SEARCH"] and not self.searches.first_urls:
                scope = self._search(model, seeds)
            if earlier:
                self._take_over(earlier, store, model, seeds)
        if earlier is not store:
            if options["FOCUS_LLM_URL"] and model.filter_decides and options.filter:
                teacher_for(options, model.filter, TeacherLabels(store, model.filter)).imagine()
            seeds.save(store)
            if not store.save_if_new({"model": model.to_bytes()}):  # another worker was quicker
                model = self._continued(store)
        seeds.hosts |= self.searches.hosts
        return model, seeds, scope

    def _introduce(self, model: Model) -> None:
        """Say how the topic was read, and whether words alone will serve it poorly."""
        if model.filter_decides or not model.detector:
            say(model.filter.describe())
        has_help = model.detector or self._options["FOCUS_LLM_URL"]
        is_alone = model.filter_decides and self._options.filter and not has_help
        if is_alone and (kinds := model.filter.untaught_kinds):
            say(
                f"The topic names a kind of page ({', '.join(kinds)}), which words alone judge "
                f"less well. A few examples ({given('FOCUS_EXAMPLES', '...')}) will help, and so "
                "will some marks in the report."
            )

    def _take_over(self, earlier: Store, store: Store, model: Model, seeds: Seeds) -> None:
        """Go on from the links and the policy of `earlier`, which may be the job itself."""
        options, policy = self._options, stored_settings(earlier).get("FOCUS_POLICY")
        same_policy, budget = policy in (None, options.policy.method), options["FOCUS_BUDGET"]
        if earlier is not store:
            starts = seeds.urls + self.searches.first_urls
            warm_start(earlier, store, starts, budget, same_policy, options["FOCUS_SINCE_CHANGED"])
        elif not same_policy:
            raise FocusError(f"The job was begun with FOCUS_POLICY={policy}, and cannot change it.")
        if earlier.load(STALE_RANKING) and same_policy and not 0 < budget <= store.progress().spent:
            rerank(earlier, model, say, store)

    def _search(self, model: Model, seeds: Seeds) -> Scope:
        """Make the job's first searches, and return the scope that includes their sites."""
        finder = self._options.extra("search")(self._options, self.searches)
        hits = finder.first_links(model.filter)
        queries, scope = self.searches.queries, self._scope(seeds)
        self.found = [row for row in hits if scope.admits(row.url, 1)]
        if not (self.found or seeds.urls):
            within = " in scope" if hits else ""
            raise FocusError(f"The search found nothing{within} for {'; '.join(queries)}.")
        say(f"Searched for {'; '.join(queries)}: {len(self.found):,} links.")
        return scope

    def _scope(self, seeds: Seeds) -> Scope:
        options, starts = self._options, seeds.urls + self.searches.first_urls
        if not (self.has_own_start or starts or options["FOCUS_SEARCH"]):
            raise FocusError(
                f"The crawl needs a seed: add {given('FOCUS_SEEDS', 'URL')} or a file of URLs, "
                f"or {given('FOCUS_SEARCH', 'wikipedia')} to have some found."
            )
        domains, denied, allowed = self._lists
        limits = options["DEPTH_LIMIT"], options["URLLENGTH_LIMIT"]
        is_logged_in = seeds.has_login or options.has_credentials
        scope = Scope(
            domains, denied, starts, *limits, allowed, is_logged_in, options["FOCUS_SITE"]
        )
        if seeds.urls and not any(map(scope.admits, seeds.urls)):
            raise FocusError("FOCUS_ALLOWED_DOMAINS or FOCUS_DENY rules out every seed.")
        return scope

    def _new(self) -> Model:
        if self._given:
            if exclude := self._options["FOCUS_EXCLUDE"]:
                self._given.filter.retarget(exclude=exclude)
            return self._given
        if self._inputs:
            return self._inputs.train(self._options, say)
        if self._options.filter is None or self._options["FOCUS_SITE"]:
            if self._options["FOCUS_EXCLUDE"] and self._options.filter:
                raise FocusError("An exclusion needs a topic or examples beside it.")
            return Model.train()
        raise FocusError(
            f"Say what to look for: add {given('FOCUS_TOPIC', '...')}, examples, objects or a "
            f"model, or {given('FOCUS_SITE', True)} to take every page of the seeds' sites."
        )

    def _continued(self, store: Store) -> Model:
        model = stored_model(store, self._options)
        # After a rejudge with a new topic, a command with the old words goes on as well.
        wordings = [
            *load_json(store, EARLIER_TOPICS, []),
            (model.filter.topic, model.filter.exclude),
        ]
        topics, excludes = zip(*wordings, strict=True)
        rejudge = command("rejudge", "JOB", options=(flag("topic", "..."),))
        if (origins := self._origins(store, topics)) and (model.origin or _NOTHING) not in origins:
            raise FocusError(
                "The job was begun with another topic: leave out the topic, examples, objects and "
                f"model to go on with it, change it by `{rejudge}`, or start a new job."
            )
        if self._options["FOCUS_EXCLUDE"] not in ("", *excludes):
            rejudge = command("rejudge", "JOB", options=(flag("exclude", "..."),))
            raise FocusError(f"The job was begun with another exclude: `{rejudge}` changes it.")
        return model

    def _origins(self, store: Store, topics: Sequence[str]) -> set[str]:
        """Return the digests of all inputs from which rejudges may have led to the given ones."""
        if (inputs := self._inputs) is None:
            return {self._given.origin} - {""} if self._given else set()
        is_rejudged = inputs.objects == load_json(store, REJUDGED_OBJECTS, None)
        return {
            replace(inputs, topic=topic, objects=objects).digest()
            for topic in (topics if inputs.topic in topics else [inputs.topic])
            for objects in ([inputs.objects, []] if is_rejudged else [inputs.objects])
        }
