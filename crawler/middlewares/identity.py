"""Says who is asking: a contact for every host, and a seed's credentials for its own host alone."""

from scrapy import Request

from crawler.jobs.component import JobComponent


class IdentityMiddleware(JobComponent):
    def process_request(self, request: Request) -> None:
        if contact := self.job.options["FOCUS_CONTACT"]:
            agent = self.job.crawler.settings["USER_AGENT"]
            request.headers.setdefault("User-Agent", f"{agent} (+{contact})")
        if authorization := self.job.seeds.authorization(request.url):
            request.headers.setdefault("Authorization", authorization)
