"""Rows as the documents of an OpenSearch or Elasticsearch index, sent with the bulk API."""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from requests.auth import HTTPBasicAuth
from requests.utils import get_netrc_auth

from crawler.output.export.markdown import page_id
from crawler.output.export.tables import Row, as_json
from crawler.utils.secrets import check_login, proxies_for
from models.errors import FocusError

logger = logging.getLogger(__name__)

_BATCH_BYTES = 4 << 20
_BATCH_ROWS = 500
_TIMEOUT = 120
_WAITS = (1, 2, 4, 8, 16)  # seconds before each retry
_BUSY = (429, 502, 503, 504)
_TOO_LARGE = 413
_URLS = ("url", "canonical_url", "referrer")
_KEYWORDS: tuple[str, ...] = (
    "id",
    "page_id",
    "content_hash",
    "media_type",
    "page_type",
    "language",
)
_KEYWORDS += ("license", "opt_outs")
_MAPPINGS = {
    "date_detection": False,  # a title may look like a date
    "properties": {
        **{name: {"type": "keyword", "ignore_above": 8000} for name in (*_URLS, *_KEYWORDS)},
        **{name: {"type": "text"} for name in ("title", "headline", "text", "markdown")},
        "published": {"type": "date", "ignore_malformed": True},
        "fetched_at": {"type": "date"},
        **{name: {"type": "float"} for name in ("score", "priority")},
        "structured": {"type": "text", "index": False},
        "votes": {"type": "object", "enabled": False},
    },
}


class SearchIndex:
    """The index at a URL such as `https://user:password@host:9200/birds`."""

    def __init__(self, url: str, *, holds_chunks: bool = False) -> None:
        check_login(url)
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            raise FocusError("The index's URL is malformed.") from None
        path = parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        """Without credentials."""
        if not path:
            raise FocusError(f"End the URL with the name of an index, as in {self.url}/pages.")
        self._session = requests.Session()
        if parts.username:
            user, password = (unquote(part or "") for part in (parts.username, parts.password))
            self._session.auth = HTTPBasicAuth(user.encode(), password.encode())
        elif key := os.environ.get("ELASTIC_API_KEY"):
            self._session.headers["Authorization"] = f"ApiKey {key.strip()}"
        has_secret = bool(
            parts.username or os.environ.get("ELASTIC_API_KEY") or get_netrc_auth(url)
        )
        self._proxies = proxies_for(self.url, has_secret=has_secret)
        self._holds_chunks = holds_chunks
        self._rejected = 0

    def write(self, rows: Iterable[Row], withdrawn: Sequence[str] = ()) -> int:
        """Add the rows, in place of those of the same pages, and return their number.

        The documents of the `withdrawn` URLs are deleted.

        Raises:
            FocusError: The server cannot be used, or it rejected some rows and took the rest.
        """
        count = 0
        with self._session:
            if self._request("HEAD", "", tolerated=(403, 404)).status_code == 404:
                self._request("PUT", "", as_json({"mappings": _MAPPINGS}))
            for start in range(0, len(withdrawn), _BATCH_ROWS):
                ids = list(map(page_id, withdrawn[start : start + _BATCH_ROWS]))
                self._delete({"terms": {"page_id" if self._holds_chunks else "_id": ids}})
            for batch in _batches(rows, self._holds_chunks):
                self._drop_old_chunks(self._send(batch))
                count += len(batch)
            self._request("POST", "/_refresh", tolerated=(403, 404))
        if self._rejected:
            raise FocusError(f"{self.url} rejected {self._rejected:,} of {count:,} documents.")
        return count

    def _send(self, batch: list[tuple[Row, bytes]]) -> list[Row]:
        """Index a batch, and return the rows that replaced a document."""
        replaced: list[Row] = []
        for wait in (*_WAITS, 0):
            body = b"".join(lines for _, lines in batch)
            response = self._request("POST", "/_bulk", body, tolerated=(_TOO_LARGE,))
            if response.status_code == _TOO_LARGE:
                if half := len(batch) // 2:
                    return replaced + self._send(batch[:half]) + self._send(batch[half:])
                self._reject(batch[0][0], f"its {len(body):,} bytes are too many (HTTP 413)")
                break
            sent, batch = zip(batch, self._results(response, len(batch)), strict=True), []
            for (row, lines), result in sent:
                if result["status"] in _BUSY and wait:
                    batch.append((row, lines))
                elif result["status"] in _BUSY:
                    raise FocusError(f"{self.url} takes no more documents: {_reason(result)}.")
                elif "error" in result:
                    self._reject(row, _reason(result))
                elif result.get("result") == "updated":
                    replaced.append(row)
            if not batch:
                break
            time.sleep(wait)
        return replaced

    def _reject(self, row: Row, reason: str) -> None:
        self._rejected += 1
        logger.warning("The index rejected %s: %s.", row["url"], reason)

    def _results(self, response: requests.Response, count: int) -> list[dict[str, Any]]:
        try:
            items = response.json()["items"]
            return [items[number]["index"] for number in range(count)]
        except (ValueError, LookupError, TypeError):
            raise FocusError(f"{self.url} is no index of OpenSearch or Elasticsearch.") from None

    def _drop_old_chunks(self, replaced: list[Row]) -> None:
        """Delete the last chunks of pages that now have fewer."""
        firsts = [row for row in replaced if self._holds_chunks and row["chunk"] == 0]
        if not firsts:
            return
        current = [f"{row['page_id']}-{n}" for row in firsts for n in range(row["chunks"])]
        query = {
            "filter": {"terms": {"page_id": [row["page_id"] for row in firsts]}},
            "must_not": {"ids": {"values": current}},
        }
        self._delete({"bool": query})

    def _delete(self, query: dict[str, Any]) -> None:
        self._request("POST", "/_delete_by_query?conflicts=proceed", as_json({"query": query}))

    def _request(
        self, method: str, path: str, body: bytes | None = None, tolerated: tuple[int, ...] = ()
    ) -> requests.Response:
        """Return the response, after a few retries if the server is busy."""
        kind = "application/x-ndjson" if path == "/_bulk" else "application/json"
        for wait in (*_WAITS, 0):
            try:
                response = self._session.request(
                    method,
                    self.url + path,
                    data=body,
                    headers={"Content-Type": kind},
                    timeout=_TIMEOUT,
                    proxies=dict(self._proxies),  # which requests changes
                    allow_redirects=False,
                )
            except requests.exceptions.SSLError as error:
                raise FocusError(
                    f"{self.url} has no trusted certificate: name its authority in "
                    "REQUESTS_CA_BUNDLE."
                ) from error
            except requests.RequestException as error:
                raise FocusError(
                    f"{self.url} cannot be reached ({type(error).__name__})."
                ) from error
            if response.status_code not in _BUSY or not wait:
                break
            time.sleep(wait)
        if response.status_code >= 300 and response.status_code not in tolerated:
            raise FocusError(f"{self.url} gave HTTP {response.status_code}: {_cause(response)}.")
        return response


def _batches(rows: Iterable[Row], are_chunks: bool) -> Iterator[list[tuple[Row, bytes]]]:
    """Yield lists of rows, each with its two lines of a bulk request."""
    batch, size = [], 0
    for row in rows:
        document = dict(row)
        if "structured" in row:  # JSON-LD has no fixed types, which an index needs
            document["structured"] = json.dumps(row["structured"], ensure_ascii=False)
        name = row["id"] if are_chunks else page_id(row["url"])
        lines = b"%s\n%s\n" % (as_json({"index": {"_id": name}}), as_json(document))
        batch.append((row, lines))
        size += len(lines)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _cause(response: requests.Response) -> str:
    if response.status_code == 401:
        return "give a user and password in the URL or in ~/.netrc, or set ELASTIC_API_KEY"
    try:
        return _reason(response.json())
    except (ValueError, AttributeError):
        return response.reason


def _reason(result: dict[str, Any]) -> str:
    error = result.get("error")
    return repr(error.get("reason") if isinstance(error, dict) else error)[:300]
