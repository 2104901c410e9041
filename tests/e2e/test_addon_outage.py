"""Another project's spider, under the add-on, when its site blocks it for a while."""

from benchmarks.support.commands import scrapy
from benchmarks.support.pages import page
from benchmarks.support.web import Answer

SPIDER = """
import scrapy

class Guest(scrapy.Spider):
    name = "guest"
    custom_settings = {"ADDONS": {"crawler.addon.FocusAddon": 0}, "FOCUS_FILTER": "off"}

    async def start(self):
        yield scrapy.Request(self.url, headers={"X-Key": "k"}, cb_kwargs={"kind": "front"})

    def parse(self, response, kind):
        yield {"url": response.url}
        yield from response.follow_all(css="a", headers={"X-Key": "k"}, cb_kwargs={"kind": "inner"})
"""


def test_a_block_is_waited_out_with_the_spider_s_own_headers(serve, tmp_path):
    paths = [f"/birds/{n}" for n in range(12)]

    def answer(path):
        is_blocked = 3 < len(web.fetched) <= 10
        if is_blocked or "X-Key" not in web.hits[-1].headers:
            return Answer(status=403)
        return page("birds", path, paths * (path == "/"))

    web = serve({"/robots.txt": ""}, answer)
    (tmp_path / "guest.py").write_text(SPIDER)
    words = ["-a", f"url={web.url}/", "-s", "DOWNLOAD_DELAY=0", "-s", "FOCUS_BACKOFF=0.05"]
    run = scrapy("runspider", "guest.py", *words, "-o", "-:jsonl", cwd=tmp_path)
    assert "is down or blocks the crawl" in run.err and "Traceback" not in run.err
    assert run.paths == sorted(["/", *paths])


def test_a_failure_is_the_exit_status_of_scrapy_s_own_command(serve, tmp_path):
    web = serve({"/": Answer(status=403)})
    (tmp_path / "guest.py").write_text(SPIDER)
    words = ["runspider", tmp_path / "guest.py", "-a", f"url={web.url}/", "-s", "DOWNLOAD_DELAY=0"]
    run = scrapy(*words, cwd=tmp_path, code=1)
    assert "ERROR: No seed could be fetched" in run.err and "Traceback" not in run.err
