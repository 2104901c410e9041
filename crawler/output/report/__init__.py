"""A job as one HTML file, which needs no other and makes no request."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from crawler.output.files import write_file
from crawler.output.report.learning import learning_of
from crawler.output.report.overview import overview_of
from crawler.output.report.pages import page_table
from crawler.runtime.jobs import job_options
from crawler.storage.base import Store
from crawler.utils.log import printable

__all__ = ["write_report"]


def write_report(store: Store, path: Path | str, job: str = "JOB") -> None:
    """Write the report of a job, which may be running. `job` is its name in commands."""
    options = job_options(store)
    fetches = [fetch for fetch, _ in store.journal()]  # one view of a journal that may be growing
    style, script = _resource("report.css"), _resource("report.js")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": "{:,}".format, "printable": printable}
    chunks = environment.from_string(_resource("report.html")).generate(
        overview=overview_of(store, fetches, options, job),
        learning=learning_of(store, options),
        pages=page_table(store, fetches, options["FOCUS_THRESHOLD"]),
        style=style,
        style_digest=_digest(style),
        script=script,
        script_digest=_digest(script),
    )
    with write_file(Path(path)) as file:
        file.writelines(chunk.encode(errors="replace") for chunk in chunks)


def _resource(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8").replace("\r\n", "\n")


def _digest(source: str) -> str:
    """Return the hash by which the content security policy admits our own style or script."""
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
