"""What a busy or unwilling index does to an export. `make test-opensearch` has a real one."""

import json

import pytest

from benchmarks.support.web import Answer
from crawler.output.export import search_index
from crawler.output.export.search_index import SearchIndex
from models.errors import FocusError

ROWS = [{"url": f"http://a.test/{n}"} for n in range(2)]


@pytest.fixture
def index(serve, monkeypatch):
    """Returns a server whose index exists, and that gives these responses to bulk requests."""
    monkeypatch.setattr(search_index, "_WAITS", (0.001, 0.001))
    monkeypatch.setenv("no_proxy", "*")

    def start(*responses):
        return serve({"/i": "", "/i/_refresh": "{}", "/i/_bulk": list(responses)})

    return start


def results(*statuses):
    errors = [{"error": {"reason": "no room"}} if status >= 400 else {} for status in statuses]
    items = [{"index": {"status": s, **error}} for s, error in zip(statuses, errors, strict=True)]
    return json.dumps({"items": items})


def test_busy_and_oversized_requests_are_sent_again_in_part(index):
    web = index(Answer(status=429), Answer(status=413), results(429), results(201), results(201))
    assert SearchIndex(f"{web.url}/i").write(ROWS) == 2
    sizes = [int(hit.headers["Content-Length"]) for hit in web.hits if hit.target == "/i/_bulk"]
    assert [size // sizes[-1] for size in sizes] == [2, 2, 1, 1, 1]


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (results(429, 429), "takes no more documents: 'no room'"),
        (results(201, 400), "rejected 1 of 2"),
        (Answer(status=401), "HTTP 401: give a user and password"),
        (Answer(status=302, headers={"Location": "/elsewhere"}), "HTTP 302"),
        ("<p>Welcome</p>", "is no index"),
    ],
)
def test_a_failure_is_named_without_the_password(index, response, words):
    web = index(response)
    with pytest.raises(FocusError, match=words) as error:
        SearchIndex(web.url.replace("//", "//ann:s3%2Fcret@") + "/i").write(ROWS)
    assert "s3" not in str(error.value)
    assert web.hits[-1].headers["Authorization"] == "Basic YW5uOnMzL2NyZXQ="


def test_a_document_that_is_too_large_is_named_and_costs_no_other(index, caplog):
    web = index(Answer(status=413), Answer(status=413), results(201))
    with pytest.raises(FocusError, match="rejected 1 of 2"):
        SearchIndex(f"{web.url}/i").write(ROWS)
    assert f"rejected {ROWS[0]['url']}: its" in caplog.text
    assert ROWS[1]["url"].encode() in web.hits[-2].body


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_the_crawls_proxy_gets_nothing_for_a_local_index(index, serve, monkeypatch, variable):
    web, proxy = index(results(201, 201)), serve()
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv(variable, proxy.url)
    assert SearchIndex(web.url.replace("//", "//ann:wren@") + "/i").write(ROWS) == 2
    assert proxy.hits == []
