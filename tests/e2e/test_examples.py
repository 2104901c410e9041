import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.support.commands import ROOT, environment, read_json_lines, scrapy
from benchmarks.support.pages import page
from benchmarks.support.web import Answer, redirect
from examples import sample_web

WITH_EXAMPLES = {"PYTHONPATH": str(ROOT)}


@pytest.fixture
def town(serve):
    return serve(sample_web.pages())


def python(*words):
    command = [sys.executable, "-m", *map(str, words)]
    done = subprocess.run(command, cwd=ROOT, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.heavy
def test_the_demo_finds_the_recipes_and_rap_adds_rules(tmp_path):
    assert "made up" in python("examples.demo", tmp_path)
    items = read_json_lines((tmp_path / "recipes.jsonl").read_text())
    assert len(items) >= 25
    assert all(item["url"].endswith("-recipe") and item["votes"] for item in items)
    assert sum(len(item["objects"]) == 7 for item in items) >= 25
    assert "RAP" in scrapy("rules", tmp_path / "job").out
    assert (tmp_path / "job" / "report.html").is_file()


def test_the_add_on_focuses_a_spider_outside_the_project(town, tmp_path):
    spider = ROOT / "examples" / "addon_spider.py"
    words = ["-a", f"url={town.url}/", "-s", "DOWNLOAD_DELAY=0", "-O", "titles.jsonl"]
    scrapy("runspider", spider, *words, cwd=tmp_path)
    items = read_json_lines((tmp_path / "titles.jsonl").read_text())
    assert len(town.fetched) == 50
    assert all(item.keys() == {"headline"} for item in items)
    assert sum("recipe" in item["headline"] for item in items) >= 25 > len(items) - 10


def test_a_subclass_adds_its_own_fields(town, tmp_path):
    words = ["-a", f"seeds={town.url}", "-s", "DOWNLOAD_DELAY=0", "-s", "FOCUS_TARGET=3"]
    scrapy("runspider", "examples/own_fields.py", *words, "-O", tmp_path / "out.jsonl")
    items = read_json_lines((tmp_path / "out.jsonl").read_text())
    assert [item["ingredient_count"] for item in items] == [7, 7, 7]
    assert all(item["method"] in item["text"] for item in items)


def test_a_function_gives_the_reward(town, crawl, tmp_path):
    reward = "examples.own_reward.prefer_soup"
    options = {"topic": "recipes", "FOCUS_BUDGET": 40, "JOBDIR": tmp_path / "job"}
    run = crawl(seeds=f"{town.url}/kitchen/", env=WITH_EXAMPLES, FOCUS_REWARD=reward, **options)
    with closing(sqlite3.connect(tmp_path / "job" / "job.sqlite")) as database:
        rewarded = {url for (url,) in database.execute("SELECT url FROM links WHERE reward >= 0.5")}
    assert rewarded == {item["url"] for item in run.items if "soup" in item["url"]} != set()


def test_the_models_work_as_plain_classes():
    said = python("examples.plain_python")
    assert said.splitlines() == ["On topic: [True, False]", "Has ingredients: [True, False]"]


OWN_REQUESTS = """
import scrapy
from crawler.spiders.focused import FocusedSpider

class Own(FocusedSpider):
    name = "own"
    topic = "birds"
    label: str

    def parse(self, response):
        if response.url.endswith("/"):
            login = {"Authorization": "secret"}
            yield scrapy.Request("http://a.test/api", self.api, headers=login, cb_kwargs={"n": 1})
            yield scrapy.Request("http://a.test/post", self.api, "POST", cb_kwargs={"n": {2}})
            yield scrapy.Request("http://a.test/gone", errback=self.gone)

    def api(self, response, n):
        yield {"label": self.label, "n": repr(n), "answer": response.json()}

    def gone(self, failure):
        yield {"gone": failure.value.response.status}
"""


def test_a_subclass_may_make_requests_of_its_own(serve, tmp_path):
    answer = Answer("7", content_type="application/json")
    pages = {"http://a.test/": page("birds", 0), "http://a.test/api": redirect("http://b.test/api")}
    web = serve(pages | {"http://b.test/api": answer, "http://a.test/post": answer})
    (tmp_path / "own.py").write_text(OWN_REQUESTS)
    words = [
        "-a",
        "seeds=http://a.test",
        "-a",
        "label=x",
        "-s",
        "DOWNLOAD_DELAY=0",
        "-o",
        "-:jsonl",
    ]
    items = scrapy("runspider", tmp_path / "own.py", *words, proxy=web).items
    own = [{"label": "x", "n": n, "answer": 7} for n in ("1", "{2}")] + [{"gone": 404}]
    assert len(items) == 4
    assert all(item in items for item in own)
    assert [hit.target for hit in web.hits if "Authorization" in hit.headers] == [
        "http://a.test/api"
    ]
