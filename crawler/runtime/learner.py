"""Learning from the job's journal, and keeping what was learned.

Everything that learns is a function of the journal, so a checkpoint and the entries after it are
enough to resume a killed crawl, or to bring a new worker up to date.
"""

import json
from itertools import islice

import numpy as np

from crawler.frontier.queue import Queue
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Part
from models.model import Model
from models.page.urls import host_of, site_of, url_key
from models.storage import State, pack, unpack
from models.value.policy import Policy

_CHECKPOINT_INTERVAL = 250
_PUBLISH_INTERVAL = 10
_PARTS = (Part.TRANSITION, Part.RAP_LINES, Part.CHANGED_LINKS)
# One step's work is bounded. A worker that falls behind the others still absorbs every lesson,
# but trains less and reads only each page's best links: their finder has the rest.
_SLICE = 50
_TRAININGS = 8
_LINKS = 1_000


class Learner:
    def __init__(self, store: Store, policy: Policy, model: Model, queue: Queue) -> None:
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
        if checkpoint := load_checkpoint(self._store):
            self._policy.load_weights(checkpoint["weights"])
            self._policy.load_memory(checkpoint["memory"])
            self._position = self._checkpointed = checkpoint["position"]
        self._catch_up()

    def step(self) -> bool:
        """Learn from a few new entries. True if more may be left."""
        entries = list(islice(self._store.journal(self._position, _PARTS), self._slice))
        if not entries:
            return False
        moved = False
        for index, (fetch, parts) in enumerate(entries):
            self._observe(fetch, parts)
            if self.leads and Part.TRANSITION in parts and index >= len(entries) - _TRAININGS:
                moved |= self._train()
        if self._store.shared:
            self._take_links(entries)
        # Packing, saving and re-scoring take turns: together they would make one long pause.
        if self._unsaved:
            self._save()
        elif self.leads and self._position - self._checkpointed >= _CHECKPOINT_INTERVAL:
            self._pack()
        else:
            self._queue.refresh(self._keep() or moved)
        return len(entries) == self._slice

    def finish(self) -> None:
        self.leads = self._store.heartbeat()  # the leader may have just left
        self._catch_up()
        if self.leads:
            if self._model.detector:
                self._has_new_rules |= self._model.detector.derive_all()
            self._pack()
            self._save()

    def _pack(self) -> None:
        policy = self._policy
        state = {"position": self._position, "weights": policy.weights(), "memory": policy.memory()}
        self._unsaved = {"checkpoint": pack(state), "model": self._model.to_bytes()}
        self._checkpointed = self._position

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

    def _observe(self, fetch: Fetch, parts: dict[Part, bytes]) -> None:
        self._position = fetch.number
        if Part.TRANSITION in parts:
            self._policy.observe(parts[Part.TRANSITION])
        if Part.RAP_LINES in parts and self._model.detector:
            lines = json.loads(parts[Part.RAP_LINES])
            self._model.detector.augment(lines, site_of(host_of(fetch.url)))

    def _take_links(self, entries: list[tuple[Fetch, dict[Part, bytes]]]) -> None:
        """Bring the shortlist up to date with what all workers have fetched and found."""
        keys: list[int] = []
        for fetch, parts in entries:
            self._queue.priority_queue.discard(url_key(fetch.url))
            best_first = np.frombuffer(parts.get(Part.CHANGED_LINKS, b""), "<i8")
            keys += best_first[: _LINKS // len(entries)].tolist()
        self._queue.offer(self._store.lookup(list(dict.fromkeys(keys))).values())

    def _train(self) -> bool:
        if self._model.detector:
            self._has_new_rules |= self._model.detector.derive()
        return self._policy.train()

    def _keep(self) -> bool:
        """Publish or take in what was learned. True if that brought new weights."""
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
    data = store.load("checkpoint")
    return unpack(data, "The job's checkpoint") if data else None
