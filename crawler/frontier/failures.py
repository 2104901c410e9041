"""Classifies a failed request: what it says about its link and its host."""

import errno
from typing import NamedTuple

from scrapy import exceptions
from scrapy.http import Response

from crawler.frontier.breaker import Symptom
from crawler.storage.records import Outcome
from crawler.utils.retry_after import seconds_to_wait
from models.errors import FocusError


class RefusedError(exceptions.IgnoreRequest):
    """Raised by a middleware for a request that must not be sent."""


class PostponedError(exceptions.IgnoreRequest):
    """Raised for a request that must wait: robots.txt was just fetched, or failed with `cause`."""

    def __init__(self, cause: BaseException | Response | None = None) -> None:
        super().__init__("robots.txt")
        self.cause = cause


class LocalError(exceptions.IgnoreRequest):
    """Raised for a fault of this machine. It stops the crawl, and the link waits for the next run.

    Raise it `from` a `MemoryError`, which may be the page's doing and so counts as a crash.
    """


class FetchFailure(NamedTuple):
    """A failed request."""

    cause: str
    """In the user's words."""
    penalty: float = 0.0
    """How much it counts against the host. See `politeness.health`."""
    retryable: bool = False
    retry_after: float = 0.0
    outcome: Outcome = Outcome.ERROR
    has_response: bool = False
    of_robots: bool = False
    """Whether it was robots.txt that failed, so that the link itself is untried."""
    is_refusal: bool = False
    """Whether the server would not give the page to this client."""

    @property
    def symptom(self) -> Symptom | None:
        """What this is to a circuit breaker, if an outage or a block could have caused it."""
        if self.penalty:
            return Symptom.ROBOTS if self.of_robots else Symptom.ERROR
        return Symptom.REFUSAL if self.is_refusal else None


NO_NETWORK_STATUSES = (407, 511)  # a proxy or a captive portal wants a login
_BAD_URL_STATUSES = (400, 404, 410, 414)
_NETWORK_ERRNOS = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)
_FILE_NAME_ERRNOS = {errno.ENOENT, errno.ENAMETOOLONG, errno.EINVAL, errno.EEXIST}
_FILE_NAME_ERRNOS |= {errno.EISDIR, errno.ENOTDIR}
_ROBOTS_PENALTY = 1.2
_TOO_LARGE = FetchFailure("larger than DOWNLOAD_MAXSIZE", outcome=Outcome.OVER_LIMIT)
_BAD_CERTIFICATE = FetchFailure("invalid TLS certificate", 6, True)
_LOST = FetchFailure("connection lost", 1, True)
# An exception's class, and a word in its description: TLS errors come wrapped in others.
_KNOWN: list[tuple[type[Exception], str, FetchFailure]] = [
    (exceptions.DownloadCancelledError, "", _TOO_LARGE),
    (exceptions.IgnoreRequest, "maxsize", _TOO_LARGE),
    (exceptions.CannotResolveHostError, "", FetchFailure("DNS lookup failed", 3, True)),
    (exceptions.DownloadConnectionRefusedError, "", FetchFailure("connection refused", 2, True)),
    (exceptions.DownloadTimeoutError, "", FetchFailure("timed out", 1.5, True)),
    (exceptions.DownloadFailedError, "certificate", _BAD_CERTIFICATE),
    (exceptions.DownloadFailedError, "verification", _BAD_CERTIFICATE),
    (exceptions.DownloadFailedError, "ssl", FetchFailure("TLS handshake failed", 3, True)),
    (exceptions.DownloadFailedError, "", _LOST),
    (exceptions.ResponseDataLossError, "", _LOST),
    (Exception, "tunnelerror", FetchFailure("the proxy refused a tunnel", 3, True)),
    (Exception, "twisted.", FetchFailure("connection failed", 2, True)),
]


def classify(cause: BaseException | Response, sent: bool, codes: frozenset[int]) -> FetchFailure:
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
            return FetchFailure("", of_robots=True)
        failure = classify(cause.cause, True, codes)
        words = f"robots.txt: {failure.cause}" if failure.has_response else failure.cause
        penalty = max(failure.penalty, _ROBOTS_PENALTY)
        return failure._replace(cause=words, penalty=penalty, of_robots=True)
    failure = _of_exception(cause)
    if isinstance(cause, RefusedError) or not (sent or failure.penalty):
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


def _of_exception(error: BaseException) -> FetchFailure:
    text = f"{type(error).__module__} {error!r} {error}".lower()
    for kind, sign, failure in _KNOWN:
        if isinstance(error, kind) and sign in text:
            return failure
    if isinstance(error, exceptions.IgnoreRequest):
        return FetchFailure(str(error) or "ignored by a middleware")
    return FetchFailure(f"unreadable response ({type(error).__name__})")


def _of_status(response: Response, codes: frozenset[int]) -> FetchFailure:
    status, cause = response.status, f"HTTP {response.status}"
    if status in (429, 503) and (seconds := _retry_after(response)) is not None:
        return FetchFailure(cause, 0.5, True, seconds, has_response=True)
    if status in NO_NETWORK_STATUSES:
        return FetchFailure(cause, 0.8, True, has_response=True)
    # A plain 500 is more often one page's bug than the server's.
    penalty = {429: 2, 500: 0.4}.get(status, 0.8 if status > 501 else 0)
    is_refusal = 400 <= status < 500 and status not in _BAD_URL_STATUSES
    return FetchFailure(cause, penalty, status in codes, has_response=True, is_refusal=is_refusal)


def _retry_after(response: Response) -> float | None:
    return seconds_to_wait((response.headers.get("Retry-After") or b"").decode("latin-1"))
