"""Crawled jobs that several tests read. Each is crawled once, and handed out as a copy."""

import shutil
import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path

from scrapy.exceptions import DropItem
from scrapy.settings import Settings

from benchmarks.support.commands import ROOT, crawl_words, scrapy
from benchmarks.support.pages import page, text
from benchmarks.support.web import Answer, Web, redirect
from crawler.inputs.marks import Mark
from crawler.options import Options
from crawler.spiders.focused import FocusedSpider
from crawler.workflows.jobs import open_job
from examples import sample_web

HOME = "http://a.test"
FORMULA = '=HYPERLINK("http://a.test/") birds'
MARKUP = "</script><img src=x onerror=document.title='run'> Vögel 鸟 birds"
ODD_PATH = "/odd?q='&x=1,2"
RESULTS = [
    *(f"{HOME}{path}" for path in ("/", "/birds/1", "/birds/2", "/deep", "/formula", "/target")),
    f"{HOME}/odd?q=%27&x=1,2",
    *(f"http://big.test/{name}" for name in ("", 0, 1)),
]


class ExtractingSpider(FocusedSpider):
    name = "extracting"

    def extract(self, response, item):
        fields = {"size": len(response.body)}
        return fields | ({"late": {"in": ["one row"]}} if response.url.endswith("/deep") else {})


class Redacting:
    def process_item(self, item):
        if item["url"].endswith("/3"):
            raise DropItem("not for the corpus")
        return item | {"text": "redacted"}


def reward_cars(item):
    return float("Cars" in item["title"])


def _titled(title, name):
    title = title.replace("<", "&lt;")
    return f"<title>{title}</title><p>{title}</p><p>{text('birds', name)}</p>"


def _mixed_pages():
    pages = {
        "/birds/1": page("birds", 1, ["/deep", "/copy"]),
        "/birds/2": Answer(page("birds", 2), headers={"X-Place": "Köln", "Set-Cookie": "a=b"}),
        "/cars/1": page("cars", 1),
        "/cars/2": page("cars", 2),
        "/formula": _titled(FORMULA, "formula"),
        ODD_PATH.replace("'", "%27"): _titled(MARKUP, "markup"),
        "/noindex": page("birds", "secret", head='<meta name="robots" content="noindex">'),
        "/old": page(
            "birds", "old", head='<meta property="article:published_time" content="2001-01-01">'
        ),
        "/moved": redirect("/target"),
        "/picture": Answer(b"GIF89a", content_type="image/gif"),
    }
    links = [*pages, "/gone", "http://big.test/"]
    pages |= {"/": page("birds", "home", links), "/copy": page("birds", 1, ["/deep", "/copy"])}
    pages |= {"/deep": page("birds", "deep"), "/target": page("birds", "target")}
    return {f"{HOME}{path}": answer for path, answer in pages.items()} | {
        "http://big.test/": page("birds", "big", [f"/{n}" for n in range(30)]),
        **{f"http://big.test/{n}": page("birds" if n < 2 else "money", f"b{n}") for n in range(30)},
        "http://closed.test/robots.txt": "User-agent: *\nDisallow: /",
    }


@cache
def _folder():
    return tempfile.TemporaryDirectory()


@cache
def _crawled(name):
    job = Path(_folder().name, name)
    if name == "mixed":
        pages = _mixed_pages()
        words = crawl_words(
            "extracting",
            seeds=f"{HOME}/ http://closed.test/ http://dead.test/",
            SPIDER_MODULES=__name__,
            FOCUS_POLICY="breadth",
            FOCUS_PAGE_TYPES="article,other,forum,product,listing",
            FOCUS_SITE_MAX=20,
            FOCUS_PUBLISHED_AFTER="2020-01-01",
            FOCUS_KEEP_RESPONSES=True,
            CONCURRENT_REQUESTS=1,
        )
    else:
        pages = {f"{HOME}{path}": html for path, html in sample_web.pages().items()}
        objects = ROOT / "examples" / "ingredients.txt"
        words = crawl_words(seeds=HOME, topic="cooking recipes", objects=objects, FOCUS_BUDGET=40)
    with closing(Web(pages)) as web:
        scrapy(*words, "-s", f"JOBDIR={job}", "-O", job / "feed.jsonl", proxy=web)
    return job


def mixed_job(folder):
    """About birds, with one of everything that can happen to a link. Its feed is feed.jsonl."""
    return shutil.copytree(_crawled("mixed"), folder / "mixed")


def recipe_job(folder):
    """With objects, and stopped by its budget."""
    return shutil.copytree(_crawled("recipes"), folder / "recipes")


def options(**given):
    return Options(Settings(given, "cmdline"))


def marks_of(wanted):
    return {url: Mark(is_wanted, time.time()) for url, is_wanted in wanted.items()}


def opened(job, *, writable=False):
    return closing(open_job(str(job), options(), writable=writable))
