"""The pure decision on a failed request."""

import gzip
import time

import pytest
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from benchmarks.support.pages import page
from crawler.frontier.events import Failed, Symptom
from crawler.frontier.failures import (
    PostponedError,
    ReaderDiedError,
    RefusedError,
    classify,
    is_local_fault,
)
from crawler.frontier.host_state import HostState
from crawler.frontier.retry import decide
from crawler.storage.records import Flag, Lease, LinkRow, Status
from tests.support.simulation import Simulation

URL = "https://a.test/"
TIMEOUT = DownloadTimeoutError()


def status_after(cause, errors=0, **row):
    cause = Response(URL, cause) if isinstance(cause, int) else cause
    run = [Failed(Lease(LinkRow(n, URL), n), Symptom.ERROR, "") for n in range(errors)]
    failure = classify(cause, True, frozenset([500, 503]))
    return decide(failure, LinkRow(1, URL, **row), HostState(failures=tuple(run)), 2)


@pytest.mark.parametrize(
    ("cause", "row", "expected"),
    [
        (404, {}, Status.DONE),
        (404, {"flags": Flag.SEED}, Status.REFUSED),
        (503, {"tries": 1}, Status.WAITING),
        (503, {"tries": 2}, Status.UNREACHABLE),
        (500, {"tries": 2}, Status.BLOCKED),
        (403, {}, Status.BLOCKED),
        (407, {}, Status.WAITING),
        (RefusedError("robots"), {}, Status.REFUSED),
        (PostponedError(), {}, Status.WAITING),
        (ReaderDiedError("killed"), {}, Status.WAITING),
        (ReaderDiedError("killed"), {"tries": 1}, Status.REFUSED),
    ],
)
def test_a_failure_on_a_healthy_host(cause, row, expected):
    assert status_after(cause, **row) == expected


def test_retries_wait_while_link_after_link_fails():
    assert status_after(TIMEOUT, errors=3) == Status.UNREACHABLE


def test_a_seed_without_a_scheme_falls_back_to_http(tmp_path):
    crawl = Simulation(tmp_path, lambda url: TIMEOUT if "https" in url else page("birds", url))
    crawl.run([URL], seed_flags=Flag.SEED | Flag.GUESSED_SCHEME)
    assert crawl.pages == {"http://a.test/"}


def test_a_crawl_delay_beyond_the_limit_refuses_the_link(serve, crawl):
    web = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 601", "/": page("birds", 0)})
    assert crawl(code=1, seeds=web.url, FOCUS_FILTER="off").refused("beyond FOCUS_MAX_PAUSE")
    assert web.fetched == []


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
