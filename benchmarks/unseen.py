"""Score real crawls of a web with weights that were fitted without it.

    python -m benchmarks.unseen open --given topic

It runs score.py, with these options, on a copy of the project whose filter and link network are
the held-out ones. It needs what `make weights` leaves in the cache.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.data import DATA
from benchmarks.filter.topics import weights_without
from benchmarks.harvest import network_without
from benchmarks.webs import WEBS
from models.storage import pack
from models.value.td.network import SHIPPED_FILE

_ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("web", choices=WEBS)
    args, others = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        for package in ("crawler", "focused", "models"):
            shutil.copytree(_ROOT / package, copy / package)
        shutil.copy(_ROOT / "scrapy.cfg", copy)
        shutil.copy(weights_without(args.web), copy / "models/topic/weights.json")
        network = pack(network_without(args.web).to_state())
        (copy / "models/value/td" / SHIPPED_FILE).write_bytes(network)
        score = [sys.executable, DATA.resolve() / "tools/score.py", "harvest", args.web, *others]
        sys.exit(subprocess.call(score, cwd=copy, env=os.environ | {"PYTHONPATH": name}))


if __name__ == "__main__":
    main()
