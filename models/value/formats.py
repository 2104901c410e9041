"""Version tags for what a policy stores. Format 1 had none, so untagged data is format 1."""

from models.errors import FocusError
from models.storage import State

FORMAT_VERSION = 3

_MAGIC = b"\0\0link"
TAG = _MAGIC + bytes([FORMAT_VERSION])
"""What every link record and transition starts with."""


def untag(data: bytes) -> tuple[int, bytes]:
    """Return the format of a link record or transition, and its bytes without the tag."""
    if not data.startswith(_MAGIC):
        return 1, data
    return _readable(data[len(_MAGIC)]), data[len(TAG) :]


def version_of(state: State) -> int:
    """Return the format of a policy's weights or memory."""
    return _readable(state.get("format", 1))


def _readable(version: int) -> int:
    if version > FORMAT_VERSION:
        raise FocusError(
            f"The crawl policy's data has format {version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade the crawler."
        )
    return version
