"""Reads a response that is no error for signs of a block or an outage. Everything here is pure."""

import re

from crawler.frontier.events import Answer, Event, Failed, Served, Symptom
from crawler.frontier.failures import DENIAL
from crawler.frontier.result import Result
from crawler.storage.records import Fetch, Lease, LinkRow, Outcome
from models.page import Page
from models.page.urls import url_key

LOGIN_URL = re.compile(r"log-?[io]n|sign[-_]?in|\b(?:o?auth|sso)\b", re.IGNORECASE)

SHORT_TEXT = 500  # characters; a longer page that is on the topic is no notice
_FEW_WORDS = 200  # characters
_NOT_FOUND = re.compile(r"404|not found", re.IGNORECASE)
_BLANK = re.compile(r"json|empty|/xml\b")
_JUDGED = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.NOINDEX)
_REPEATABLE = (Outcome.PAGE, Outcome.OLD, Outcome.NOINDEX, Outcome.CALLBACK)


def denies(row: LinkRow, page: Page) -> bool:
    """Return whether an error page stands in for a page that may well exist."""
    is_as_linked = _NOT_FOUND.search(page.title) or LOGIN_URL.search(row.url)
    return page.page_type == "error" and not is_as_linked


def leads_to_login(url: str, place: str) -> bool:
    """Return whether a redirect to `place` takes a link that is no login page to one."""
    return bool(LOGIN_URL.search(place) and not LOGIN_URL.search(url))


def is_no_page(result: Result) -> bool:
    """Return whether a 2xx response is an error page, a redirect, or empty."""
    is_error_page = result.page is not None and result.page.page_type == "error"
    return is_error_page or result.outcome is Outcome.REDIRECT or _is_blank(result)


def is_bare_page(result: Result, keep_all: bool) -> bool:
    """Return whether a response is a page of a few words and no link, which no feed gets."""
    if result.page is None or result.is_exported(keep_all) or result.outcome not in _JUDGED:
        return False
    return len(result.page.text) < _FEW_WORDS and not result.page.links


def was_error_page(fetch: Fetch) -> bool:
    """Return whether a journal entry is that of an error or login page."""
    return fetch.outcome == Outcome.PAGE and fetch.detail == DENIAL.cause


def event_of(lease: Lease, result: Result, *, is_bare: bool) -> Event:
    """Return what a 2xx response says about its host."""
    row, page = lease.row, result.page
    if page and denies(row, page) and not result.found:
        return Failed(lease, Symptom.DENIED, DENIAL.cause, DENIAL.penalty)
    is_error_page = page is not None and page.page_type == "error"
    if is_error_page and not row.hops:  # after a redirect, the redirect has told the host
        return Failed(lease, Symptom.MISSING, DENIAL.cause, is_result=result.found)
    if _is_blank(result):
        return Failed(lease, Symptom.MISSING, result.detail)
    answer = None
    if page and result.fingerprint:
        has_content = result.score >= 0.5 and len(page.text) >= SHORT_TEXT
        answer = Answer.of(page, result.fingerprint.sketch, has_content=has_content)
    # A POST, or a request with `dont_filter`, has a key of its own and is not to be repeated.
    is_plain = not row.request or row.key == url_key(row.url)
    is_new = result.outcome in _REPEATABLE and not (result.stale or is_error_page)
    return Served(lease, answer, is_plain and is_new, result.found, is_bare)


def _is_blank(result: Result) -> bool:
    """Return whether a response is neither a page nor a file, as a gateway's notice may be."""
    return result.outcome is Outcome.NOT_HTML and bool(_BLANK.search(result.detail))
