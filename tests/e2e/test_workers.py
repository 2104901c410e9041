"""Several `scrapy crawl` processes on one job."""

import signal
import threading
from collections import Counter
from contextlib import closing

import pytest

from benchmarks.support.commands import crawl_words, read_json_lines, scrapy, start
from benchmarks.support.pages import site
from tests.support.redis import RedisServer, wait_until

HOSTS = [f"http://{name}.test" for name in "abcd"]


class Team:
    """Starts workers on one job, each with a feed of its own."""

    def __init__(self, server, folder):
        self.server = server
        self.workers = []
        self._folder = folder

    def join(self, web, **options):
        shared = {"FOCUS_REDIS_URL": self.server.url, "FOCUS_JOB": "birds"}
        feed = self._folder / f"{len(self.workers)}.jsonl"
        self.workers.append(start(*crawl_words(**shared | options), "-O", feed, proxy=web))
        return self.workers[-1]

    def wait_for(self, condition):
        def is_met():
            for worker in self.workers:
                assert worker.poll() in (None, 0, -signal.SIGKILL), worker.stderr.read()
            return condition()

        wait_until(is_met)

    def alive(self):
        return self.server.client.zcard("focus:{birds}:workers")

    def run(self, command, *words):
        return scrapy(command, "birds", *words, "-s", f"FOCUS_REDIS_URL={self.server.url}")

    def fed(self):
        """For each worker, the URLs in its feed."""
        feeds = sorted(self._folder.glob("?.jsonl"))
        return [[item["url"] for item in read_json_lines(feed.read_text())] for feed in feeds]

    def found(self):
        from crawler.extras.redis.store import RedisStore

        store = RedisStore(self.server.url, "birds", create=False, worker_timeout=1)
        with closing(store):
            return sorted(fetch.url for fetch, _ in store.journal() if fetch.found)


@pytest.fixture
def team(tmp_path):
    with RedisServer(tmp_path) as server:
        team = Team(server, tmp_path)
        yield team
        for worker in team.workers:
            worker.kill()
            worker.communicate()


def ended(worker, code=0):
    _, said = worker.communicate(timeout=120)
    assert worker.returncode == code, said
    assert "Traceback" not in said
    return said


def sites(size):
    return {url: html for host in HOSTS for url, html in site(size, host).items()}


def held_back(pages, gate, targets):
    """A fallback that answers these targets only once the gate is open."""

    def answer(target):
        if target in targets:
            gate.wait(120)
        return pages.get(target)

    return answer


def test_workers_that_start_together_share_budget_delays_and_results(serve, team, tmp_path):
    gate, pages = threading.Event(), sites(60)
    pages["http://a.test/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    web = serve(fallback=held_back(pages, gate, [f"{host}/" for host in HOSTS]))
    options = {"seeds": ",".join(HOSTS), "FOCUS_BUDGET": 100, "DOWNLOAD_DELAY": 0.05}
    workers = [
        team.join(web, CONCURRENT_REQUESTS=2, LOG_LEVEL="INFO" if n else None, **options)
        for n in range(3)
    ]
    team.wait_for(lambda: team.alive() == 3 and len(web.fetched) == 4)
    gate.set()
    for said in map(ended, workers):
        assert "the budget is used" in said
        assert team.server.password not in said
    assert len(web.fetched) == len(set(web.fetched)) == 100
    assert len(web.hits) == 100 + len(HOSTS)  # each robots.txt once
    assert min(web.gaps("http://a.test")) >= 0.2
    assert all(min(web.gaps(host)) >= 0.05 for host in HOSTS)
    assert team.alive() == 0

    birds = team.found()
    assert len(birds) > 30
    assert sorted(url for feed in team.fed() for url in feed) == birds
    assert sum(map(bool, team.fed())) > 1
    team.run("export", tmp_path / "all.jsonl")
    assert sorted(i["url"] for i in read_json_lines((tmp_path / "all.jsonl").read_text())) == birds
    team.run("report", "-o", tmp_path / "report.html")
    assert "a.test" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stalled"])
def test_a_lost_worker_s_pages_are_taken_over_and_exported_once(serve, team, blow):
    gate, pages = threading.Event(), sites(15)
    held = [f"{host}/birds/4" for host in HOSTS]
    web = serve(fallback=held_back(pages, gate, held))
    options = {"FOCUS_FILTER": "off", "FOCUS_PATIENCE": 0}
    own = {"FOCUS_DENY": "/cars/13"} if blow == signal.SIGKILL else {}  # it must not outlive it
    first = team.join(web, seeds=",".join(HOSTS), **own, FOCUS_WORKER_TIMEOUT=4, **options)
    team.wait_for(lambda: set(held) <= set(web.fetched))
    first.send_signal(blow)
    gate.set()
    assert "no links are left" in ended(team.join(web, topic=None, **options))
    if blow == signal.SIGSTOP:
        first.send_signal(signal.SIGCONT)
        ended(first)
    assert Counter(web.fetched) == Counter([*pages, *held])
    assert team.found() == sorted(url for feed in team.fed() for url in feed) == sorted(pages)


def test_a_worker_adopts_the_settings_that_it_leaves_out_and_may_not_differ(serve, team):
    gate, pages = threading.Event(), sites(10)
    web = serve(fallback=held_back(pages, gate, [f"{host}/" for host in HOSTS]))
    first = team.join(web, seeds=",".join(HOSTS), FOCUS_DENY="/cars/3", FOCUS_FILTER="off")
    team.wait_for(lambda: len(web.fetched) == 4)
    differing, silent = team.join(web, FOCUS_DENY="/birds/"), team.join(web)
    assert "run with FOCUS_DENY=/cars/3: give" in ended(differing, code=1)
    assert "FOCUS_DENY=/cars/3" in silent.stderr.readline()
    gate.set()
    ended(first), ended(silent)
    assert team.found() == sorted(url for url in pages if "/cars/3" not in url)


def test_workers_wait_for_redis_and_one_may_leave_meanwhile(serve, team):
    gate, pages = threading.Event(), sites(15)
    web = serve(fallback=held_back(pages, gate, [f"{host}/" for host in HOSTS]))
    options = {"seeds": ",".join(HOSTS), "FOCUS_FILTER": "off", "CONCURRENT_REQUESTS": 2}
    staying, leaving = team.join(web, **options), team.join(web, FOCUS_WORKER_TIMEOUT=5, **options)
    team.wait_for(lambda: len(web.fetched) == 4)
    team.server.kill()
    gate.set()
    for worker in (staying, leaving):
        assert "Looking for" in worker.stderr.readline()
        assert "Waiting for it" in worker.stderr.readline()
    leaving.send_signal(signal.SIGINT)
    assert "Stopped while waiting for Redis" in ended(leaving, code=1)
    team.server.start()
    said = ended(staying)
    assert "is back" in said
    assert "Waiting" not in said
    assert team.found() == sorted(pages)
    assert len(web.fetched) == len(pages) + 2
