"""The links in flight, and every way in which one can end."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from scrapy import Request, signals
from scrapy.http import Response

from crawler import signals as focus_signals
from crawler.frontier.frontier import entry_of
from crawler.frontier.links import Result
from crawler.items import PageItem, item_to_bytes
from crawler.runtime.failures import Trouble, trouble_of
from crawler.runtime.lease import Attempt, PostponedError, RefusedError, attempt_of
from crawler.runtime.requests import follow_redirect
from crawler.storage.records import Flag, LinkRow, Outcome, Part, Status
from crawler.storage.responses import response_to_bytes
from models.page.urls import resolve

if TYPE_CHECKING:
    from crawler.extensions.job import Job

_ROBOTS_WEIGHT = 1.2
_HOSTS_FAULT = 0.5
_MAX_SELF_REDIRECTS = 2


class Attempts:
    """A link is in flight until its page is judged and its links are ranked."""

    def __init__(self, job: "Job") -> None:
        self.in_flight = 0
        self.lost_seeds: dict[str, str] = {}
        """By URL, why a seed gave this run nothing."""
        self._job = job
        self._frontier = job.frontier
        self._hosts, self._health = job.frontier.hosts, job.frontier.health
        settings = job.crawler.settings
        self._retries = job.options["RETRY_TIMES"] if settings.getbool("RETRY_ENABLED") else 0
        self._retry_codes = {int(code) for code in settings.getlist("RETRY_HTTP_CODES")}
        connect = job.crawler.signals.connect
        connect(self._on_sent, signals.request_reached_downloader)
        # Not `enqueue_request`: the offsite middleware drops some redirects before that.
        connect(self._on_scheduled, signals.request_scheduled)
        connect(self._on_scraped, signals.item_scraped)
        connect(self._on_dropped, signals.item_dropped)
        connect(self._on_item_error, signals.item_error)

    def begin(self) -> Attempt | None:
        if (row := self._frontier.dispatcher.lease()) is None:
            return None
        self.in_flight += 1
        return Attempt(row)

    def answered(self, attempt: Attempt, response: Response) -> PageItem | None:
        """A page's attempt ends when its item has passed the pipelines; any other ends here."""
        if not 200 <= response.status < 300:
            self.failed(attempt, response)
            return None
        self._frontier.served(attempt.row)
        attempt.result.fetched_at = _now()
        if attempt.redirect_to:
            self._redirect(attempt, attempt.redirect_to)
        elif attempt.result.outcome is not Outcome.PAGE:
            self._complete(attempt)
        else:
            attempt.response = response
            item = PageItem.of(attempt.page, entry_of(attempt.row, attempt.result))
            item.attempt = attempt
            return item
        return None

    def failed(self, attempt: Attempt, cause: BaseException | Response) -> bool:
        """True if that was the link's last try in this run."""
        row = attempt.row
        if isinstance(cause, PostponedError):
            return self._postponed(attempt, cause.cause)
        trouble = trouble_of(cause, self._retry_codes)
        if isinstance(cause, RefusedError) or not (attempt.sent or trouble.weight):
            self._refuse(attempt, trouble.cause)
            return True
        if self._fall_back_to_http(attempt, cause):
            return False
        pause = self._back_off(row, trouble, is_retry=row.tries > 0)
        again = row._replace(tries=row.tries + 1)
        may_retry = trouble.may_pass and row.tries < self._retries
        is_deferred = may_retry and not trouble.retry_after and self._health.defer(again)
        if may_retry and not is_deferred and not self._health.is_given_up(row.url):
            self._close(attempt)
            self._frontier.put_back(again, sent=attempt.sent, pause=pause)
            return False
        attempt.result = Result(trouble.outcome, trouble.cause, fetched_at=_now())
        if is_deferred or (trouble.may_pass and trouble.weight >= _HOSTS_FAULT):
            self._complete(attempt, Status.UNREACHABLE, pause)
        else:  # a seed gets another try in each run
            self._complete(attempt, Status.REFUSED if row.flags & Flag.SEED else Status.DONE, pause)
        return True

    def _postponed(self, attempt: Attempt, cause: BaseException | Response | None) -> bool:
        row, pause = attempt.row, 0.0
        if self._hosts.delay(row.host) > self._job.options["FOCUS_MAX_PAUSE"]:
            self._refuse(attempt, "robots.txt asks for a delay beyond FOCUS_MAX_PAUSE")
            return True
        if cause is not None:
            if self._fall_back_to_http(attempt, cause):
                return False
            trouble = trouble_of(cause, self._retry_codes)
            said = f"robots.txt: {trouble.cause}" if isinstance(cause, Response) else trouble.cause
            pause = self._back_off(
                row, trouble._replace(weight=max(trouble.weight, _ROBOTS_WEIGHT))
            )
            if self._health.is_given_up(row.url) or pause > self._job.options["FOCUS_MAX_PAUSE"]:
                self._refuse(attempt, said, pause)
                return True
        self._close(attempt)
        self._frontier.put_back(row, sent=False, pause=pause)
        return False

    def _back_off(self, row: LinkRow, trouble: Trouble, *, is_retry: bool = False) -> float:
        if not trouble.weight:
            self._frontier.served(row)
            return 0.0
        self._hosts.failed(row.host)
        rest = self._health.failed(row.url, trouble.weight, is_retry=is_retry)
        return max(rest, trouble.retry_after)

    def _fall_back_to_http(self, attempt: Attempt, cause: BaseException | Response) -> bool:
        if isinstance(cause, Response) or not attempt.row.flags & Flag.GUESSED_SCHEME:
            return False
        url = attempt.row.url.replace("https://", "http://", 1)
        self._redirect(attempt, url, status=Status.REFUSED)  # https may work another time
        return True

    def _redirect(
        self,
        attempt: Attempt,
        target: str,
        request: Request | None = None,
        status: Status = Status.DONE,
    ) -> None:
        row, url = attempt.row, resolve("", target)
        most = _MAX_SELF_REDIRECTS if url == row.url else self._job.options["REDIRECT_MAX_TIMES"]
        if url is None or row.hops >= most:
            cause = "too many redirects" if url else "a redirect to a malformed address"
            attempt.result = Result(Outcome.ERROR, cause, fetched_at=_now())
            self._complete(attempt)
            return
        self._close(attempt)
        attempt.result = Result(Outcome.REDIRECT, url, fetched_at=_now())
        row = row._replace(request=follow_redirect(row, url, request))
        self._frontier.redirect(row, url, attempt.result, sent=attempt.sent, status=status)
        if row.flags & Flag.SEED and not self._frontier.scope.admits(url):
            self.lost_seeds[row.url] = f"it leads to {url}, out of scope"
        self._announce(attempt)

    def _refuse(self, attempt: Attempt, cause: str, pause: float = 0.0) -> None:
        self._close(attempt)
        attempt.result = Result(Outcome.REFUSED, cause, fetched_at=_now())
        self._frontier.refuse(attempt.row, attempt.result, sent=attempt.sent, pause=pause)
        self._announce(attempt)

    def _complete(self, attempt: Attempt, status: Status = Status.DONE, pause: float = 0.0) -> None:
        self._close(attempt)
        if self._frontier.complete(attempt.row, attempt.result, status=status, pause=pause):
            self._announce(attempt)
        else:
            attempt.is_lost = True

    def _commit_page(self, response: Any, item: Any = None, error: str = "") -> None:
        attempt = attempt_of(response.request) if isinstance(response, Response) else None
        if attempt is None or attempt.response is None or self._job.failure:
            return
        with self._job.failing_on_error():
            result = attempt.result
            result.parts[Part.PAGE] = attempt.page.to_bytes()
            if item := item or attempt.item_to_store:
                result.parts[Part.ITEM] = item_to_bytes(item)
            if self._job.options["FOCUS_KEEP_RESPONSES"] and result.outcome is not Outcome.NOINDEX:
                result.parts[Part.RESPONSE] = response_to_bytes(response)
            if error:
                result.outcome, result.detail = Outcome.ERROR, error
            self._complete(attempt)

    def _close(self, attempt: Attempt) -> None:
        attempt.is_over, attempt.response = True, None
        self.in_flight -= 1

    def _announce(self, attempt: Attempt) -> None:
        self._job.learn_soon()
        result = attempt.result
        if attempt.row.flags & Flag.SEED and result.outcome in (Outcome.ERROR, Outcome.REFUSED):
            self.lost_seeds[attempt.row.url] = result.detail
        self._job.crawler.signals.send_catch_log(
            focus_signals.fetch_completed,
            url=attempt.row.url,
            outcome=result.outcome.value,
            score=result.score,
            found=result.found,
            page=result.page,
        )
        # Scrapy's requests are part of cycles, so the page would wait for the garbage collector.
        result.page, result.links, result.parts = None, (), {}

    def _on_sent(self, request: Request) -> None:
        if attempt := attempt_of(request):
            attempt.sent = True

    def _on_scheduled(self, request: Request) -> None:
        """A middleware has answered an attempt with another request."""
        if (attempt := attempt_of(request)) and attempt.response is None:
            request.meta["focus_absorbed"] = True
            with self._job.failing_on_error():
                self._frontier.served(attempt.row)
                self._redirect(attempt, request.url, request)

    def _on_scraped(self, item: Any, response: Any) -> None:
        self._commit_page(response, item)

    def _on_dropped(self, response: Any) -> None:
        self._commit_page(response)

    def _on_item_error(self, response: Any, failure: Any) -> None:
        self._commit_page(response, error=f"a pipeline failed ({failure.type.__name__})")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
