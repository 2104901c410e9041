"""What the summary advises when a crawl has found nothing."""

import pytest

from crawler.extensions.advice import why_nothing_was_found
from crawler.extensions.progress import RunStatistics
from crawler.frontier.lease import Result
from crawler.options import Options
from crawler.storage.records import Outcome
from models.page import segment
from models.verdict import OTHER_LANGUAGE, UNWANTED_TYPES, Verdict

URL = "http://a.test/"


def rejected(score, reason=""):
    page = segment('<html lang="de"><p>Reiher', URL)
    return Result(Outcome.PAGE, page=page, verdict=Verdict(False, score, reason=reason))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (rejected(0.3), "the best score was 0.30. Try seeds nearer"),
        (rejected(0.0, OTHER_LANGUAGE), "FOCUS_LANGUAGES leaves out: de"),
        (rejected(0.9, UNWANTED_TYPES["listing"]), "(listing): name those in FOCUS_PAGE_TYPES"),
        (rejected(0.9, UNWANTED_TYPES["error"]), "FOCUS_COOKIES_FILE"),
        (Result(Outcome.ERROR, "HTTP 401"), "FOCUS_COOKIES_FILE"),
        (Result(Outcome.REDIRECT, f"{URL}users/sign_in"), "FOCUS_COOKIES_FILE"),
    ],
)
def test_the_advice_names_what_most_responses_had_in_common(result, words):
    run = RunStatistics()
    for each in (rejected(0.1), result, result):
        run.count(URL, each)
    assert words in why_nothing_was_found(run, Options.of())
