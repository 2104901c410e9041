"""What a failed request says about its link and its host."""

import time
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from scrapy import exceptions
from scrapy.http import Response

from crawler.storage.records import Outcome


class Trouble(NamedTuple):
    cause: str
    weight: float = 0.0
    """How badly it reflects on the host. Links that fail in a row give it up at a total of 6."""
    may_pass: bool = False
    """Whether another try may succeed."""
    retry_after: float = 0.0
    outcome: Outcome = Outcome.ERROR


_TOO_LARGE = Trouble("larger than DOWNLOAD_MAXSIZE", outcome=Outcome.OVER_LIMIT)
_BAD_CERTIFICATE = Trouble("invalid TLS certificate", 6, True)
_LOST = Trouble("connection lost", 1, True)
# An exception's class, and a word in its description: TLS errors come wrapped in others.
_KNOWN: list[tuple[type[Exception], str, Trouble]] = [
    (exceptions.DownloadCancelledError, "", _TOO_LARGE),
    (exceptions.IgnoreRequest, "maxsize", _TOO_LARGE),
    (exceptions.CannotResolveHostError, "", Trouble("DNS lookup failed", 3, True)),
    (exceptions.DownloadConnectionRefusedError, "", Trouble("connection refused", 2, True)),
    (exceptions.DownloadTimeoutError, "", Trouble("timed out", 1.5, True)),
    (exceptions.DownloadFailedError, "certificate", _BAD_CERTIFICATE),
    (exceptions.DownloadFailedError, "verification", _BAD_CERTIFICATE),
    (exceptions.DownloadFailedError, "ssl", Trouble("TLS handshake failed", 3, True)),
    (exceptions.DownloadFailedError, "", _LOST),
    (exceptions.ResponseDataLossError, "", _LOST),
    (Exception, "tunnelerror", Trouble("the proxy refused a tunnel", 3, True)),
    (Exception, "twisted.", Trouble("connection failed", 2, True)),
]


def trouble_of(cause: BaseException | Response, retry_codes: set[int]) -> Trouble:
    if isinstance(cause, Response):
        return _of_status(cause, retry_codes)
    text = f"{type(cause).__module__} {cause!r} {cause}".lower()
    for kind, sign, trouble in _KNOWN:
        if isinstance(cause, kind) and sign in text:
            return trouble
    if isinstance(cause, exceptions.IgnoreRequest):
        return Trouble(str(cause) or "ignored by a middleware")
    return Trouble(f"unreadable answer ({type(cause).__name__})")


def _of_status(response: Response, retry_codes: set[int]) -> Trouble:
    status = response.status
    cause = f"HTTP {status}"
    if status in (429, 503) and (seconds := _retry_after(response)) is not None:
        return Trouble(cause, 0.5, may_pass=True, retry_after=seconds)
    # A plain 500 is more often one page's bug than the server's.
    weight = {429: 2, 500: 0.4}.get(status, 0.8 if status > 501 else 0)
    return Trouble(cause, weight, may_pass=status in retry_codes)


def _retry_after(response: Response) -> float | None:
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.replace(".", "", 1).isdecimal():
        return min(float(value), 1e9)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0.0)
    except (ValueError, OverflowError):
        return None
