import csv
import json
import random
import resource
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.support.commands import ROOT, crawl_words, read_json_lines, scrapy, start, wait_for
from benchmarks.support.pages import page, site
from benchmarks.support.web import Answer, redirect

EVERYTHING = {"FOCUS_FILTER": "off"}


class UnreliableWeb:
    """Serves `pages`, with a fault or a kill of the crawl at each of some random points."""

    def __init__(self, pages, seed):
        chance = random.Random(seed)
        portal = redirect("http://portal.test/terms")
        events = [Answer(status=502), Answer(status=403), Answer(status=407), portal]
        events += 4 * ["kill"]
        chance.shuffle(events)
        self.events = dict(zip(range(10, 180, 22), events, strict=True))
        self.process, self._pages, self._lock = None, pages, threading.Lock()
        self._served, self._fault, self._failed = set(), None, 0

    def __call__(self, url):
        with self._lock:
            if "portal.test" in url:
                return "<p>Accept the terms." if url.endswith("terms") else None
            if self._fault:
                self._failed += 1
                is_probe = url in self._served or url.endswith("/robots.txt")
                fault, self._fault = (
                    self._fault,
                    None if is_probe and self._failed > 8 else self._fault,
                )
                return fault
            if url in self._pages:
                self._served.add(url)
            if (event := self.events.pop(len(self._served), None)) == "kill":
                self.process.kill()
            else:
                self._fault, self._failed = event, 0
            return self._pages.get(url)


@pytest.mark.heavy
def test_outages_blocks_and_kills_end_with_the_pages_of_an_undisturbed_crawl(serve, tmp_path):
    hosts = [f"http://{name}.test" for name in "abcd"]
    pages = {url: html for host in hosts for url, html in site(60, host).items()}
    web = serve(fallback=UnreliableWeb(pages, seed=7))
    options = {"seeds": ",".join(hosts), "JOBDIR": tmp_path / "job", "FOCUS_BACKOFF": 0.1}
    words = [*crawl_words(**options, **EVERYTHING), "-O", tmp_path / "pages.jsonl"]
    codes, said = [], ""
    while 0 not in codes:
        with start(*words, proxy=web) as web.fallback.process:
            said += web.fallback.process.communicate(timeout=200)[1]
        codes.append(web.fallback.process.returncode)
        assert codes[-1] in (0, -signal.SIGKILL), said
    assert (len(codes), web.fallback.events) == (5, {})
    urls = [item["url"] for item in read_json_lines((tmp_path / "pages.jsonl").read_text())]
    assert sorted(url for url in urls if "portal" not in url) == sorted(pages)
    assert len(web.fetched) <= len(pages) + 80
    assert "is down or blocks the crawl" in said


@pytest.mark.heavy
def test_kills_while_a_job_is_made_or_opened_harm_nothing(serve, crawl, tmp_path):
    web, lock = serve(site(20)), tmp_path / "job" / "lock"
    job = {"seeds": web.url, "JOBDIR": lock.parent, **EVERYTHING}
    database = lock.with_name("job.sqlite")
    for made in (lock, database, database.with_name("job.sqlite-wal"), lock):
        lock.unlink(missing_ok=True)
        with start(*crawl_words(**job)) as process:
            wait_for(made.exists, process)
            process.kill()
    assert crawl(**job).paths == sorted(web.pages)


def test_neither_a_fault_of_this_machine_nor_damaged_records_cost_a_link(serve, crawl, tmp_path):
    web = serve(site(20))
    job = {"seeds": web.url, "JOBDIR": tmp_path / "job", "FOCUS_KEEP_ALL": True}
    faulty = {"ITEM_PIPELINES": '{"tests.support.faults.FullDisk": 100}'}
    assert crawl(code=1, env={"PYTHONPATH": str(ROOT)}, **job, **faulty).refused("No space left")
    with closing(sqlite3.connect(tmp_path / "job" / "job.sqlite")) as db, db:
        db.execute(
            "UPDATE parts SET value = substr(value, 1, 9) WHERE number = 2 AND name != 'item'"
        )
        db.execute("UPDATE links SET evidence = substr(evidence, 1, 9) WHERE status = 0")
        db.execute("UPDATE sketches SET sketch = x'00'")
        db.execute("PRAGMA user_version = 1")
    run = crawl(**job)
    assert run.paths == sorted(web.pages)
    assert "damaged" in run.err
    with closing(sqlite3.connect(tmp_path / "job" / "job.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (3,)


def test_a_page_on_which_a_pipeline_has_failed_is_fetched_by_the_next_run(serve, crawl, tmp_path):
    web = serve(site(4))
    job = {"seeds": web.url, "JOBDIR": tmp_path / "job", **EVERYTHING}
    assert len(crawl(ITEM_PIPELINES='{"tests.support.faults.LostDatabase": 100}', **job).items) == 3
    assert crawl(**job).paths == sorted(web.pages)


def test_a_seed_that_gives_only_a_challenge_is_an_error(serve, crawl):
    web = serve({"/": "<title>Just a moment...</title><p>Checking your browser."})
    assert crawl(code=1, seeds=web.url).refused("No seed could be fetched")


def test_a_larger_budget_continues_and_each_feed_holds_the_whole_job(serve, crawl, tmp_path):
    json_ld = '<script type="application/ld+json">{"@type": "Article"}</script>'
    web = serve({path: html + json_ld for path, html in site(30).items()})
    job = {"JOBDIR": tmp_path / "job", **EVERYTHING}
    assert len(crawl(seeds=web.url, FOCUS_BUDGET=10, feed="pages.jsonl", **job).items) == 10
    feeds = [word for kind in ("json", "csv", "xml") for word in ("-O", tmp_path / f"all.{kind}")]
    scrapy(*crawl_words(topic=None, FOCUS_BUDGET=25, **job), *feeds)
    assert len(web.fetched) == len(set(web.fetched)) == 25
    expected = sorted(web.url + path for path in web.fetched)
    with (tmp_path / "all.csv").open(newline="") as table:
        assert sorted(row["url"] for row in csv.DictReader(table)) == expected
    assert sorted(i["url"] for i in json.loads((tmp_path / "all.json").read_text())) == expected
    assert sorted(u.text for u in ElementTree.parse(tmp_path / "all.xml").iter("url")) == expected


def test_scope_and_seeds_may_change_and_a_failed_seed_is_tried_again(serve, crawl, tmp_path):
    pages = {
        "http://a.test/": page("birds", 0, ["http://b.test/"]),
        "http://b.test/": page("birds", 1),
    }
    pages |= {
        "http://c.test/": [Answer(status=403), page("birds", 2)],
        "http://d.test/": page("birds", 3),
    }
    web = serve(pages)
    job = {"proxy": web, "JOBDIR": tmp_path / "job", **EVERYTHING}
    assert (
        len(crawl(seeds="http://a.test,http://c.test", FOCUS_ALLOWED_DOMAINS="seeds", **job).items)
        == 1
    )
    assert len(crawl(seeds="http://d.test", **job).items) == 4
    assert Counter(web.fetched) == Counter([*pages, "http://c.test/"])


def test_a_busy_job_is_refused_and_an_interrupt_stops_it_cleanly(serve, crawl, tmp_path):
    web = serve(site(500))
    options = {"seeds": web.url, "JOBDIR": tmp_path / "job", "DOWNLOAD_DELAY": 0.1, **EVERYTHING}
    words = crawl_words(FOCUS_PROGRESS_INTERVAL=0.2, **options)
    with start(*words, "-O", tmp_path / "pages.jsonl") as first:
        wait_for(lambda: len(web.fetched) > 5, first)
        second = crawl(code=1, **options)
        first.send_signal(signal.SIGINT)
        said = first.communicate()[1]
    assert second.refused("in use by another process")
    assert first.returncode == 0
    assert "of 1,000 requests" in said
    assert "run the same command again" in said
    assert second.paths == sorted(web.fetched)


@pytest.mark.heavy
def test_another_topic_and_a_newer_or_damaged_job_are_refused_unharmed(serve, crawl, tmp_path):
    web = serve(site(5))
    job = {"seeds": web.url, "JOBDIR": tmp_path / "job", **EVERYTHING}
    results = crawl(**job).feed.read_bytes()
    database = tmp_path / "job" / "job.sqlite"

    def is_refused(words, **changes):
        before = database.read_bytes()
        run = crawl(code=1, **job | changes)
        return run.refused(words) and (database.read_bytes(), run.feed.read_bytes()) == (
            before,
            results,
        )

    assert is_refused("another topic", topic="cars")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert is_refused("upgrade")
    database.write_bytes(b"rubbish" + database.read_bytes()[7:])
    assert is_refused("damaged")
    assert len(web.fetched) == 5


def test_a_full_disk_stops_the_crawl_and_the_job_goes_on_later(serve, crawl, tmp_path):
    # 8 MB that cannot be compressed: more than the database and its log can hold together.
    noise = random.Random(0).randbytes
    web = serve({path: f"{html}<!--{noise(200_000).hex()}-->" for path, html in site(40).items()})
    job = {"seeds": web.url, "JOBDIR": tmp_path / "job", "FOCUS_KEEP_RESPONSES": True, **EVERYTHING}

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    run = scrapy(*crawl_words(**job), code=1, preexec_fn=limit_file_size)
    assert run.refused("disk is full")
    assert 0 < len(web.fetched) < 40
    assert crawl(**job).paths == sorted(web.pages)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_results_that_cannot_be_written_are_an_error(serve):
    web = serve(site(3))
    run = scrapy(*crawl_words(seeds=web.url, **EVERYTHING), "-O", "/dev/full:jsonl", code=1)
    assert run.refused("No space left")


def test_a_resumed_feed_repeats_earlier_results_byte_for_byte(serve, crawl, tmp_path):
    web = serve({path: f'{html}<p>Größe "鳥" \\ \u2028' for path, html in site(8).items()})
    job = {"JOBDIR": tmp_path / "job", **EVERYTHING}
    first = crawl(seeds=web.url, FOCUS_BUDGET=4, **job).feed.read_bytes()
    assert "鳥".encode() in first
    resumed = crawl(FOCUS_BUDGET=6, **job)
    assert resumed.feed.read_bytes().startswith(first)
    assert len(resumed.items) == 6
    titles = crawl(FOCUS_BUDGET=6, FEED_EXPORT_FIELDS="title", feed="titles.jsonl", **job).items
    assert titles == [{"title": item["title"]} for item in resumed.items]


def test_giving_up_in_an_outage_is_an_error_and_the_same_command_goes_on(serve, crawl, tmp_path):
    pages = site(20, fan=9)
    web = serve(fallback=lambda path: pages.get(path) if len(web.fetched) < 6 else None)
    job = {"seeds": web.url, "JOBDIR": tmp_path / "job", "FOCUS_BACKOFF": 0.0002, **EVERYTHING}
    assert crawl(code=1, **job).refused("gave up waiting")
    assert json.loads((tmp_path / "job" / "status.json").read_text())["state"] == "outage"
    web.pages = pages
    assert crawl(**job).paths == sorted(pages)


def test_without_a_feed_or_a_folder_the_crawl_keeps_a_job_and_names_it(serve, tmp_path):
    words, env = crawl_words(seeds=serve(site(3)).url, **EVERYTHING), {"PYTHONPATH": str(ROOT)}
    env["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    said = scrapy(*words, cwd=tmp_path, env=env).err
    (job,) = (tmp_path / "jobs").iterdir()
    assert f"The job is kept in jobs/{job.name}" in said
    assert len(scrapy("export", job, "-").items) == 3
