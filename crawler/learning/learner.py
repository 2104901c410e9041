"""Trains a job's models from its journal. Nothing else changes a model during a crawl.

All learning is a function of the journal, so a checkpoint and the entries after it are enough to
resume a killed crawl, or to bring a new worker up to date.
"""

import json
import logging
from collections.abc import Mapping
from itertools import islice

import numpy as np

from crawler.frontier.queue import Queue
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Part
from models.model import Model
from models.page.urls import host_of, site_of, url_key
from models.storage import State, pack, unpack
from models.value.policy import Policy

logger = logging.getLogger(__name__)

_CHECKPOINT_INTERVAL = 250
_PUBLISH_INTERVAL = 10
_PARTS = (Part.TRANSITION, Part.RAP_LINES, Part.CHANGED_LINKS)
# One step's work is bounded. A worker that falls behind the others still observes every
# transition, but trains less and reads only each page's best links: their finder has the rest.
_SLICE = 50
_TRAININGS = 8
_LINKS = 1_000

Entry = tuple[Fetch, Mapping[Part, bytes]]


class Learner:
    """Follows the journal in bounded steps, and keeps checkpoints of what it has learned."""

    def __init__(self, store: Store, policy: Policy, model: Model, queue: Queue | None) -> None:
        """Set up a learner. Without a `queue` to re-score, it writes nothing to the store."""
        self.leads = True
        """Whether this process trains. If not, it takes the weights that the leader publishes."""
        self._store = store
        self._policy = policy
        self._model = model
        self._queue = queue
        self._slice = _SLICE if store.shared else _TRAININGS
        self._position = self._checkpointed = 0
        # The journal positions at which the weights and the rules in use were published.
        self._weights_version = self._rules_version = 0
        self._has_new_rules = False
        self._unsaved: dict[str, bytes] = {}

    def restore(self) -> None:
        """Load the last checkpoint, and learn from the entries after it."""
        if checkpoint := load_checkpoint(self._store):
            self._policy.load_weights(checkpoint["weights"])
            self._policy.load_memory(checkpoint["memory"])
            self._position = self._checkpointed = checkpoint["position"]
        self._catch_up()

    def step(self) -> bool:
        """Learn from a few new entries. Return whether more may be left."""
        journal = self._store.journal(self._position, _PARTS)
        if not (entries := list(islice(journal, self._slice))):
            return False
        moved = False
        for index, (fetch, parts) in enumerate(entries):
            try:
                self._observe(fetch, parts)
            except Exception as error:  # whatever a damaged part raises, each resume would meet it
                if isinstance(error, OSError | MemoryError):
                    raise
                logger.warning(
                    "Learned nothing from %s: its record is damaged (%r).", fetch.url, error
                )
            if self.leads and Part.TRANSITION in parts and index >= len(entries) - _TRAININGS:
                moved |= self._train()
        if self._queue:
            self._follow_up(self._queue, list(entries), moved)
        return len(entries) == self._slice

    def finish(self) -> None:
        """Learn from all that is left, and save a checkpoint."""
        self.leads = self._store.heartbeat()  # the leader may have just left
        self._catch_up()
        if self.leads:
            if self._model.detector:
                self._has_new_rules |= self._model.detector.derive_all()
            self._unsaved = self.checkpoint(self._position)
            self._save()

    def checkpoint(self, position: int) -> dict[str, bytes]:
        """Return the entries from which `restore` goes on at that place in the journal."""
        policy = self._policy
        state = {"position": position, "weights": policy.weights(), "memory": policy.memory()}
        entries = {"checkpoint": pack(state)}
        if self._model.detector:  # the filter does not change during a crawl
            entries["model"] = self._model.to_bytes()
        return entries

    def _follow_up(self, queue: Queue, entries: list[Entry], moved: bool) -> None:
        if self._store.shared:
            self._take_links(queue, entries)
        # Packing, saving and re-scoring take turns: together they would make one long pause.
        if self._unsaved:
            self._save()
        elif self.leads and self._position - self._checkpointed >= _CHECKPOINT_INTERVAL:
            self._unsaved, self._checkpointed = self.checkpoint(self._position), self._position
        else:
            queue.refresh(self._synchronize() or moved)

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if self.leads:
            self._store.save(unsaved)
            if self._store.shared:
                self._publish()

    def _catch_up(self) -> None:
        if self._store.shared:
            self._take_published()
        while self.step():
            pass

    def _observe(self, fetch: Fetch, parts: Mapping[Part, bytes]) -> None:
        self._position, model = fetch.number, self._model
        if Part.TRANSITION in parts:
            self._policy.observe(parts[Part.TRANSITION])
        if Part.RAP_LINES in parts and model.detector:
            model.detector.augment(json.loads(parts[Part.RAP_LINES]), site_of(host_of(fetch.url)))

    def _take_links(self, queue: Queue, entries: list[Entry]) -> None:
        """Bring the queue up to date with what all workers have fetched and found."""
        keys: list[int] = []
        for fetch, parts in entries:
            queue.priority_queue.discard(url_key(fetch.url))
            changed = parts.get(Part.CHANGED_LINKS, b"")
            best_first = np.frombuffer(changed, "<i8", len(changed) // 8)
            keys += best_first[: _LINKS // len(entries)].tolist()
        queue.offer(self._store.lookup(list(dict.fromkeys(keys))).values())

    def _train(self) -> bool:
        if self._model.detector:
            self._has_new_rules |= self._model.detector.derive()
        return self._policy.train()

    def _synchronize(self) -> bool:
        """Publish or take in what was learned. Return whether that brought new weights."""
        if not self.leads:
            return self._take_published()
        if self._store.shared and self._position - self._weights_version >= _PUBLISH_INTERVAL:
            self._publish()
        return False

    def _publish(self) -> None:
        entries = {"weights": pack(self._policy.weights())}
        self._weights_version = self._position
        if self._has_new_rules and self._model.detector:
            entries["rules"] = pack(self._model.detector.rules_state())
            self._rules_version, self._has_new_rules = self._position, False
        entries["versions"] = b"%d %d" % (self._weights_version, self._rules_version)
        self._store.save(entries)

    def _take_published(self) -> bool:
        load, detector = self._store.load, self._model.detector
        weights_version, rules_version = map(int, (load("versions") or b"0 0").split())
        if rules_version > self._rules_version and detector and (rules := load("rules")):
            detector.load_rules(unpack(rules, "The job's rules"))
            self._rules_version = rules_version
        if weights_version > self._weights_version and (weights := load("weights")):
            self._policy.load_weights(unpack(weights, "The job's weights"))
            self._weights_version = weights_version
            return True
        return False


def load_checkpoint(store: Store) -> State | None:
    """Return the policy's state as the job last saved it."""
    data = store.load("checkpoint")
    return unpack(data, "The job's checkpoint") if data else None
