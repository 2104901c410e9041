"""`focused pack`: copy a model, seeds or examples into the project, to travel in its egg."""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from scrapy.utils.conf import closest_scrapy_cfg

from crawler.command import FocusCommand, tell
from models.errors import FocusError

_NAME = re.compile(r"[A-Za-z0-9][\w-]*")


class Command(FocusCommand):
    example = "birds birds-model seeds.txt"
    argument_counts = range(2, 1_000)

    def syntax(self) -> str:
        return "NAME FILE_OR_FOLDER..."

    def short_desc(self) -> str:
        return "Pack a model, seeds or examples, for scrapyd-deploy to ship"

    def long_desc(self) -> str:
        return f"{self.short_desc()}. Whatever was packed as NAME before is replaced."

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.inputs.files import PACKED

        name, *files = args
        if not _NAME.fullmatch(name):
            raise FocusError(f"The name {name!r} must be letters, digits, - and _ alone.")
        target = _packed_folder() / name
        sources = _sources(files, target)
        with tempfile.TemporaryDirectory() as staging:  # a source may be inside the target
            for child, source in sources.items():
                _copy(source, Path(staging, child))
            shutil.rmtree(target, ignore_errors=True)
            _copy(Path(staging), target)
        tell("Packed. After scrapyd-deploy, give these in place of the paths:")
        for child in sources:
            print(f"{PACKED}{name}/{child}")


def _packed_folder() -> Path:
    config = closest_scrapy_cfg()
    folder = Path(config).parent / "crawler" / "packed"
    if not config or not folder.is_dir():
        raise FocusError("Run `pack` in the project's folder, where scrapyd-deploy runs.")
    return folder


def _sources(files: list[str], target: Path) -> dict[str, Path]:
    """Return the files by their packed name. A damaged model is refused here, not later."""
    from crawler.inputs.files import require
    from models.model import FILE_NAME, Model

    sources: dict[str, Path] = {}
    for file in files:
        path = require(file)
        if path.resolve() in target.resolve().parents:
            raise FocusError(f"{file} holds the project itself; name the files to pack.")
        if path.name.startswith(".") or not path.name:
            raise FocusError(f"An egg leaves hidden files out; give {file} by a plain name.")
        if sources.setdefault(path.name, path) != path:
            raise FocusError(f"Two of the files are called {path.name}; rename one.")
        if (path / FILE_NAME).is_file():
            Model.load(path)
    return sources


def _copy(source: Path, target: Path) -> None:
    """Copy a file or folder without its permissions, so that it can be replaced later."""
    if source.is_dir():
        target.mkdir()
        for child in source.iterdir():
            if not child.name.startswith("."):
                _copy(child, target / child.name)
    else:
        shutil.copyfile(source, target)
