import os

import hypothesis
import pytest
from scrapy.cmdline import execute

from benchmarks.data import DATA
from benchmarks.support.commands import ROOT, crawl_words, scrapy
from benchmarks.support.web import Web
from models.topic import FilterOptions
from models.topic.languages import fetch_model

# Tests run side by side, so thread pools would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "heavy: needs Scrapyd, Redis or Chromium, or many commands")
    if not hasattr(config, "workerinput"):  # once, and before any test sets a proxy
        for is_english in (True, False):
            fetch_model(FilterOptions(), is_english)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests whose fixtures start Redis or Chromium."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        uses_redis = hasattr(item.module, "RedisServer") and (
            {"server", "team"} & set(item.fixturenames) or "redis" in parameters.values()
        )
        if uses_redis or "browser" in item.fixturenames:
            item.add_marker("heavy")


@pytest.fixture
def in_process(capfd, monkeypatch):
    """Run a command that fetches nothing, without a new interpreter, and return its output."""
    monkeypatch.chdir(ROOT)

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            execute(["scrapy", *map(str, words)])
        out, err = capfd.readouterr()
        assert not stop.value.code, err
        return out

    return run


@pytest.fixture(scope="session")
def data():
    """The folder of evaluation data."""
    if not (DATA / "webs").is_dir():
        pytest.skip("the evaluation data is absent (see docs/benchmarks.md)")
    return DATA


@pytest.fixture
def serve():
    """Starts a `Web`, and stops it after the test."""
    webs = []

    def start(*args, **kwargs):
        webs.append(Web(*args, **kwargs))
        return webs[-1]

    yield start
    for web in webs:
        web.close()


@pytest.fixture
def crawl(tmp_path):
    """Runs `scrapy crawl focused` about birds, without delay, into a feed."""

    def run(code=0, proxy=None, env=None, feed="pages.jsonl", **options):
        result = scrapy(
            *crawl_words(**options), "-O", tmp_path / feed, code=code, proxy=proxy, env=env
        )
        result.feed = tmp_path / feed
        return result

    return run
