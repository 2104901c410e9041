"""The fetched pages as `yafc` sees them: bags of words, joined by their links."""

from collections import Counter
from math import ceil
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from models.migrations.policy import FORMAT_VERSION, TAG, untagged
from models.page.tokens import stems
from models.storage import State
from models.value.policy import Visit

MAX_WORDS = 200
MAX_LINKS = 128

_MAX_TEXT = 20_000
_RECORD = np.dtype(
    [
        ("key", "<u4"),
        ("reward", "<f4"),
        ("words", "<u4", MAX_WORDS),
        ("counts", "u1", MAX_WORDS),
        ("links", "<u4", MAX_LINKS),
    ]
)


class PageWords(NamedTuple):
    """A page with its words and links as 32-bit keys, padded with zeros."""

    record: NDArray[np.void]
    spellings: list[str]

    @property
    def words(self) -> NDArray[np.uint32]:
        return self.record["words"][0, : len(self.spellings)]

    @classmethod
    def of(cls, visit: Visit) -> Self:
        record = np.zeros(1, _RECORD)
        record["key"], record["reward"] = visit.key & 0xFFFFFFFF, visit.reward
        text = f"{visit.page.title} {visit.page.text[:_MAX_TEXT]}" if visit.page else ""
        common = Counter(word[:30] for word in stems(text)).most_common(MAX_WORDS)
        record["words"][0, : len(common)] = [crc32(word.encode()) for word, _ in common]
        record["counts"][0, : len(common)] = [min(count, 255) for _, count in common]
        links = visit.link_keys[:: max(ceil(len(visit.link_keys) / MAX_LINKS), 1)]
        record["links"][0, : len(links)] = links & 0xFFFFFFFF
        return cls(record, [word for word, _ in common])

    def to_bytes(self) -> bytes:
        return TAG + self.record.tobytes() + " ".join(self.spellings).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        data = untagged(data)
        return cls(np.frombuffer(data, _RECORD, 1), data[_RECORD.itemsize :].decode().split())


class PageGraph:
    """Holds the latest `capacity` pages and the links between them."""

    def __init__(self, capacity: int) -> None:
        self.added = 0
        self._records = np.zeros(capacity, _RECORD)
        self._places: dict[int, int] = {}

    @property
    def pages(self) -> NDArray[np.void]:
        return self._records[: self.added]

    def add(self, record: NDArray[np.void]) -> int:
        """Add a page and return its index."""
        place = self.added % len(self._records)
        self._places.pop(int(self._records["key"][place]), None)
        self._records[place] = record[0]
        self._places[int(record["key"][0])] = place
        self.added += 1
        return place

    def places(self, keys: NDArray[np.uint32]) -> list[int]:
        """Return the index of each page, or -1 for one that is not here."""
        return [self._places.get(key, -1) for key in keys.tolist()]

    def walk(self, root: int, steps: int, random: np.random.Generator) -> list[int]:
        """Return the indexes along a random walk, which ends early at a dead end."""
        path = [root]
        for chance in random.random(steps).tolist():
            links = self._records["links"][path[-1]]
            onward = [place for place in self.places(links[links > 0]) if place >= 0]
            if not onward:
                break
            path.append(onward[int(chance * len(onward))])
        return path

    def best_words(self, count: int, min_frequency: int) -> NDArray[np.uint32]:
        """Return the words with the highest information gain, of those in enough pages."""
        relevant, held = self.pages["reward"] >= 0.5, self.pages["words"]
        words, present = np.unique(held[held > 0], return_counts=True)
        words, present = words[present >= min_frequency], present[present >= min_frequency]
        in_relevant = np.sort(held[relevant], axis=None)
        hits = in_relevant.searchsorted(words, "right") - in_relevant.searchsorted(words)
        # The gain is the classes' entropy, which is the same for every word, less this.
        left = _entropy(hits, present) + _entropy(relevant.sum() - hits, len(held) - present)
        return np.asarray(words[np.lexsort((-present, left.round(9)))[:count]])

    def to_state(self) -> State:
        return {"format": FORMAT_VERSION, "added": self.added, "pages": self.pages}

    def load_state(self, state: State) -> None:
        pages, self.added = state["pages"], 0
        self._places.clear()
        for place in range(len(pages)):
            self.add(pages[place : place + 1])
        if len(pages) >= len(self._records):
            self.added = state["added"]


def _entropy(hits: NDArray[np.intp], pages: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the entropy of relevance among so many pages, times their number."""
    share = hits / np.maximum(pages, 1)
    return np.asarray(pages * (entr(share) + entr(1 - share)))


def bags(
    pages: NDArray[np.void], vocabulary: NDArray[np.uint32], *, binary: bool
) -> NDArray[np.float32]:
    """Return a row for each page, with a column for each word of a sorted vocabulary."""
    rows = np.zeros((len(pages), len(vocabulary)), np.float32)
    row, at = np.nonzero(np.isin(pages["words"], vocabulary) & (pages["counts"] > 0))
    column = vocabulary.searchsorted(pages["words"][row, at])
    # Raw counts would saturate the sigmoids.
    rows[row, column] = 1 if binary else np.log2(1.0 + pages["counts"][row, at]) / 2
    return rows
