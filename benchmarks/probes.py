"""What the speed benchmarks put inside a crawl: a stock spider, and a stopwatch."""

import asyncio
import json
import resource
import time
from collections import Counter, defaultdict
from functools import wraps
from pathlib import Path

from scrapy import signals
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

_BEAT = 0.01
LAP = 10_000  # pages


class Stock(CrawlSpider):
    """Follows links and does nothing else."""

    name = "stock"

    def __init__(self, seeds, domains=""):
        self.start_urls = Path(seeds).read_text().split()
        self.rules = [Rule(LinkExtractor(allow_domains=domains.split(",") if domains else ()))]
        super().__init__()


class Stopwatch:
    """Writes to STOPWATCH_FILE how many pages came in what time.

    With STOPWATCH_PAUSES, also the longest slices of work and the event loop's longest pauses.
    """

    def __init__(self, crawler):
        self._path = Path(crawler.settings["STOPWATCH_FILE"])
        self._pages, self._first, self._last = 0, 0.0, 0.0
        self._cpu_at_first = self._cpu_at_last = 0.0
        self._longest = defaultdict(lambda: (0.0, 0.0))
        self._pauses, self._laps = Counter(), []
        crawler.signals.connect(self._note, signals.response_received)
        crawler.signals.connect(self._write, signals.spider_closed)
        if crawler.settings.getbool("STOPWATCH_PAUSES"):
            crawler.signals.connect(self._time_slices, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def _time_slices(self, spider):
        from crawler.job import Job

        job = Job.of(spider.crawler)
        self._time(job.learner, "step", "learning, re-scoring and rule derivation")
        self._time(job.frontier, "end", "ranking and committing a page's links")
        self._time(job.store, "tidy", "emptying SQLite's log")
        self._beat(time.monotonic())

    def _time(self, owner, method, label):
        function = getattr(owner, method)

        @wraps(function)
        def timed(*args, **kwargs):
            wall, cpu = time.monotonic(), time.thread_time()
            result = function(*args, **kwargs)
            spent = time.monotonic() - wall, time.thread_time() - cpu
            self._longest[label] = tuple(map(max, self._longest[label], spent))
            return result

        setattr(owner, method, timed)

    def _beat(self, due):
        """How late a timer runs shows every pause, whatever its cause."""
        now = time.monotonic()
        if self._pages:
            self._pauses[round(1000 * (now - due))] += 1
        asyncio.get_running_loop().call_later(_BEAT, self._beat, now + _BEAT)

    def _note(self, response):
        if response.status == 200 and not response.url.endswith("/robots.txt"):
            self._pages, self._last = self._pages + 1, time.monotonic()
            self._first = self._first or self._last
            self._cpu_at_last = time.process_time()
            self._cpu_at_first = self._cpu_at_first or self._cpu_at_last
            if self._pages % LAP == 0:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                self._laps.append((self._cpu_at_last - self._cpu_at_first, peak))

    def _write(self):
        figures = {"pages": self._pages, "first": self._first, "last": self._last}
        figures |= {"longest": self._longest, "pauses": sorted(self._pauses.items())}
        figures["cpu_while_crawling"] = self._cpu_at_last - self._cpu_at_first
        self._path.write_text(json.dumps(figures | {"laps": self._laps}))
