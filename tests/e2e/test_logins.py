"""A crawl with a login keeps its session, and its job keeps no secret."""

import json

import pytest

from benchmarks.support.commands import crawl_words, scrapy
from benchmarks.support.pages import page, text
from benchmarks.support.web import redirect
from crawler.inputs.urls import read_urls
from crawler.workflows.seeds import Seeds

SPIDER = """
import scrapy

class Member(scrapy.Spider):
    name = "member"
    custom_settings = {"ADDONS": {"crawler.addon.FocusAddon": 0}, "FOCUS_FILTER": "off"}

    def request(self, url, callback):
        return scrapy.Request(
            url,
            callback,
            headers={"Authorization": "Bearer s3cret-header", "X-Client": "s3cret0f9a7c41b2e8d"},
            cookies={"sid": "s3cret-cookie"},
            meta={"proxy": self.proxy.replace("//", "//ann:s3cret-proxy@")},
        )

    async def start(self):
        yield self.request("http://a.test/", self.parse)

    def parse(self, response):
        yield {"url": response.url, "by": "parse"}
        for n in range(3):
            yield self.request(f"{response.url}named/{n}", self.named)
            yield self.request(f"{response.url}lambda/{n}", lambda r: dict(url=r.url, by="lambda"))

    def named(self, response):
        yield {"url": response.url, "by": "named"}
"""


def test_a_resumed_spider_gets_its_logins_and_callbacks_but_not_from_the_job(serve, tmp_path):
    web = serve(fallback=lambda url: None if "robots" in url else page("birds", url))
    (tmp_path / "member.py").write_text(SPIDER)
    words = ["runspider", "member.py", "-a", f"proxy={web.url}", "-O", "items.jsonl"]
    words += ["-s", "JOBDIR=job", "-s", "DOWNLOAD_DELAY=0", "-s", "ROBOTSTXT_OBEY=False"]
    for budget in (2, 20):
        run = scrapy(*words, "-s", f"FOCUS_BUDGET={budget}", cwd=tmp_path, proxy=web)
        assert not any(b"s3cret" in file.read_bytes() for file in (tmp_path / "job").iterdir())
    run.feed = tmp_path / "items.jsonl"
    inner = [(f"http://a.test/{by}/{n}", by) for by in ("lambda", "named") for n in range(3)]
    assert sorted((i["url"], i["by"]) for i in run.items) == [("http://a.test/", "parse"), *inner]
    for hit in web.hits:
        assert hit.headers["Authorization"] == "Bearer s3cret-header"
        assert hit.headers["X-Client"] == "s3cret0f9a7c41b2e8d"
        assert "sid=s3cret-cookie" in hit.headers["Cookie"]
        assert "Proxy-Authorization" in hit.headers


def test_no_link_or_redirect_ends_the_session(serve, crawl):
    links = [("/leave?id=1", "Sign out"), "/account/logout", "/bye", "/birds"]
    front = page("birds", 0, links).replace("<p>", '<a href="/u/1" aria-label="Log out"></a><p>', 1)
    pages = {"http://a.test/": front, "http://a.test/bye": redirect("/logoff")}
    web = serve(pages, lambda url: page("birds", url))
    crawl(proxy=web, seeds="http://a.test/", DEFAULT_REQUEST_HEADERS='{"X-Api-Key": "7"}')
    assert sorted(web.fetched) == ["http://a.test/", "http://a.test/birds", "http://a.test/bye"]


def test_a_plain_link_to_an_https_site_gets_no_login(serve, crawl):
    web = serve({"http://b.test/": page("birds", 0, ["http://a.test/"])}, lambda url: "<p>Hi")
    crawl(
        proxy=web,  # which refuses the tunnel to https://a.test/
        seeds="https://a.test/ http://b.test/",
        FOCUS_SITE_HEADERS=json.dumps({host: {"X-Key": "1"} for host in ("a.test", "b.test")}),
        DEFAULT_REQUEST_HEADERS='{"Authorization": "2"}',
        FOCUS_BACKOFF=0.01,
    )
    sent = {(hit.target[7], *map(hit.headers.get, ["X-Key", "Authorization"])) for hit in web.hits}
    assert sent == {("a", None, None), ("b", "1", "2")}


@pytest.mark.parametrize(
    ("seed", "is_downgrade"),
    [("https://b.test", True), ("http://b.test", False), ("a.test", False)],
)
def test_plain_http_is_no_downgrade_where_a_seed_may_use_it(seed, is_downgrade):
    assert Seeds(read_urls([seed]), []).is_downgrade("http://a.test/") == is_downgrade


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.json"])
def test_notices_that_had_passed_for_results_leave_the_feed(serve, tmp_path, name):
    def answer(path):
        if 4 < len(web.fetched) < 13:
            return page(
                "birds", path, body=f"{text('birds', path, 60)} Ask the desk for a new pass"
            )
        return page("birds", path, [f"/{n}" for n in range(15)], text("birds", path, 200))

    web, feed = serve(fallback=answer), tmp_path / name
    settings = {"JOBDIR": tmp_path / "job", "FOCUS_BACKOFF": 0.01, "CONCURRENT_REQUESTS": 1}
    scrapy(*crawl_words(seeds=web.url, **settings), "-O", feed)
    assert "new pass" not in feed.read_text()
    assert feed.read_text().count('"url":') == 16
