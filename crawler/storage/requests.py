"""Stores the requests that a spider makes itself, as JSON in the frontier's rows."""

import json
from typing import Any
from uuid import uuid4

from scrapy import Request, Spider

from crawler.storage.records import LinkRow
from models.page.urls import origin_of, text_key, url_key

LEASE_KEY = "focus_lease"  # in `Request.meta`
_IN_MEMORY = "in_memory"


class RequestSerializer:
    """Converts one spider's requests to `LinkRow.request` and back."""

    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._unstorable: dict[str, Request] = {}

    def key_of(self, request: Request, url: str) -> int:
        """Return the key by which the request is told from others."""
        if request.dont_filter and not request.meta.get("is_start_request"):
            return text_key(uuid4().hex)
        if request.method == "GET":
            return url_key(url)
        return text_key(f"{request.method} {url_key(url)} {request.body.hex()}")

    def dump(self, request: Request) -> str:
        """Return the request as JSON. What JSON cannot hold is kept for this run only."""
        meta = {name: value for name, value in request.meta.items() if name != LEASE_KEY}
        fields: dict[str, Any] = {
            "method": request.method,
            "headers": {
                name.decode("latin-1"): [value.decode("latin-1") for value in values]
                for name, values in request.headers.items()
            },
            "body": request.body.decode("latin-1"),
            "cookies": request.cookies,
        }
        try:
            names = {
                name: self._name_of(getattr(request, name)) for name in ("callback", "errback")
            }
            whole = fields | names | {"meta": meta, "cb_kwargs": request.cb_kwargs}
            if json.loads(text := json.dumps(whole)) == whole:
                return text
        except (TypeError, ValueError):
            pass
        token = uuid4().hex
        self._unstorable[token] = request.replace(meta=meta)
        return json.dumps(fields | {_IN_MEMORY: token})

    def load(self, row: LinkRow) -> Request:
        """Return the request that was stored in `row`."""
        fields = json.loads(row.request)
        if kept := self._unstorable.get(fields.pop(_IN_MEMORY, "")):
            fields |= {
                name: getattr(kept, name) for name in ("callback", "errback", "meta", "cb_kwargs")
            }
        for name in ("callback", "errback"):
            if isinstance(fields.get(name), str):
                fields[name] = getattr(self._spider, fields[name], None)
        fields["body"] = fields["body"].encode("latin-1")
        fields["headers"] = {
            name: [value.encode("latin-1") for value in values]
            for name, values in fields["headers"].items()
        }
        return Request(row.url, **fields)

    def _name_of(self, method: Any) -> str | None:
        name = getattr(method, "__name__", "")
        if method is not None and getattr(self._spider, name, None) != method:
            raise ValueError(f"{method} is not a method of the spider")
        return name or None


def follow_redirect(row: LinkRow, url: str, redirected: Request | None) -> str:
    """Return the stored request for a redirect's target, without foreign credentials."""
    if not row.request:
        return ""
    fields = json.loads(row.request)
    if redirected is None or redirected.method == "GET":
        fields |= {"method": "GET", "body": ""}
    if origin_of(url) != origin_of(row.url):
        fields["cookies"] = {}
        for name in ("Authorization", "Cookie"):
            fields["headers"].pop(name, None)
        for name in ("http_user", "http_pass"):
            fields.get("meta", {}).pop(name, None)
    return json.dumps(fields)
