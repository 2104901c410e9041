"""Stores the requests that a spider makes itself, as JSON in the frontier's rows.

Credentials stay in memory, and so does whatever JSON cannot hold. A later run has the spider make
such a request again.
"""

import json
import re
from typing import Any
from uuid import uuid4

from scrapy import Request, Spider

from crawler.storage.migrations import upgrade_request
from crawler.storage.records import LinkRow
from crawler.utils.secrets import is_login_header, is_secret_header, names_secret
from models.page.urls import origin_of, text_key, url_key

_SECRET_META = ("http_user", "ftp_user")
_URL_WITH_LOGIN = re.compile(r"(?:\w+://)?[^/\s:@]*:[^\s]*@|\w+://[^/\s]*@")
_CALLBACKS = ("callback", "errback")
_MAPPINGS = ("headers", "meta", "cb_kwargs")

Secrets = dict[str, dict[str, Any]]
"""By field of the request, the entries that are not stored."""


class RequestSerializer:
    """Converts one spider's requests to `LinkRow.request` and back."""

    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._unstorable: dict[int, Request] = {}  # by the link's key
        self._secrets: dict[int, Secrets] = {}  # likewise
        self._latest_secrets: dict[str, Secrets] = {}  # by origin and names

    def key_of(self, request: Request, url: str) -> int:
        """Return the key by which the request is told from others."""
        if request.dont_filter and not request.meta.get("is_start_request"):
            return text_key(uuid4().hex)
        if request.method == "GET":
            return url_key(url)
        return text_key(f"{request.method} {url_key(url)} {request.body.hex()}")

    def dump(self, request: Request, url: str, key: int) -> str:
        """Return what the job stores of a request for the link with this URL and key."""
        fields = self._fields_of(request)
        if fields is None:
            self._unstorable.setdefault(key, request)
            return json.dumps({"in_memory": True, "key": key, "method": request.method})
        if secrets := _take_secrets(fields):
            names = {field: sorted(entries) for field, entries in secrets.items()}
            fields |= {"secrets": names, "key": key, "origin": origin_of(url)}
            self._secrets.setdefault(key, secrets)
            self._latest_secrets[f"{origin_of(url)} {names}"] = secrets
        return json.dumps(fields)

    def load(self, row: LinkRow) -> Request | None:
        """Return the request that was stored in `row`, or None if this run lacks a part of it."""
        fields = upgrade_request(json.loads(row.request))
        key, origin = fields.pop("key", row.key), fields.pop("origin", "")
        has_left = fields.pop("has_left_origin", False)
        if fields.pop("in_memory", False):
            if (kept := self._unstorable.get(key)) is None:
                return None
            body = kept.body if fields["method"] == kept.method else b""
            request = kept.replace(url=row.url, method=fields["method"], body=body)
        else:
            if names := fields.pop("secrets", None):
                secrets = self._secrets.get(key) or self._latest_secrets.get(f"{origin} {names}")
                if secrets is None:
                    return None
                _put_secrets(fields, secrets)
            if not all(hasattr(self._spider, fields[n]) for n in _CALLBACKS if fields.get(n)):
                return None
            request = self._request_from(row.url, fields)
        return _without_login(request) if has_left else request

    def _fields_of(self, request: Request) -> dict[str, Any] | None:
        """Return the request as values for JSON, or None if it cannot be stored."""
        fields: dict[str, Any] = {
            "method": request.method,
            "headers": {
                name.decode("latin-1"): [value.decode("latin-1") for value in values]
                for name, values in request.headers.items()
            },
            "body": request.body.decode("latin-1"),
            "cookies": request.cookies,
            "meta": dict(request.meta),
            "cb_kwargs": dict(request.cb_kwargs),
        }
        for name in _CALLBACKS:
            method = getattr(request, name)
            fields[name] = getattr(method, "__name__", None)
            if method is not None and getattr(self._spider, fields[name] or "", None) != method:
                return None
        try:
            survives = json.loads(json.dumps(fields)) == fields
        except (TypeError, ValueError):
            return None
        return fields if survives and not names_secret(fields["body"]) else None

    def _request_from(self, url: str, fields: dict[str, Any]) -> Request:
        for name in _CALLBACKS:
            fields[name] = getattr(self._spider, fields[name]) if fields.get(name) else None
        fields["body"] = fields["body"].encode("latin-1")
        fields["headers"] = {
            name: [value.encode("latin-1") for value in values]
            for name, values in fields["headers"].items()
        }
        return Request(url, **fields)


def first_key(row: LinkRow) -> int:
    """Return the key under which a stored request was made, before any redirect."""
    return int(json.loads(row.request).get("key", row.key))


def follow_redirect(row: LinkRow, url: str, redirected: Request | None) -> str:
    """Return the stored request for a redirect's target."""
    if not row.request:
        return ""
    fields = json.loads(row.request)
    if redirected is None or redirected.method == "GET":
        fields |= {"method": "GET", "body": ""}
    if origin_of(url) != origin_of(row.url):
        fields["has_left_origin"] = True
    return json.dumps(fields)


def _take_secrets(fields: dict[str, Any]) -> Secrets:
    """Remove the credentials from a request's fields, and return them."""
    secrets: Secrets = {}
    for field in _MAPPINGS:
        names = [
            name
            for name, value in fields[field].items()
            if _is_secret(name, value) or (field == "headers" and is_secret_header(name, value))
        ]
        if names:
            secrets[field] = {name: fields[field].pop(name) for name in names}
    if fields["cookies"]:
        secrets["cookies"], fields["cookies"] = {"all": fields["cookies"]}, {}
    return secrets


def _put_secrets(fields: dict[str, Any], secrets: Secrets) -> None:
    for field, entries in secrets.items():
        fields[field] = entries["all"] if field == "cookies" else fields[field] | entries


def _is_secret(name: str, value: Any) -> bool:
    if name in _SECRET_META or (names_secret(name) and name != "cookiejar"):
        return True
    if isinstance(value, dict):
        return any(_is_secret(*entry) for entry in value.items())
    if isinstance(value, list):
        return any(_is_secret("", entry) for entry in value)
    return isinstance(value, str) and bool(_URL_WITH_LOGIN.match(value))


def _without_login(request: Request) -> Request:
    """Return the request without what was meant for its first origin. The proxy's login stays."""
    headers = {
        name: values
        for name, values in request.headers.items()
        if not is_login_header(name.decode("latin-1"), values)
    }
    meta = {k: v for k, v in request.meta.items() if k not in ("http_user", "http_pass")}
    return request.replace(headers=headers, cookies={}, meta=meta)
