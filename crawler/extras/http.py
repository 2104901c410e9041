"""Calls a JSON API. These calls are not part of the crawl, and do not pass its downloader."""

import asyncio
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from requests.utils import get_netrc_auth

from crawler.utils.retry_after import seconds_to_wait
from crawler.utils.secrets import proxies_for
from models.errors import FocusError

T = TypeVar("T")
_MAX_BYTES = 4 << 20


class ServiceError(FocusError):
    """A call has failed. The message quotes neither the request nor the reply."""

    def __init__(self, cause: str, status: int = 0, retry_after: str = "") -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after = seconds_to_wait(retry_after)


def call(method: str, url: str, timeout: float, **arguments: Any) -> Any:
    """Return the parsed reply, or raise `ServiceError`. `arguments` are those of `requests`."""
    if has_key := "Authorization" in arguments.get("headers", {}):
        arguments["auth"] = lambda request: request  # or ~/.netrc would replace the key
    has_secret = has_key or "@" in urlsplit(url).netloc or bool(get_netrc_auth(url))
    arguments["proxies"] = proxies_for(url, has_secret=has_secret)
    try:
        with requests.Session() as session:
            response = session.request(
                method, url, timeout=timeout, stream=True, allow_redirects=False, **arguments
            )
            if (status := response.status_code) != 200:
                raise ServiceError(
                    f"HTTP {status}", status, response.headers.get("Retry-After", "")
                )
            body = bytearray()
            for chunk in response.iter_content(1 << 16):
                body += chunk
                if len(body) > _MAX_BYTES:
                    raise ServiceError("its reply is too long")
        return json.loads(body)
    except requests.Timeout:
        raise ServiceError("timed out") from None
    except requests.RequestException as error:
        raise ServiceError(f"it cannot be reached: {type(error).__name__}") from None
    except (ValueError, RecursionError):
        raise ServiceError("its reply is not JSON") from None


def in_thread(function: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
    """Run a blocking call in a thread that, unlike asyncio's, does not hold up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
