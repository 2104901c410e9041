"""The error for a misspelled name."""

from collections.abc import Container, Iterable
from difflib import get_close_matches

from crawler.utils.caller import given
from models.errors import FocusError

_CLOSE = 0.72
_LISTED = 12


def unknown(
    kind: str, name: str, known: Iterable[str], settings: Container[str] = ()
) -> FocusError:
    """Return the error for `name`, with one of the `known` names or `settings` if it is close."""
    spellings = {_plain(candidate): candidate for candidate in known}
    guesses = [spellings[close] for close in get_close_matches(_plain(name), spellings, 1, _CLOSE)]
    if _plain(name) not in spellings:
        as_settings = (name.upper(), f"FOCUS_{name.upper()}")
        guesses += [given(setting, "...") for setting in as_settings if setting in settings]
    if guesses:
        return FocusError(f"There is no {kind} {name}; did you mean {guesses[-1]}?")
    if len(spellings) > _LISTED:
        return FocusError(f"There is no {kind} {name}; docs/settings.md lists them all.")
    return FocusError(
        f"There is no {kind} {name}; the {kind}s are {', '.join(spellings.values())}."
    )


def _plain(name: str) -> str:
    """Return a name without the prefix that would make all settings look alike."""
    return name.lower().removeprefix("focus_")
