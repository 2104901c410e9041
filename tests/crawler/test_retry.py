"""The pure decision on a failed request."""

import gzip
import time

import pytest
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from crawler.frontier.failures import PostponedError, RefusedError, classify, is_local_fault
from crawler.frontier.health import OriginHealth
from crawler.frontier.retry import RetryLimits, decide
from crawler.storage.records import Flag, LinkRow, Outcome, Status

URL = "https://a.test/"
TIMEOUT = DownloadTimeoutError()


def ending(cause, health=None, pause=0.0, **row):
    cause = Response(URL, cause) if isinstance(cause, int) else cause
    failure = classify(cause, True, frozenset([500, 503]))
    link, limits = LinkRow(1, URL, **row), RetryLimits(2, 60)
    decision = decide(failure, link, health or OriginHealth(), pause, limits)
    return decision.status, decision.result and decision.result.outcome


@pytest.mark.parametrize(
    ("cause", "row", "expected"),
    [
        (404, {}, (Status.DONE, Outcome.ERROR)),
        (404, {"flags": Flag.SEED}, (Status.REFUSED, Outcome.ERROR)),
        (503, {"tries": 1}, (Status.WAITING, None)),
        (503, {"tries": 2}, (Status.UNREACHABLE, Outcome.ERROR)),
        (500, {"tries": 2}, (Status.BLOCKED, Outcome.ERROR)),
        (403, {}, (Status.BLOCKED, Outcome.ERROR)),
        (407, {}, (Status.WAITING, None)),
        (RefusedError("robots"), {}, (Status.REFUSED, Outcome.REFUSED)),
        (PostponedError(), {}, (Status.WAITING, None)),
        (TIMEOUT, {"flags": Flag.GUESSED_SCHEME}, (Status.REFUSED, Outcome.REDIRECT)),
    ],
)
def test_a_failure_on_a_healthy_host(cause, row, expected):
    assert ending(cause, **row) == expected


def test_retries_wait_while_link_after_link_fails():
    assert ending(TIMEOUT, OriginHealth(links=3)) == (Status.UNREACHABLE, Outcome.ERROR)


def test_a_crawl_delay_beyond_the_limit_refuses_the_link():
    assert ending(PostponedError(), pause=61) == (Status.REFUSED, Outcome.REFUSED)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="this system cannot change its time zone")
def test_a_retry_after_date_without_a_zone_is_in_gmt(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "PST8")
        time.tzset()
        response = Response(
            URL, 429, {"Retry-After": time.asctime(time.gmtime(time.time() + 3600))}
        )
        seconds = classify(response, True, frozenset()).retry_after
    time.tzset()
    assert 1800 < seconds <= 3600


def test_only_this_machine_s_errors_are_local_faults():
    assert all(map(is_local_fault, [MemoryError(), OSError(28, "full"), FileNotFoundError()]))
    assert not any(map(is_local_fault, [TIMEOUT, ConnectionResetError(), gzip.BadGzipFile()]))


@pytest.mark.parametrize("title", ["Owls/Hawks", "Owl" * 200, ""], ids=["slash", "long", "empty"])
def test_a_title_that_makes_no_file_name_is_no_local_fault(tmp_path, title):
    with pytest.raises(OSError) as raised:
        (tmp_path / title).write_text("")
    assert not is_local_fault(raised.value)
