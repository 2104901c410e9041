"""The job format's version, and the upgrade of what earlier releases stored, as it is read.

Records of earlier forms stay in a job beside newer ones. Models and pages have formats of their
own, which `models/` upgrades.
"""

import json
import sqlite3
import zlib
from typing import Any

from models.errors import FocusError

FORMAT_VERSION = 3
ITEM_TAG = b"\x03"
"""The first byte of a stored item. One of format 1 has none."""

_ITEM_FIELDS_SINCE_2 = (
    "page_type",
    "markdown",
    "headline",
    "author",
    "canonical_url",
    "content_hash",
    "media_type",
)
_ITEM_FIELDS_SINCE_3 = ("license", "opt_outs")


def check_version(version: int, job: str) -> None:
    """Raise `FocusError` if a later release wrote the job. `job` names it in the message."""
    if version > FORMAT_VERSION:
        raise FocusError(
            f"{job} has format {version}, and this release reads up to {FORMAT_VERSION}: "
            "upgrade the crawler."
        )


def raise_version(db: sqlite3.Connection) -> None:
    """Mark a database that is about to get records of today's form."""
    if db.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def upgrade_item(data: bytes) -> bytes:
    """Return a stored item in today's form. Raise `zlib.error` or `ValueError` if it is damaged."""
    if data.startswith(ITEM_TAG):
        return data
    is_first = not data.startswith(b"\x02")
    fields = json.loads(zlib.decompress(data if is_first else data[1:]))
    added = (*(_ITEM_FIELDS_SINCE_2 if is_first else ()), *_ITEM_FIELDS_SINCE_3)
    fields |= {name: fields.get(name) for name in added}
    text = json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace")
    return ITEM_TAG + zlib.compress(text, 1)


def upgrade_request(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a stored request in today's form."""
    if "in_memory" in fields:  # it was a token that meant nothing to a later run
        return fields | {"in_memory": True}
    return fields
