"""Values each link by its anchor, its parent and what its folder has earned so far."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.options import PolicyOptions
from models.value.policy import Evidence, Guide, Policy, Visit

_FOLDERS = 1 << 16
_LESSON = struct.Struct("<Hf")


class TemporalDifference(Policy):
    dtype = np.dtype([("prior", "<f4"), ("folder", "<u2")])

    def __init__(self, options: PolicyOptions, guide: Guide) -> None:
        self._options, self._guide = options, guide
        self._folders = np.zeros((2, _FOLDERS), np.float32)

    def blank(self, urls: Sequence[str]) -> Evidence:
        return np.array([(10, _folder(url)) for url in urls], self.dtype)

    def examine(self, visit: Visit) -> tuple[Evidence, bytes]:
        evidence, _ = visit.waiting()
        links = [link for link, done in zip(visit.links, visit.is_fetched, strict=True) if not done]
        target = visit.reward
        if links:
            match = self._guide.link_scores([link.anchor for link in links]).mean(axis=1)
            prior = 0.01 + match.clip(0, 1) + 0.3 * visit.score
            evidence["prior"] = np.maximum(evidence["prior"], prior)
            evidence["folder"] = [_folder(link.url) for link in links]
            target += self._options.discount * min(float(self.values(evidence).max()), 1)
        return evidence, _LESSON.pack(_folder(visit.url), target)

    def values(self, evidence: Evidence) -> NDArray[np.float32]:
        tries, earned = self._folders[:, evidence["folder"]]
        return np.asarray(evidence["prior"] * (earned + 1) / (tries + 1), np.float32)

    def absorb(self, lesson: bytes) -> None:
        folder, target = _LESSON.unpack(lesson)
        self._folders[:, folder] += 1, target

    def memory(self) -> State:
        return {"folders": self._folders}

    def load_memory(self, memory: State) -> None:
        self._folders = memory["folders"]


def _folder(url: str) -> int:
    return zlib.crc32(url.rpartition("/")[0].encode()) % _FOLDERS
