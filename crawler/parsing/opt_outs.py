"""Reads the uses that a publisher refuses in robots.txt and in response headers.

`Content-Usage` follows the IETF's drafts on AI preferences, `Content-Signal` Cloudflare's Content
Signals, and `tdm-reservation` the W3C community group's TDMRep.
"""

import re
from collections import defaultdict
from collections.abc import Callable

import http_sf
from protego import Protego
from scrapy.http import Headers

from crawler.parsing.headers import header, robots_directives
from models.page import Page
from models.page.rights import TRAINING, USES, tdm_reservation_of

Preferences = dict[str, bool]
"""By use, whether it is refused. A use that is not stated is absent."""

_USAGE_LABELS = {use: use for use in USES} | {"ai-use": "ai-input"}
_SIGNAL_LABELS = {"ai-train": TRAINING, "ai-input": "ai-input", "search": "search"}
_SIGNAL = re.compile(r"(?<![\w-])([\w-]+)\s*=\s*(yes|no)(?![\w-])")
_RULE = re.compile(r"^[ \t]*content-(usage|signal)[ \t]*:[ \t]*(/\S*)?(.*)", re.I | re.M)
_MAX_LENGTH = 1_000  # of one statement


def content_usage(value: str) -> Preferences:
    """Return what a `Content-Usage` states. One that is no valid dictionary states nothing."""
    try:
        fields = http_sf.parse(value.strip()[:_MAX_LENGTH].encode(), tltype="dictionary")
    except (http_sf.StructuredFieldError, ValueError):
        return {}
    assert isinstance(fields, dict)
    tokens = {
        label: str(member[0])
        for label, member in fields.items()
        if isinstance(member, tuple) and isinstance(member[0], http_sf.Token)
    }
    return {
        use: tokens[label] == "n"
        for label, use in _USAGE_LABELS.items()
        if tokens.get(label) in ("y", "n")
    }


def content_signal(value: str) -> Preferences:
    """Return what a `Content-Signal` states."""
    pairs = _SIGNAL.findall(value[:_MAX_LENGTH].lower())
    return {_SIGNAL_LABELS[name]: said == "no" for name, said in pairs if name in _SIGNAL_LABELS}


def opt_outs_under(headers: Headers, page: Page, agent: str) -> set[str]:
    """Return the uses that a page's headers refuse, and its meta tags for `agent` alone."""
    refused = set()
    for name, read in [("Content-Usage", content_usage), ("Content-Signal", content_signal)]:
        if lines := headers.getlist(name):
            stated = read(b",".join(lines).decode("latin-1"))
            refused |= {use for use in stated if stated[use]}
    is_reserved = page.tdm_reservation
    if is_reserved is None:
        is_reserved = tdm_reservation_of(header(headers, "tdm-reservation"))
    if is_reserved or "noai" in page.robots_for(agent) | robots_directives(headers, agent):
        refused.add(TRAINING)
    return refused


class RobotsOptOuts:
    """The `Content-Usage` and `Content-Signal` rules of one group of a robots.txt.

    The rule with the longest matching path counts, as with Allow and Disallow. So each use gets a
    robots.txt of its own, in which the paths that refuse it are disallowed.
    """

    def __init__(self, group: str) -> None:
        rules = [(kind.lower(), path, value) for kind, path, value in _RULE.findall(group)]
        readers: dict[str, Callable[[str], Preferences]] = {
            "usage": content_usage,
            "signal": content_signal,
        }
        self._matchers: list[tuple[str, Protego]] = []
        for kind, read in readers.items():
            stated = [(path, read(value)) for own, path, value in rules if own == kind]
            for use in USES:
                # A Content-Usage rule replaces a shorter one whole; signals count one by one.
                said = [(p, s.get(use, False)) for p, s in stated if use in s or kind == "usage"]
                if any(is_refused for _, is_refused in said):
                    self._matchers.append((use, _matcher(said)))

    def __call__(self, url: str) -> frozenset[str]:
        """Return the uses that are refused for a URL."""
        return frozenset(use for use, paths in self._matchers if not paths.can_fetch(url, "*"))


def _matcher(rules: list[tuple[str, bool]]) -> Protego:
    refused: dict[str, bool] = defaultdict(bool)
    for path, is_refused in rules:
        refused[path] |= is_refused
    refused.setdefault("/", refused.pop("", False))
    lines = [f"{'Disallow' if refused[path] else 'Allow'}: {path}" for path in refused]
    return Protego.parse("\n".join(["User-agent: *", *lines]))
