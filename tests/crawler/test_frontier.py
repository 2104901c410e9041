"""The frontier with a real store, policy and model, driven without Scrapy."""

import json

import pytest

from benchmarks.support.pages import site
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Hosts, Politeness
from crawler.frontier.result import Result
from crawler.frontier.scope import Scope
from crawler.learning.learner import Learner
from crawler.options import Options
from crawler.storage.records import Flag, LinkRow, Outcome, Part
from crawler.storage.sqlite import SqliteStore
from crawler.workflows.jobs import stored_model
from models.model import Model
from models.page import segment
from models.page.readers import looks_like_page
from models.page.urls import url_key
from models.storage import pack
from models.topic import FilterOptions
from models.value import PolicyOptions, make_policy
from models.verdict import Verdict

SEED = "http://a.test/"
PAGES = site(400, "http://a.test", fan=20)
LINES = [f"{n} cups {food}" for n in (1, 2, 3) for food in ("flour", "salt", "rice", "milk")]


class Crawl:
    def __init__(self, folder=None, method="td", **settings):
        self.store = SqliteStore(folder)
        model = Model.train(topic="birds", objects=LINES, filter_options=FilterOptions())
        self.store.save_if_new({"model": model.to_bytes()})
        self.model = stored_model(self.store)
        self.policy = make_policy(PolicyOptions(method), self.model.filter)
        options = Options.of(DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS=1, **settings)
        hosts = Hosts(Politeness.of(options))
        self.frontier = Frontier(self.store, self.policy, options, Scope(), hosts)
        self.learner = Learner(self.store, self.policy, self.model, self.frontier.queue)
        self.learner.restore()
        self.frontier.open()
        self.frontier.add([LinkRow(url_key(SEED), SEED, flags=Flag.SEED.value)])

    def run(self):
        fetched = []
        while row := self.frontier.dispatcher.lease():
            page = segment(PAGES[row.url], row.url)
            score = float("cars" not in row.url)
            parts = {
                Part.RAP_LINES: json.dumps([f"{len(fetched)} tbsp honey"]).encode(),
                Part.PAGE: page.to_bytes(),
            }
            result = Result(Outcome.PAGE, page=page, links=page.links, parts=parts)
            result.settle(Verdict(bool(score), score))
            self.frontier.end(row, result)
            self.learner.step()
            fetched.append(row.url)
        return fetched


@pytest.mark.parametrize("method", ["td", "breadth"])
def test_links_that_do_not_fit_in_memory_are_still_fetched_once(method):
    assert sorted(Crawl(method=method, FOCUS_FRONTIER_SIZE=25).run()) == sorted(PAGES)


def test_breadth_first_goes_level_by_level():
    assert Crawl(method="breadth").run() == list(PAGES)


def test_without_a_last_checkpoint_the_network_and_rules_come_back(tmp_path):
    killed = Crawl(tmp_path, FOCUS_BUDGET=280)
    untrained = pack(killed.policy.weights())
    killed.run()
    killed.store.close()
    resumed = Crawl(tmp_path)
    assert pack(resumed.policy.weights()) == pack(killed.policy.weights()) != untrained
    assert resumed.model.detector.rules == killed.model.detector.rules
    assert any(rule.added_by_rap for rule in resumed.model.detector.rules)


@pytest.mark.parametrize(
    ("denied", "url", "admitted"),
    [
        ("a.test", "http://www.a.test/", False),
        ("a.test", "http://not-a.test/?from=a.test", True),
        ("*.php", "http://a.test/x.php?id=1", False),
        ("calendar", "http://a.test/calendar/1", False),
        ("login.php", "http://a.test/login.php", False),
        ("/Spécial:*", "http://a.test/Sp%C3%A9cial:x", False),
        ("/tag/", "http://a.test/blog/tag/x", False),
        ("http://a.test/*/print", "http://a.test/x/print", False),
        (r"re:/\d{4}/", "http://a.test/2024/", False),
        (r"re:/\d{4}/", "http://a.test/24/", True),
    ],
)
def test_the_deny_list(denied, url, admitted):
    assert Scope(denied=[denied]).admits(url) == admitted


def test_a_file_name_in_a_query_or_a_wiki_title_is_still_a_page():
    assert looks_like_page("http://a.test/view?file=a.pdf")
    assert looks_like_page("http://a.test/wiki/Node.js")
    assert not looks_like_page("http://a.test/a.zip?download")
