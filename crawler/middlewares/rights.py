"""Adds to each page what its headers and robots.txt say about its use."""

from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.job import Component, Job
from crawler.middlewares.requests import OPT_OUTS, result_of
from crawler.parsing.headers import linked
from crawler.parsing.opt_outs import opt_outs_under
from crawler.storage.records import Part
from crawler.utils.agents import product_token
from models.page.rights import refusing


class RightsMiddleware(Component):
    """Completes `license` and `opt_outs`. It sees a response once that is parsed and rendered."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._agent = product_token(crawler.settings)

    def process_response(self, request: Request, response: Response) -> Response:
        if (result := result_of(request)) and result.page:
            refused = opt_outs_under(response.headers, result.page, self._agent)
            page = refusing(result.page, refused.union(request.meta.get(OPT_OUTS, ())))
            if not page.license and (url := linked(response.headers, "license", page.url)):
                page = replace(page, license=url)
            if page is not result.page:
                result.page = page
                result.parts.pop(Part.PAGE, None)  # as a parser process has stored it
        return response
