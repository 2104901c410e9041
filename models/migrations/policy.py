"""The format of what a crawl policy stores. Format 1 had no tags, so untagged data is format 1.

Only the data of `td` has changed since. The other policies need no more than `untagged`.
"""

from models.storage import State, check_format

FORMAT_VERSION = 3

_MAGIC = b"\0\0link"
TAG = _MAGIC + bytes([FORMAT_VERSION])
"""What every link record and transition starts with."""


def untagged(data: bytes) -> bytes:
    """Return a link record or transition without its tag."""
    return split_tag(data)[1]


def split_tag(data: bytes) -> tuple[int, bytes]:
    """Return the format of a link record or transition, and its bytes without the tag."""
    if not data.startswith(_MAGIC):
        return 1, data
    return _readable(data[len(_MAGIC)]), data[len(TAG) :]


def version_of(state: State) -> int:
    """Return the format of a policy's weights or memory."""
    return _readable(state.get("format", 1))


def _readable(version: int) -> int:
    check_format(version, FORMAT_VERSION, "The crawl policy's data")
    return version
