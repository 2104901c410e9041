"""The `focused` script, and the child process of the Python functions."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

from focused import __version__
from focused.errors import ROOT, is_ours


def main() -> None:
    """Run the command on the command line."""
    if sys.argv[1:] in (["--version"], ["-V"], ["version"]):
        print(f"focused {__version__}")
    else:
        _run(sys.argv[1:], {})


def serve() -> None:
    """Run the command that `focused.process` sends, until that process is done or gone."""
    request = json.loads(sys.stdin.buffer.readline())
    sys.path += [folder for folder in request["path"] if folder not in sys.path]

    def stop_when_told() -> None:
        os.read(sys.stdin.fileno(), 1)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a parent may have it ignored
    threading.Thread(target=stop_when_told, daemon=True).start()
    _run(request["words"], request["settings"], Path(request["status"]))


def _run(words: list[str], settings: dict[str, object], status_file: Path | None = None) -> None:
    if not (is_ours("crawler") and is_ours("models")):
        sys.path.insert(0, str(ROOT))
    from crawler.cli import run

    run(words, settings, status_file)


if __name__ == "__main__":
    main()
