"""The evaluation data, which is kept outside the project."""

import json
import lzma
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("BENCHMARK_DATA", Path(__file__).resolve().parents[2] / "shared"))


def records(path: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def f1(hits: int, said: int, true: int) -> float:
    return 2 * hits / max(said + true, 1)
