"""Classifies a failed request: what it says about its link and its host."""

import errno
import sys
from typing import NamedTuple

from scrapy import exceptions
from scrapy.http import Response

from crawler.frontier.events import Symptom
from crawler.storage.records import Outcome
from crawler.utils.retry_after import seconds_to_wait
from models.errors import FocusError
from models.verdict import UNWANTED_TYPES


class RefusedError(exceptions.IgnoreRequest):
    """Raised by a middleware for a request that must not be sent."""


class PostponedError(exceptions.IgnoreRequest):
    """Raised for a request that must wait: robots.txt was just fetched, or failed with `cause`."""

    def __init__(self, cause: BaseException | Response | None = None) -> None:
        super().__init__("robots.txt")
        self.cause = cause


class DeniedError(exceptions.IgnoreRequest):
    """Raised for a response that says 200, but only denies access or asks for a login."""


class ReaderDiedError(exceptions.IgnoreRequest):
    """Raised when the process that read a page has died, which need not be the page's doing."""


class LocalError(exceptions.IgnoreRequest):
    """Raised for a fault of this machine. It stops the crawl, and the link waits for the next run.

    Raise it `from` a `MemoryError`, which may be the page's doing and so counts as a crash.
    """


class Failure(NamedTuple):
    """Why a request failed."""

    cause: str
    """In the user's words."""
    symptom: Symptom | None = None
    """Set if an outage or a block could have caused it."""
    penalty: float = 0.0
    """How much it counts against the host."""
    retries: int = 0
    """The most retries that are worth it. RETRY_TIMES may allow fewer."""
    retry_after: float = 0.0
    outcome: Outcome = Outcome.ERROR
    has_response: bool = False
    of_robots: bool = False
    """Whether the link only waits for robots.txt, and so is untried."""


def _error(cause: str, penalty: float) -> Failure:
    return Failure(cause, Symptom.ERROR, penalty, retries=_ANY_NUMBER)


def _denied(cause: str) -> Failure:
    return Failure(cause, Symptom.DENIED, penalty=0.3, retries=1, has_response=True)


DENIAL = _denied(UNWANTED_TYPES["error"])
NO_NETWORK_STATUSES = (407, 511)  # a proxy or a captive portal wants a login
_ANY_NUMBER = sys.maxsize
_MISSING_STATUSES = (400, 404, 410, 414)
_NETWORK_ERRNOS = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)
_FILE_NAME_ERRNOS = {errno.ENOENT, errno.ENAMETOOLONG, errno.EINVAL, errno.EEXIST}
_FILE_NAME_ERRNOS |= {errno.EISDIR, errno.ENOTDIR}
_ROBOTS_PENALTY = 1.2
_TOO_LARGE = Failure("larger than DOWNLOAD_MAXSIZE", outcome=Outcome.OVER_LIMIT)
_BAD_CERTIFICATE = _error("invalid TLS certificate", 6)
_LOST = _error("connection lost", 1)
# An exception's class, and a word in its description: TLS errors come wrapped in others.
_KNOWN: list[tuple[type[Exception], str, Failure]] = [
    (DeniedError, "", DENIAL),
    (exceptions.DownloadCancelledError, "", _TOO_LARGE),
    (exceptions.IgnoreRequest, "maxsize", _TOO_LARGE),
    (exceptions.CannotResolveHostError, "", _error("DNS lookup failed", 3)),
    (exceptions.DownloadConnectionRefusedError, "", _error("connection refused", 2)),
    (exceptions.DownloadTimeoutError, "", _error("timed out", 1.5)),
    (exceptions.DownloadFailedError, "certificate", _BAD_CERTIFICATE),
    (exceptions.DownloadFailedError, "verification", _BAD_CERTIFICATE),
    (exceptions.DownloadFailedError, "ssl", _error("TLS handshake failed", 3)),
    (exceptions.DownloadFailedError, "", _LOST),
    (exceptions.ResponseDataLossError, "", _LOST),
    (Exception, "tunnelerror", _error("the proxy refused a tunnel", 3)),
    (Exception, "twisted.", _error("connection failed", 2)),
]


def classify(cause: BaseException | Response, sent: bool, codes: frozenset[int]) -> Failure:
    """Return the failure that an exception or an error response stands for.

    Args:
        cause: What the request ended with.
        sent: Whether it reached the downloader.
        codes: The statuses that are worth a retry.
    """
    if isinstance(cause, Response):
        return _of_status(cause, codes)
    if isinstance(cause, PostponedError):
        if cause.cause is None:
            return Failure("", outcome=Outcome.REFUSED, of_robots=True)
        failure = classify(cause.cause, True, codes)
        return failure._replace(
            cause=f"robots.txt: {failure.cause}" if failure.has_response else failure.cause,
            symptom=Symptom.ROBOTS,
            penalty=max(failure.penalty, _ROBOTS_PENALTY),
            outcome=Outcome.REFUSED,
            of_robots=True,
        )
    failure = _of_exception(cause)
    if isinstance(cause, RefusedError) or not (sent or failure.symptom):
        return failure._replace(outcome=Outcome.REFUSED)
    return failure


def is_local_fault(error: object) -> bool:
    """Return whether an error is this machine's, as a full disk is, and not a link's."""
    if not isinstance(error, OSError):
        return isinstance(error, LocalError | MemoryError | FocusError)
    if error.filename and error.errno in _FILE_NAME_ERRNOS:
        return False  # as when a pipeline names a file after a page: each run would stop there
    # Those of other modules are about a connection or about data: ssl, socket, gzip.
    is_remote = isinstance(error, ConnectionError | TimeoutError) or error.errno in _NETWORK_ERRNOS
    return type(error).__module__ == "builtins" and not is_remote


def _of_exception(error: BaseException) -> Failure:
    if isinstance(error, ReaderDiedError):
        return Failure(str(error), retries=1, outcome=Outcome.UNREADABLE, has_response=True)
    text = f"{type(error).__module__} {error!r} {error}".lower()
    for kind, sign, failure in _KNOWN:
        if isinstance(error, kind) and sign in text:
            return failure
    if isinstance(error, exceptions.IgnoreRequest):
        return Failure(str(error) or "ignored by a middleware")
    return Failure(f"unreadable response ({type(error).__name__})", retries=1)


def _of_status(response: Response, codes: frozenset[int]) -> Failure:
    status, cause = response.status, f"HTTP {response.status}"
    retries = _ANY_NUMBER if status in codes else 0
    if status in (429, 503) and (seconds := _retry_after(response)) is not None:
        return _error(cause, 0.5)._replace(retry_after=seconds, has_response=True)
    if status in NO_NETWORK_STATUSES:
        return _error(cause, 0.8)._replace(has_response=True)
    # A plain 500 is more often one page's bug than the server's.
    if penalty := {408: 0.1, 429: 2, 500: 0.4}.get(status, 0.8 if status > 500 else 0):
        return Failure(cause, Symptom.ERROR, penalty, retries, has_response=True)
    if 400 <= status < 500 and status not in _MISSING_STATUSES:
        return _denied(cause)._replace(retries=max(retries, 1))
    symptom = Symptom.MISSING if status in _MISSING_STATUSES else None
    return Failure(cause, symptom, retries=retries, has_response=True)


def _retry_after(response: Response) -> float | None:
    return seconds_to_wait((response.headers.get("Retry-After") or b"").decode("latin-1"))
