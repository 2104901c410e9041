"""Makes the workers of one job agree on the settings that decide what it fetches and keeps.

A rejudge joins as a worker that agrees with nobody, and so has the job to itself.
"""

import json
import secrets
import time
from typing import Any

from crawler.declarations import Use
from crawler.inputs.lines import read_entries
from crawler.options import SCOPE_SETTINGS, Options, spelled
from crawler.storage.base import Peer, Store, to_json
from crawler.utils.log import say
from models.errors import FocusError

_POLL = 0.25
_UNDECIDED: dict[str, Any] = {}
_REJUDGE = "rejudge"


def agree(store: Store, options: Options) -> Options:
    """Return the options with which to join the job's living workers.

    A setting that this run does not name is adopted from them.

    Raises:
        FocusError: If this run names a setting with another value than they use, or a rejudge
            has the job.
    """
    if not store.shared:
        return options
    own = _shared_values(options)
    # It first looks without being seen, so that no other newcomer is compared with it meanwhile.
    peer = _living_dissenter(store, own, _UNDECIDED) or _living_dissenter(store, own, own)
    if peer is None:
        return options
    theirs = json.loads(peer.settings)
    differing = {name: theirs[name] for name in own if theirs.get(name, own[name]) != own[name]}
    shown = {name: spelled((name, value)) for name, value in differing.items()}
    if refused := [shown[n] for n in differing if options.is_given(n) or n == "ROBOTSTXT_OBEY"]:
        raise FocusError(
            f"The job's other workers run with {', '.join(refused)}: give this one the same, "
            "or stop them first."
        )
    say(f"Adopted from the job's other workers: {', '.join(shown.values())}.")
    store.join(to_json(own | differing))
    return options.updated(differing, "cmdline")


def claim(store: Store) -> bool:
    """Keep workers out until the store is closed. Return False if any is alive now."""
    own = {_REJUDGE: secrets.token_hex()}
    return _living_dissenter(store, own, own) is None


def _shared_values(options: Options) -> dict[str, Any]:
    """Return the job's settings, with the entries of a file in place of its name."""
    values = options.values_for(Use.JOB)
    return values | {name: sorted(read_entries(values[name])) for name in SCOPE_SETTINGS}


def _living_dissenter(store: Store, own: dict[str, Any], announced: dict[str, Any]) -> Peer | None:
    """Wait until each worker with other settings has shown that it lives, or is taken for dead."""
    deadlines: dict[str, float] = {}
    while True:
        others = store.join(to_json(announced))
        peers = [peer for peer in others if json.loads(peer.settings) not in (own, _UNDECIDED)]
        if not peers:
            return None
        if _REJUDGE not in own and any(_REJUDGE in json.loads(peer.settings) for peer in peers):
            raise FocusError("The job is being rejudged: wait, or rerun the rejudge if it died.")
        for peer in peers:
            if deadlines.setdefault(peer.name, peer.deadline) != peer.deadline:
                return peer
        time.sleep(_POLL)
        store.heartbeat()
