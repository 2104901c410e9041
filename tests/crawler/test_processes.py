import asyncio
import os
import signal
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scrapy.http import Headers

from crawler.options import Options
from crawler.parsing.processes import PageProcesses
from crawler.parsing.responses import ResponseParser
from crawler.storage.records import Flag, LinkRow, Outcome
from crawler.utils.child import Child, ChildDiedError
from crawler.utils.pool import ChildPool
from examples import sample_web
from models.model import Model
from models.page.shingles import fingerprint_of
from models.topic import FilterOptions
from models.verdict import Judge

PARSER = ResponseParser.from_options(Options.of())
TAKES_ALL = Judge(Model.train())
HTML = Headers({"Content-Type": "text/html; charset=utf-8"})
ECHO = """
import os, time
from crawler.utils.child import serve

def answer(word):
    print("noise")
    if word == "die":
        os.abort()
    if word == "hang":
        time.sleep(600)
    return os.getpid() if word == "pid" else word

serve(lambda setup: answer if setup else 1 / 0, bool, str)
"""


def parse(processes, url, body, headers=HTML, flags=0):
    return asyncio.run(processes.parse(LinkRow(1, url, flags=flags), headers, body.encode()))


def started(judge=TAKES_ALL):
    processes = PageProcesses(PARSER, judge, 1)
    while parse(processes, "http://a.test/", "<p>Ready?") is None:
        asyncio.run(asyncio.sleep(0.05))
    return closing(processes)


@pytest.fixture
def echo(tmp_path, monkeypatch):
    (tmp_path / "echo_child.py").write_text(ECHO)
    monkeypatch.syspath_prepend(tmp_path)
    return "echo_child"


def test_another_process_gives_the_same_results_and_verdicts():
    judge = Judge(Model.train(topic="soup, but no cake", filter_options=FilterOptions()))
    pages = [(f"http://a.test{path}", html) for path, html in sample_web.pages().items()][:90]
    with started(judge) as processes:
        for url, html in pages:
            own = PARSER.parse(LinkRow(1, url), HTML, html.encode())
            result = parse(processes, url, html)
            assert (result.page, list(result.links)) == (own.page, own.links)
            assert result.stored_page == own.page.to_bytes()
            assert all(map(np.array_equal, result.fingerprint, fingerprint_of(own.page.text)))
            assert result.topic.score == pytest.approx(judge(own.page).score, abs=1e-5)


def test_sitemaps_refreshes_and_directives_cross_over_and_errors_are_left_to_the_crawl():
    sitemap = "<sitemapindex><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>"
    bodies = [
        sitemap,
        '<meta http-equiv="refresh" content="0; url=/b">',
        '<meta name="robots" content="noindex"><a href="/a.zip">a</a><a href="/b">b</a>',
    ]
    with started() as processes:
        results = [
            parse(processes, "http://a.test/", body, flags=Flag.SEED.value) for body in bodies
        ]
        assert (
            parse(processes, "http://a.test/", "x", Headers({"Content-Type": "image/png"})) is None
        )
    assert [r.outcome for r in results] == [Outcome.LISTING, Outcome.REDIRECT, Outcome.PAGE]
    for result, body in zip(results, bodies, strict=True):
        own = PARSER.parse(LinkRow(1, "http://a.test/", flags=Flag.SEED.value), HTML, body.encode())
        plain = replace(result, fingerprint=None, stored_page=None, fetched_at=own.fetched_at)
        assert replace(plain, links=list(plain.links)) == replace(own, links=list(own.links))


def test_a_small_crawl_starts_no_process(monkeypatch):
    monkeypatch.delattr("crawler.parsing.processes.ChildPool")
    processes = PageProcesses(PARSER, TAKES_ALL, None)
    assert not any(parse(processes, "http://a.test/", "<p>Hello") for _ in range(1_000))


def test_a_killed_child_costs_nothing_and_a_deadly_request_only_itself(echo):
    with closing(ChildPool(echo, True, 1)) as pool:
        os.kill(pool.submit("pid", int).result(), signal.SIGKILL)
        assert pool.submit("a", str).result() == "a"
        with pytest.raises(ChildDiedError):
            pool.submit("die", str).result()
        assert pool.submit("\ud800", str).result() is None
        assert pool.submit("b", str).result() == "b"


def test_a_child_that_hangs_is_killed_and_one_that_cannot_start_says_why(echo):
    with closing(Child(echo, True)) as child:
        child.start()
        with pytest.raises(ChildDiedError):
            child.call("hang", str, 0.1)
    with pytest.raises(OSError, match="division by zero"):
        Child(echo, False).start()
