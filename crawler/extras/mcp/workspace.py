"""The server's folder and settings. Whatever an agent names is checked here."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from crawler.inputs.urls import is_one_url
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.sqlite_file import FILE_NAME
from crawler.utils.networks import PrivateNetworks, literal_address
from crawler.workflows.jobs import open_job
from models.errors import FocusError
from models.page.urls import host_of, resolve

_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
_EXPORTS = "_exports"  # which no job can be called
_PER_JOB = ("JOBDIR", "FOCUS_JOB", "FOCUS_SEEDS", "FOCUS_SINCE", "FEEDS")


class Workspace:
    """Turns an agent's words into paths, URLs and settings, or raises `FocusError`.

    Attributes:
        settings: Those with which the server was started, for each command that it runs.
    """

    def __init__(self, folder: Path, options: Options) -> None:
        if named := [name for name in _PER_JOB if options.settings[name]]:
            raise FocusError(f"The server runs many jobs, and so takes no {named[0]}.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FocusError(f"The folder {folder} cannot be made: {error.strerror}.") from error
        self._folder, self._options = folder, options
        self._is_shared = bool(options["FOCUS_REDIS_URL"])
        self._networks = PrivateNetworks(options["FOCUS_ALLOW_PRIVATE"])
        given = filter(options.is_given, map(str, options.settings))
        self.settings: dict[str, Any] = {name: options.settings[name] for name in given}
        self.settings["FOCUS_TRUST_SEEDS"] = False

    def folder_of(self, job: str) -> Path:
        """Return the folder of a job, which need not exist."""
        return self._inside(self._folder, job)

    def address_of(self, job: str) -> str:
        """Return what the commands take as JOB."""
        folder = self.folder_of(job)
        if self._is_shared and Path(job, FILE_NAME).exists():  # the commands would prefer that
            raise FocusError(f"The name {job} is taken; choose another.")
        return job if self._is_shared else str(folder)

    def crawl_settings(self, job: str) -> dict[str, Any]:
        """Return the settings of a job's crawl."""
        return self.settings | ({"FOCUS_JOB": self.address_of(job)} if self._is_shared else {})

    def open(self, job: str) -> closing[Store]:
        """Open a job for reading."""
        return closing(open_job(self.address_of(job), self._options))

    def names(self) -> list[str]:
        """Return the names of the jobs."""
        folders = (path for path in self._folder.iterdir() if path.is_dir())
        return sorted(path.name for path in folders if _NAME.fullmatch(path.name))

    def export_path(self, name: str, ending: str) -> Path:
        """Return where an export of that name goes."""
        (self._folder / _EXPORTS).mkdir(exist_ok=True)
        return self._inside(self._folder / _EXPORTS, name, ending)

    def budget(self, wanted: int | None) -> int | None:
        """Return a job's budget. One with which the server was started is the most."""
        limit = self._options["FOCUS_BUDGET"] if self._options.is_given("FOCUS_BUDGET") else 0
        if wanted and 0 < limit < wanted:
            raise FocusError(f"This server allows a budget of at most {limit:,}.")
        return wanted

    def urls(self, texts: Sequence[str]) -> list[str]:
        """Return the URLs. Anything else would be taken for a file's name."""
        for text in texts:
            if not (is_one_url(text) and (url := resolve("", text))):
                raise FocusError(f"{text[:100]!r} is not one whole http or https URL.")
            # The crawl's own guard decides, also on names and redirects. This answers sooner.
            host = host_of(url)
            address = None if self._networks.allows_host(host) else literal_address(host)
            if address and not self._networks.allows(address):
                raise FocusError(
                    f"{host} is a private address, and the server was not started to allow it."
                )
        return list(texts)

    def _inside(self, folder: Path, name: str, ending: str = "") -> Path:
        if not _NAME.fullmatch(name):
            raise FocusError("A name has up to 64 letters, digits, - and _, and is no path.")
        path = folder / f"{name}{ending}"
        if path.resolve().parent != folder:
            raise FocusError(f"{name} is a link that leads out of the server's folder.")
        return path
