"""The error for a misspelled name."""

from collections.abc import Container, Iterable
from difflib import get_close_matches

from models.errors import FocusError


def unknown(
    kind: str, name: str, known: Iterable[str], settings: Container[str] = ()
) -> FocusError:
    """Return the error for `name`, with the nearest of the `known` names or `settings`."""
    spellings = {candidate.lower(): candidate for candidate in known}
    nearest = spellings[get_close_matches(name.lower(), spellings, n=1, cutoff=0)[0]]
    for setting in (name.upper(), f"FOCUS_{name.upper()}"):
        if setting in settings and name.lower() not in spellings:
            nearest = f"-s {setting}=..."
    return FocusError(f"There is no {kind} {name}; did you mean {nearest}?")
