"""The lines that RAP has added to the training set."""

import heapq
import zlib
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
        self._site_sizes: dict[str, int] = {}
        self._ranks: list[tuple[int, str]] = []  # a heap with the highest hash on top

    def __len__(self) -> int:
        return len(self._sites)

    def items(self) -> list[tuple[str, str]]:
        """Each line with its site."""
        return list(self._sites.items())

    def add(self, lines: Iterable[str], site: str) -> None:
        for line in lines:
            if self._site_sizes.get(site, 0) >= self._options.rap_site_lines:
                return
            if line in self._sites:
                continue
            self._sites[line] = site
            self._site_sizes[site] = self._site_sizes.get(site, 0) + 1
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
        return {"lines": self.items(), "accepted": self.accepted}

    def load(self, state: State) -> None:
        for line, site in state["lines"]:
            self.add([line], site)
        self.accepted = state["accepted"]


def rank(text: str, seed: int) -> int:
    """A place in a random order that is the same in every process."""
    return zlib.crc32(f"{seed} {text}".encode(errors="replace"))
