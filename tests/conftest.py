import os

import hypothesis
import pytest

from benchmarks.data import DATA
from tests.support.commands import crawl_words, scrapy
from tests.support.web import Web

# Tests run side by side, so thread pools would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200)
hypothesis.settings.load_profile("seeded")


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
