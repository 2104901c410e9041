"""`import focused`, against loopback servers."""

import asyncio
import json

import pytest

import focused
from benchmarks.support.pages import page, site
from tests.support.redis import wait_until

QUICK = {"DOWNLOAD_DELAY": 0}


def test_a_job_is_crawled_twice_and_then_exported_and_reported(serve, tmp_path):
    web, job = serve(site(6, topics=["birds"])), tmp_path / "job"
    items = focused.crawl([web.url], "birds", budget=2, job=job, settings=QUICK)
    assert items.finish_reason is None
    first = list(items)
    assert (items.spent, items.found, items.finish_reason) == (2, 2, "budget")

    async def go_on():
        return [item async for item in focused.crawl(budget=50, job=job, settings=QUICK)]

    urls = [item["url"] for item in first + asyncio.run(go_on())]
    assert (len(first), len(set(urls))) == (2, 6)
    assert [row["url"] for row in focused.export(job)] == urls
    assert "<html" in focused.report(job).read_text()


def test_leaving_the_loop_stops_the_crawl(serve, tmp_path):
    def endless(path):
        return page("birds", path, [f"{path.rstrip('/')}/{n}" for n in range(3)])

    web = serve(fallback=endless)
    items = focused.crawl(web.url, "birds", budget=0, job=tmp_path, settings=QUICK)
    for item in items:
        assert item["relevant"]
        break
    assert json.loads((tmp_path / "status.json").read_text())["state"] == "shutdown"
    assert items.finish_reason == "shutdown"
    with pytest.raises(focused.FocusError, match="Call the function again"):
        list(items)


def test_the_next_call_yields_what_a_loop_has_left(serve, tmp_path):
    web, job = serve(site(6, topics=["birds"])), tmp_path / "my 100% job"

    async def in_two_loops():
        async for first in focused.crawl(web.url, "birds", job=job, settings=QUICK):  # noqa: B007
            wait_until(lambda: len(web.fetched) > 4)
            break
        return [first] + [item async for item in focused.crawl(job=job, settings=QUICK)]

    urls = [item["url"] for item in asyncio.run(in_two_loops())]
    assert sorted(urls) == sorted(web.url + path for path in web.pages)
    assert not list(job.glob("unread.*"))


def test_dictionaries_serve_as_examples_and_as_pages(tmp_path):
    examples = [{"html": page("birds", n)} for n in range(5)]
    model = focused.train(tmp_path, examples=examples)
    pages = [{"html": page(topic, "new")} for topic in ("cars", "birds")]
    assert [item["relevant"] for item in focused.judge(model, pages)] == [False, True]


def test_errors_are_those_of_the_command_line():
    with pytest.raises(focused.FocusError, match=r"^There is no argument topc; did you mean topic"):
        next(focused.crawl("http://127.0.0.1:1/", topc="birds"))
    with pytest.raises(focused.FocusError, match="module of its own"):
        next(focused.crawl(settings={"FOCUS_REWARD": lambda item: 1}))
