"""What the speed benchmarks put inside a crawl: a stock spider, and a stopwatch."""

import json
import time
from collections import defaultdict
from functools import wraps
from pathlib import Path

from scrapy import signals
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Stock(CrawlSpider):
    """Follows links and does nothing else."""

    name = "stock"

    def __init__(self, seeds, domains=""):
        self.start_urls = Path(seeds).read_text().split()
        self.rules = [Rule(LinkExtractor(allow_domains=domains.split(",") if domains else ()))]
        super().__init__()


class Stopwatch:
    """Writes to STOPWATCH_FILE how many pages came in what time, and the longest slices of work."""

    def __init__(self, crawler):
        self._path = Path(crawler.settings["STOPWATCH_FILE"])
        self._times = []
        self._longest = defaultdict(float)
        crawler.signals.connect(self._note, signals.response_received)
        crawler.signals.connect(self._write, signals.spider_closed)
        if crawler.spider.name == "focused":
            crawler.signals.connect(self._time_slices, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def _time_slices(self, spider):
        from crawler.jobs.job import Job

        job = Job.of(spider.crawler)
        self._time(job.learner, "step", "learning, re-scoring and rule derivation")
        self._time(job.frontier, "complete", "ranking and committing a page's links")
        self._time(job.model.filter, "adapt", "adapting the filter")
        self._time(job, "tick", "the scheduler's timer")

    def _time(self, owner, method, label):
        function = getattr(owner, method)

        @wraps(function)
        def timed(*args, **kwargs):
            began = time.thread_time()
            result = function(*args, **kwargs)
            self._longest[label] = max(self._longest[label], time.thread_time() - began)
            return result

        setattr(owner, method, timed)

    def _note(self, response):
        if response.status == 200:
            self._times.append(time.monotonic())

    def _write(self):
        seconds = self._times[-1] - self._times[0] if self._times else 0
        figures = {"pages": len(self._times), "seconds": seconds, "longest": self._longest}
        self._path.write_text(json.dumps(figures))
