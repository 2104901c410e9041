import asyncio
import os
import signal
import threading
from contextlib import closing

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
from models.topic import FilterOptions
from models.verdict import Judge, Verdict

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


@pytest.fixture
def echo(tmp_path, monkeypatch):
    (tmp_path / "echo_child.py").write_text(ECHO)
    monkeypatch.syspath_prepend(tmp_path)
    return "echo_child"


def test_parser_processes_give_the_crawl_s_own_results():
    judge = Judge(Model.train(topic="soup, but no cake", filter_options=FilterOptions()))
    sitemap = "<sitemapindex><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>"
    bodies = [
        *list(sample_web.pages().values())[:60],
        sitemap,
        '<meta http-equiv="refresh" content="0; url=/b">',
        '<meta name="robots" content="noindex"><a href="/a.zip">a</a><a href="/b">b</a>',
    ]
    row = LinkRow(1, "http://a.test/", flags=Flag.SEED.value)

    async def parse_all(processes):
        while not await processes.parse(row, HTML, b"<p>Ready?"):
            await asyncio.sleep(0.01)  # until the process has started
        return [await processes.parse(row, HTML, body.encode()) for body in bodies]

    with closing(PageProcesses(PARSER, judge, 1)) as processes:
        results = asyncio.run(parse_all(processes))
    for result, body in zip(results, bodies, strict=True):
        own = PARSER.parse(row, HTML, body.encode())
        for name in ("outcome", "detail", "page", "sitemaps", "noindex"):
            assert getattr(result, name) == getattr(own, name)
        assert list(result.links) == list(own.links)
        if own.outcome is Outcome.PAGE:
            assert judge.classify(own.page, Verdict(), result.topic).score == pytest.approx(
                judge(own.page).score, abs=1e-5
            )


def test_a_small_crawl_starts_no_process():
    async def parse_all(processes):
        row = LinkRow(1, "http://a.test/")
        return [await processes.parse(row, HTML, b"<p>Hello") for _ in range(1_000)]

    before = set(threading.enumerate())  # each process has a thread that waits for it
    assert not any(asyncio.run(parse_all(PageProcesses(PARSER, TAKES_ALL, None))))
    assert set(threading.enumerate()) <= before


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
