"""The pace of the browser's requests."""

import asyncio

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler

from crawler.extras.rendering.downloads import Downloads
from crawler.frontier.failures import RefusedError
from crawler.frontier.hosts import Hosts, Politeness
from crawler.options import Options


def test_a_script_whose_host_asks_for_a_day_s_delay_is_not_waited_for():
    hosts, request = Hosts(Politeness.of(Options.of())), Request("http://cdn.test/app.js")
    hosts.set_crawl_delay("cdn.test", "http://cdn.test", 86_400)
    hosts.pause("cdn.test", 86_400)
    downloads = Downloads(Crawler(Spider), hosts, timeout=15)
    assert (downloads.delay(request.url), downloads.delay("http://a.test/")) == (0, 1)
    with pytest.raises(RefusedError):
        asyncio.run(asyncio.wait_for(downloads.download(request, is_script=True), 60))
