"""Where on this machine the feeds go."""

import os
from pathlib import Path
from urllib.parse import urlparse

from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from models.errors import FocusError


def local_feeds(settings: BaseSettings) -> list[Path]:
    """Return the paths of the feeds that are local files."""
    uris = [str(uri) for uri in settings.getdict("FEEDS")]
    return [
        Path(file_uri_to_path(uri) if uri.startswith("file:") else uri)
        for uri in uris
        if _is_local(uri)
    ]


def appends_to_a_document(settings: BaseSettings) -> bool:
    """Return whether a feed appends to one local file of a format that cannot be continued."""
    return any(
        options.get("format") in ("json", "xml") and not options.get("overwrite")
        for uri, options in settings.getdict("FEEDS").items()
        if _is_local(str(uri)) and "%(" not in str(uri)
    )


def _is_local(uri: str) -> bool:
    return urlparse(uri).scheme == "file" or len(urlparse(uri).scheme) < 2


def check_feeds(settings: BaseSettings) -> None:
    """Refuse a feed that cannot be written, before anything is fetched for it."""
    for path in local_feeds(settings):
        nearest = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))  # noqa: PTH110
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise FocusError(f"The results cannot be written to {path}.")
