"""The lines that RAP has added to the training set."""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable

from models.lsod.options import DetectorOptions
from models.storage import State


class LinePool:
    """Distinct lines, bounded in all and for each site.

    When full it keeps the lines of lowest hash: an even sample of the whole crawl, which changes
    ever less often, and which a line that is offered twice leaves as it was.
    """

    def __init__(self, options: DetectorOptions) -> None:
        self.accepted = 0
        """How many lines have ever entered."""
        self._options = options
        self._sites: dict[str, str] = {}  # by line
        self._site_sizes: Counter[str] = Counter()
        self._ranks: list[tuple[int, str]] = []  # a heap with the highest hash on top

    def __len__(self) -> int:
        return len(self._sites)

    def lines(self) -> list[str]:
        return list(self._sites)

    def add(self, line: str, site: str) -> None:
        if line in self._sites or self._site_sizes[site] >= self._options.rap_site_lines:
            return
        self._sites[line] = site
        self._site_sizes[site] += 1
        heapq.heappush(self._ranks, (-rank(line, self._options.random_seed), line))
        if len(self) > self._options.rap_capacity:
            self._drop(heapq.heappop(self._ranks)[1])
        self.accepted += line in self._sites

    def _drop(self, line: str) -> None:
        site = self._sites.pop(line)
        self._site_sizes[site] -= 1
        if not self._site_sizes[site]:
            del self._site_sizes[site]

    def to_state(self) -> State:
        return {"lines": list(self._sites.items()), "accepted": self.accepted}

    def load(self, state: State) -> None:
        for line, site in state["lines"]:
            self.add(line, site)
        self.accepted = state["accepted"]


def sample(lines: Iterable[str], size: int, seed: int) -> list[str]:
    """Return at most `size` distinct lines, the same whatever their order."""
    return sorted(set(lines), key=lambda line: (rank(line, seed), line))[:size]


def rank(text: str, seed: int) -> int:
    """Return a position in a random order that is the same in every process."""
    return zlib.crc32(f"{seed} {text}".encode(errors="replace"))
