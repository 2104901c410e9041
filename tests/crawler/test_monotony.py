"""Traps that make up relevant text, with the default policy and without a network."""

import random
from contextlib import closing

import pytest

from benchmarks.support.pages import page
from crawler.learning.replay import Replay
from crawler.options import Options
from crawler.storage.records import Flag, LinkRow
from crawler.workflows.jobs import policy_for
from models.model import Model
from models.page import segment
from models.page.urls import url_key
from models.topic import FilterOptions
from models.verdict import Judge

TRAPS = {
    "folder": "http://a.test/notes/{:x}",
    "hosts": "http://n{:x}.b.test/",
    "same folder": "http://a.test/article/x?id={}",
}


def word(chance):
    return "".join(chance.choices("aeioulmnrst", k=7))


def html_of(url, trap, stock):
    chance = random.Random(url)
    doors = [(trap.format(chance.getrandbits(40)), "birds") for _ in range(10)]
    if not url.removeprefix("http://a.test/article/").isdigit():
        words = " ".join(word(random.Random(chance.randrange(stock))) for _ in range(30))
        return page("birds", url, doors).replace("</p>", f" {words}</p>")
    number = int(url.rpartition("/")[2])
    words = " ".join(word(chance) for _ in range(30))
    links = [f"/article/{3 * number + n}" for n in (1, 2, 3)] + doors * (number == 0)
    return page("birds", url, links).replace("</p>", f" {words}</p>")


def articles_among(count, trap, stock=1, **settings):
    options = Options.of(DOWNLOAD_DELAY=0, **settings)
    model = Model.train(topic="birds", filter_options=FilterOptions())
    seed, urls = "http://a.test/article/0", []
    with closing(Replay(Judge(model), policy_for(model, options), options)) as crawl:
        crawl.frontier.add([LinkRow(url_key(seed), seed, flags=Flag.SEED.value)])
        for _ in range(count):
            row = crawl.frontier.dispatcher.lease()
            crawl.process(row, segment(html_of(row.url, trap, stock), row.url))
            urls.append(row.url)
    return sum(url.removeprefix("http://a.test/article/").isdigit() for url in urls)


@pytest.mark.parametrize("trap", TRAPS)
def test_real_pages_get_most_of_the_budget(trap):
    assert articles_among(120, TRAPS[trap]) >= 60


def test_a_trap_with_a_large_stock_of_words_is_left_once_that_is_spent():
    assert articles_among(250, TRAPS["folder"], stock=1_000) >= 70


def test_without_the_limit_the_trap_takes_it():
    assert articles_among(120, TRAPS["folder"], FOCUS_TRAP_LIMIT=0) < 30
