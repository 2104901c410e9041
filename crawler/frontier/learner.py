"""Learning from the job's journal, and keeping what was learned.

Everything that learns is a function of the journal, so a checkpoint and the entries after it are
enough to resume a killed crawl, or to bring a new worker up to date.
"""

import json
from itertools import islice

import numpy as np

from crawler.frontier.queue import Queue
from crawler.frontier.rows import Fetch, Part
from crawler.frontier.store import Store
from models.model import Model
from models.page.urls import host_of, site_of, url_key
from models.storage import State, pack, unpack
from models.value.policy import Policy

_CHECKPOINT_INTERVAL = 250
_PUBLISH_INTERVAL = 10
_SLICE = 8
_PARTS = (Part.LESSON, Part.RAP_LINES, Part.CHANGED_LINKS)


class Learner:
    def __init__(self, store: Store, policy: Policy, model: Model, queue: Queue) -> None:
        self.leads = True
        """Whether this process trains. If not, it takes the weights that the leader publishes."""
        self._store = store
        self._policy = policy
        self._model = model
        self._queue = queue
        self._position = 0
        self._checkpointed = self._published = 0
        self._version: bytes | None = None

    def restore(self) -> None:
        if checkpoint := load_checkpoint(self._store):
            self._policy.load_weights(checkpoint["weights"])
            self._policy.load_memory(checkpoint["memory"])
            self._position = self._checkpointed = checkpoint["position"]
        while self.step():
            pass

    def step(self) -> bool:
        """Learn from a few new entries. True if more may be left."""
        entries = list(islice(self._store.journal(self._position, _PARTS), _SLICE))
        moved = False
        for fetch, parts in entries:
            self._absorb(fetch, parts)
            if self.leads and Part.LESSON in parts:
                moved |= self._train()
        if entries:
            self._queue.refresh(self._keep() or moved)
        return len(entries) == _SLICE

    def checkpoint(self) -> None:
        policy = self._policy
        state = {"position": self._position, "weights": policy.weights(), "memory": policy.memory()}
        self._store.save({"checkpoint": pack(state), "model": self._model.to_bytes()})
        self._checkpointed = self._position

    def finish(self) -> None:
        while self.step():
            pass
        if self.leads:
            if self._model.detector:
                self._model.detector.derive_all()
            self.checkpoint()

    def _absorb(self, fetch: Fetch, parts: dict[Part, bytes]) -> None:
        self._position = fetch.number
        if Part.LESSON in parts:
            self._policy.absorb(parts[Part.LESSON])
        if Part.RAP_LINES in parts and self._model.detector:
            lines = json.loads(parts[Part.RAP_LINES])
            self._model.detector.augment(lines, site_of(host_of(fetch.url)))
        if Part.CHANGED_LINKS in parts:
            keys = np.frombuffer(parts[Part.CHANGED_LINKS], "<i8").tolist()
            self._queue.shortlist.discard(url_key(fetch.url))
            self._queue.offer(self._store.lookup(keys).values())

    def _train(self) -> bool:
        if self._model.detector:
            self._model.detector.derive()
        return self._policy.train()

    def _keep(self) -> bool:
        """Save or take in what was learned. True if that brought new weights."""
        if not self.leads:
            return self._take_published()
        if self._position - self._checkpointed >= _CHECKPOINT_INTERVAL:
            self.checkpoint()
        if self._store.shared and self._position - self._published >= _PUBLISH_INTERVAL:
            detector = self._model.detector
            state = {
                "weights": self._policy.weights(),
                "rules": detector and detector.rules_state(),
            }
            self._store.save({"published": pack(state), "version": b"%d" % self._position})
            self._published = self._position
        return False

    def _take_published(self) -> bool:
        version = self._store.load("version")
        if version == self._version or not (published := self._store.load("published")):
            return False
        self._version, state = version, unpack(published)
        self._policy.load_weights(state["weights"])
        if self._model.detector:
            self._model.detector.load_rules(state["rules"])
        return True


def load_checkpoint(store: Store) -> State | None:
    data = store.load("checkpoint")
    return unpack(data, "The job's checkpoint") if data else None
