"""The error that the functions raise."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

ROOT = Path(__file__).parents[1]
"""The folder that holds this package, `crawler` and `models`."""


def is_ours(package: str) -> bool:
    """Return whether importing `package` gives this project's, and not a module of the user's."""
    spec = find_spec(package)
    return bool(spec and spec.origin and Path(spec.origin) == ROOT / package / "__init__.py")


if TYPE_CHECKING or is_ours("models"):
    from models.errors import FocusError
else:

    class FocusError(Exception):
        """Bad input or a failed command. The message is one plain sentence."""


__all__ = ["ROOT", "FocusError", "is_ours"]
