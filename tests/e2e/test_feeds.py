"""Feeds of a job that is resumed."""

import csv
import json
import os
import resource
import sqlite3
import threading
from contextlib import closing

import pytest

from benchmarks.support.commands import crawl_words, read_json_lines, scrapy, start
from benchmarks.support.pages import page, site
from tests.support.redis import wait_until

ADDON_SPIDER = """
import scrapy

class Title(scrapy.Item):
    title = scrapy.Field(serializer=str.upper)

class Titles(scrapy.Spider):
    name = "titles"
    custom_settings = {"ADDONS": {"crawler.addon.FocusAddon": 0}, "FOCUS_FILTER": "off"}

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield Title(title=response.css("title::text").get())
        yield {"url": response.url, f"field {len(response.url)}": 1}
        yield from response.follow_all(css="a")
"""


def rows_of(path):
    if path.suffix != ".csv":
        return read_json_lines(path.read_text())
    with path.open(newline="") as table:
        return list(csv.DictReader(table, strict=True))


def held_after(web, count):
    """Make a web keep its answers back after `count` pages, until the event is set."""
    pages, web.pages, released = web.pages, {}, threading.Event()
    web.fallback = lambda path: (len(web.fetched) <= count or released.wait(60)) and pages.get(path)
    return released


def test_resumed_feeds_survive_appending_and_damage(serve, tmp_path):
    web = serve({"/": page("birds", "home", [f"/{n}" for n in range(9)])})
    web.pages |= {f"/{n}": page("birds", n) for n in range(9)}
    feeds = {name: {"overwrite": True} for name in ("all.jsonl", "all.json")}
    feeds |= {name: {"overwrite": False} for name in ("more.csv", "more.jsonl")}

    def crawl(budget, code=0):
        paths = json.dumps({str(tmp_path / name): options for name, options in feeds.items()})
        job = {"JOBDIR": tmp_path / "job", "FOCUS_BUDGET": budget, "FEEDS": paths}
        return scrapy(*crawl_words(seeds=web.url, **job), code=code)

    def change_job(statement):
        with closing(sqlite3.connect(tmp_path / "job" / "job.sqlite")) as job, job:
            job.execute(statement)

    crawl(4)
    change_job("UPDATE parts SET value = x'0102' WHERE name = 'item' AND number = 1")
    run = crawl(8)
    assert f"Skipped {web.url}/: " in run.err
    urls = sorted(web.url + path for path in web.fetched)
    whole = {name: (tmp_path / name).read_text() for name in ("all.jsonl", "all.json")}
    assert sorted(item["url"] for item in read_json_lines(whole["all.jsonl"])) == urls
    assert json.loads(whole["all.json"]) == read_json_lines(whole["all.jsonl"])[1:]
    with (tmp_path / "more.csv").open(newline="") as table:
        assert sorted(row["url"] for row in csv.DictReader(table)) == urls

    # SQLite cannot return this item at all, which stops the rewriting.
    os.utime(tmp_path / "all.jsonl", (0, 0))
    text = "CAST(x'ff' AS TEXT)"
    change_job(f"UPDATE parts SET value = {text} WHERE name = 'item' AND number = 3")
    assert crawl(10, code=1).refused("cannot be used")
    assert {name: (tmp_path / name).read_text() for name in whole} == whole
    assert {path.name for path in tmp_path.iterdir()} == {*feeds, "job"}


@pytest.mark.parametrize("name", ["all.jsonl", pytest.param("all.csv", marks=pytest.mark.heavy)])
def test_a_full_disk_tears_no_appended_row_and_loses_none(serve, tmp_path, name):
    web, feed = serve(site(8, topics=["birds"])), tmp_path / name
    released = held_after(web, 1)
    # Larger than the job's files, so that only the feed meets the limit.
    line = f"old,{'x' * 9999}" if name == "all.csv" else json.dumps({"url": "old", "x": "x" * 9999})
    feed.write_text("url,text\n" * (name == "all.csv") + "\n".join([line] * 800))
    words = [*crawl_words(seeds=web.url, JOBDIR=tmp_path / "job"), "-o", feed]
    with start(*words) as crawl:
        wait_until(lambda: len(web.fetched) > 1 and web.url in feed.read_text())
        resource.prlimit(crawl.pid, resource.RLIMIT_FSIZE, (feed.stat().st_size + 700,) * 2)
        released.set()
        assert "The results cannot be written" in crawl.communicate()[1]
    assert (crawl.returncode, len(rows_of(feed))) == (1, 801)
    scrapy(*words)
    urls = [row["url"] for row in rows_of(feed)]
    assert sorted(urls) == sorted(["old"] * 800 + [web.url + path for path in set(web.fetched)])


def test_after_a_kill_appended_feeds_get_what_they_missed(serve, tmp_path):
    web, feeds = serve(site(8, topics=["birds"])), [tmp_path / "a.jsonl", tmp_path / "a.csv"]
    released = held_after(web, 4)
    words = [*crawl_words(seeds=web.url, JOBDIR=tmp_path / "job"), "-o", feeds[0], "-o", feeds[1]]
    with start(*words) as crawl:
        wait_until(lambda: len(web.fetched) > 4 and len(rows_of(feeds[1])) == 4)
        crawl.kill()
    released.set()
    for feed in feeds:  # as if the kill had come in the middle of the third row
        feed.write_bytes(feed.read_bytes()[: feed.stat().st_size * 5 // 8])
    scrapy(*words)
    for feed in feeds:
        urls = sorted(row["url"] for row in rows_of(feed))
        assert urls == sorted(web.url + path for path in set(web.fetched))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", "[]", "invalid JSON"),
        pytest.param("job.sqlite-wal", "", "where a job is kept", marks=pytest.mark.heavy),
        pytest.param("a.xml", "<items/>", "invalid XML", marks=pytest.mark.heavy),
        pytest.param("a.csv", "url;title\n", "has other columns", marks=pytest.mark.heavy),
    ],
)
def test_appending_that_would_spoil_a_file_is_refused_at_once(
    serve, tmp_path, name, content, words
):
    web, feed = serve(site(2)), tmp_path / name
    feed.write_text(content)
    target = feed if content else f"{feed}:jsonl"
    run = scrapy(*crawl_words(seeds=web.url, JOBDIR=tmp_path / "job"), "-o", target, code=1)
    assert run.refused(words)
    assert (web.hits, feed.read_text()) == ([], content)


def test_an_addon_spiders_items_outlast_a_resume_with_all_their_fields(serve, tmp_path):
    web = serve(site(6))
    (tmp_path / "titles.py").write_text(ADDON_SPIDER)
    feeds = {
        name: {"overwrite": name != "more.csv"} for name in ("all.json", "all.csv", "more.csv")
    }
    feeds["titles.jsonl"] = {"overwrite": True, "item_classes": ["titles.Title"]}
    paths = json.dumps({str(tmp_path / name): options for name, options in feeds.items()})
    for budget in (2, 6):
        given = {"JOBDIR": tmp_path / "job", "FOCUS_BUDGET": budget, "FEEDS": paths}
        words = crawl_words(topic=None, url=f"{web.url}/", **given)[2:]
        scrapy("runspider", tmp_path / "titles.py", *words)
    items = json.loads((tmp_path / "all.json").read_text())
    assert len(items) == 2 * len(web.fetched) == 12
    titles = [item for item in items if "title" in item]
    assert rows_of(tmp_path / "titles.jsonl") == titles
    assert all(item["title"].isupper() for item in titles)
    for name in ("all.csv", "more.csv"):
        rows = [{k: v for k, v in row.items() if v} for row in rows_of(tmp_path / name)]
        assert rows == [{k: str(v) for k, v in item.items()} for item in items]


@pytest.mark.parametrize(
    "name", ["pages.jsonl", pytest.param("pages.csv", marks=pytest.mark.heavy)]
)
def test_a_whole_feed_is_continued_and_any_other_written_again(
    serve, crawl, in_process, tmp_path, name
):
    web, job, feed = serve(site(12, topics=["birds"])), tmp_path / "job", tmp_path / name

    def go_on(budget):
        """Return whether the file is the same one, and how often it has each fetched page."""
        with feed.open("a") as before:
            crawl(seeds=web.url, JOBDIR=job, FOCUS_BUDGET=budget, feed=name)
            is_same = os.path.samestat(os.fstat(before.fileno()), feed.stat())
        with feed.open(newline="") as file:
            rows = list(csv.DictReader(file) if "csv" in name else map(json.loads, file))
        return is_same, [sum(r["url"] == web.url + path for r in rows) for path in web.fetched]

    go_on(2)
    assert go_on(4) == (True, [1] * 4)
    (tmp_path / "marks.csv").write_text(f"{web.url}/,unwanted")
    in_process("rejudge", job, tmp_path / "marks.csv")
    assert go_on(6) == (False, [0] + [1] * 5)
    feed.write_bytes(feed.read_bytes()[:-100])
    assert go_on(8) == (False, [0] + [1] * 7)
