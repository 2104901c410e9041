"""The base of the middlewares, pipelines and extensions that work on the job."""

from typing import Self

from scrapy.crawler import Crawler

from crawler.extensions.job import Job


class JobComponent:
    def __init__(self, job: Job) -> None:
        self.job = job

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Job.of(crawler))
