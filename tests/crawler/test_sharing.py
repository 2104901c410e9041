"""What one worker's frontier and learner make of another's work."""

import json
from contextlib import ExitStack, closing

import numpy as np
import pytest

from benchmarks.support.commands import ROOT, scrapy
from benchmarks.support.pages import page
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Hosts, Politeness
from crawler.frontier.result import Result
from crawler.frontier.scope import Scope
from crawler.learning.learner import Learner
from crawler.options import Options
from crawler.storage.records import LinkRow, Outcome, Part, Status
from models.model import Model
from models.page import segment
from models.page.urls import url_key
from models.value.baselines import BreadthFirst
from tests.support.redis import RedisServer

FOODS = ["rice", "oats", "barley", "lentils", "raisins", "cocoa", "yogurt", "semolina", "millet"]


class Counting(BreadthFirst):
    """Its memory is the number of transitions, and its weights the number of trainings."""

    transitions = trainings = 0

    def observe(self, transition):
        self.transitions += 1

    def train(self):
        self.trainings += 1
        return True

    def weights(self):
        return {"trainings": self.trainings}

    def load_weights(self, weights):
        self.trainings = weights["trainings"]

    def memory(self):
        return {"transitions": self.transitions}

    def load_memory(self, memory):
        self.transitions = memory["transitions"]

    def values(self, link_features):
        return np.ones(len(link_features), np.float32)


class Worker:
    def __init__(self, store, model, options):
        self.store, self.model, self.policy = store, model, Counting()
        self.hosts = Hosts(Politeness.of(options), clock=lambda: 100.0)
        self.frontier = Frontier(store, self.policy, options, Scope([], []), self.hosts)
        self.learner = Learner(store, self.policy, model, self.frontier.queue)
        self.learner.leads = store.heartbeat()
        self.learner.restore()
        self.frontier.open()

    def lease(self, *urls):
        self.frontier.add([LinkRow(url_key(url), url) for url in urls])
        return self.frontier.dispatcher.lease()

    def fetch(self, url, links=(), lines=()):
        parsed = segment(page("birds", url, links), url)
        parts = {Part.RAP_LINES: json.dumps(list(lines)).encode()}
        result = Result(Outcome.PAGE, page=parsed, links=parsed.links, parts=parts)
        assert self.frontier.end(self.lease(url), result)
        self.learner.step()


@pytest.fixture(scope="module")
def model():
    lines = (ROOT / "examples" / "ingredients.txt").read_text().splitlines()
    return Model.train(objects=lines).to_bytes()


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def join(server, model):
    from crawler.extras.redis.store import RedisStore

    with ExitStack() as stack:

        def join(**settings):
            store = RedisStore(server.url, "job", create=True, worker_timeout=600)
            stack.enter_context(closing(store))
            return Worker(store, Model.from_bytes(model), Options.of(DOWNLOAD_DELAY=0, **settings))

        yield join


def test_all_observe_the_transitions_and_followers_take_the_leader_s_weights(join):
    leader, follower = join(), join()
    for number in range(12):
        follower.fetch(f"http://a.test/{number}")
        leader.learner.step()
    states = [(w.policy.transitions, w.policy.trainings) for w in (leader, follower, join())]
    assert states == [(12, 12), (12, 10), (12, 10)]


def test_a_follower_s_lines_become_rules_for_all(join, server):
    leader, follower = join(), join()
    for number in range(1, 120):
        lines = [f"Handful of {food}, {number} if small" for food in FOODS] if number < 20 else []
        follower.fetch(f"http://site{number}.test/", lines=lines)
        leader.learner.step()
    added = [rule.pattern for rule in follower.model.detector.rules if rule.added_by_rap]
    assert any("hand" in pattern for pattern in added)
    assert follower.model.detector.rules == leader.model.detector.rules

    leader.store.close()
    follower.learner.finish()  # it leads now, and so leaves the checkpoint
    listing = scrapy("rules", "job", "-s", f"FOCUS_REDIS_URL={server.url}").out
    assert any("RAP" in line and "hand" in line for line in listing.splitlines())


def test_links_that_one_worker_finds_or_fetches_reach_the_other_s_queue(join):
    one, other = join(), join()
    one.fetch("http://a.test/", ["/1", "/2"])
    other.learner.step()
    assert len(other.frontier.queue.priority_queue) == 2
    one.fetch("http://a.test/1")
    other.learner.step()
    assert len(other.frontier.queue.priority_queue) == 1


@pytest.mark.parametrize(("stall", "stalled"), [(600, []), (0, ["a.test"])])
def test_a_host_that_another_worker_holds_is_waited_for_until_it_stalls(join, stall, stalled):
    assert join().lease("http://a.test/1", "http://a.test/2")
    other = join(FOCUS_STALL=stall)
    assert other.lease() is None
    assert other.hosts.closed() == (["a.test"], stalled)


def test_a_host_that_has_responded_one_worker_has_room_for_another(join):
    one, other = (join(CONCURRENT_REQUESTS_PER_DOMAIN=3) for _ in range(2))
    one.hosts.responded("a.test")
    assert one.lease(*(f"http://a.test/{number}" for number in range(5)))
    assert [bool(other.lease()) for _ in range(3)] == [True, True, False]


def test_refused_links_get_another_look_in_a_new_run_and_not_when_a_worker_joins(join):
    first = join()
    first.frontier.end(first.lease("http://a.test/"), Result(Outcome.REFUSED), Status.REFUSED)
    second = join()
    assert second.lease() is None
    first.store.close()
    second.store.close()
    assert join().lease().url == "http://a.test/"
