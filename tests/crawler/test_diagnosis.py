"""What the summary and the report say of a poor harvest."""

from contextlib import closing

import pytest

from crawler.options import Options
from crawler.output.diagnosis import diagnose
from crawler.storage.base import LeaseResult, Terms
from crawler.storage.records import Fetch, LinkRow, Outcome, Part, Status
from crawler.storage.sqlite import SqliteStore
from models.page import segment
from models.verdict import NO_OBJECT, OTHER_LANGUAGE, UNWANTED_TYPES

URL = "http://a.test/"


def page(score, reason="", outcome=Outcome.PAGE, found=False):
    return Fetch(URL, outcome, reason, score=score, found=found)


def diagnosis_of(*fetches):
    parts = {Part.PAGE: segment('<html lang="de"><p>Reiher', URL).to_bytes()}
    with closing(SqliteStore(None)) as store:
        for key, fetch in enumerate(fetches, 1):
            store.add([row := LinkRow(key, f"{URL}{key}")])
            fetch = fetch._replace(url=row.url)
            store.lease(row, Terms())
            store.end(LeaseResult(row._replace(status=Status.DONE), fetch=fetch, parts=parts))
        return diagnose(store, Options.of())


@pytest.mark.parametrize(
    ("fetch", "words"),
    [
        (page(0.3), "under the threshold was 0.30. Try seeds nearer"),
        (page(0.0, OTHER_LANGUAGE), "FOCUS_LANGUAGES leaves out: de"),
        (page(0.0, NO_OBJECT), "no lines like the example lines"),
        (page(0.9, outcome=Outcome.OLD), "old, copies or marked noindex"),
        (page(0.9, UNWANTED_TYPES["listing"]), "(listing): name those in FOCUS_PAGE_TYPES"),
        (page(0.9, UNWANTED_TYPES["error"]), "FOCUS_COOKIES_FILE"),
        (Fetch(URL, Outcome.ERROR, "HTTP 401"), "FOCUS_COOKIES_FILE"),
        (Fetch(URL, Outcome.REDIRECT, f"{URL}users/sign_in"), "FOCUS_COOKIES_FILE"),
    ],
)
def test_it_names_what_most_responses_had_in_common(fetch, words):
    diagnosis = diagnosis_of(page(0.1), fetch, fetch)
    assert diagnosis.startswith("Nothing was relevant.")
    assert words in diagnosis


def test_a_harvest_is_poor_under_one_result_in_a_hundred_pages():
    result, dead_link = page(0.9, found=True), Fetch(URL, Outcome.ERROR, "HTTP 404")
    assert diagnosis_of(result, *[page(0.1)] * 99, *[dead_link] * 50) == ""
    assert diagnosis_of(result, *[page(0.1)] * 100).startswith("Only 1 of 101 pages")
    assert diagnosis_of(dead_link) == ""
