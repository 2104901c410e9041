"""A job as one HTML file, which needs no other and makes no request."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote

from jinja2 import Environment, FunctionLoader, StrictUndefined

from crawler.options import Options
from crawler.output.files import write_file
from crawler.output.report.learning import learning_of
from crawler.output.report.outlook import outlook_of
from crawler.output.report.overview import overview_of
from crawler.output.report.pages import PageTable
from crawler.storage.base import Store
from crawler.utils.log import printable
from crawler.workflows.jobs import current_models, job_options
from models.verdict import Judge

__all__ = ["write_report"]

_SCRIPTS = ("pages.js", "marks.js", "search.js", "rows.js", "sample.js", "table.js")


def write_report(
    store: Store, path: Path | str, job: str = "JOB", given: Options | None = None
) -> None:
    """Write the report of a job, which may be running. `job` is its folder or shared name.

    Of the `given` options, only those count that say where the sentence models are.
    """
    options = job_options(store)
    fetches = [fetch for fetch, _ in store.journal()]  # one view of a journal that may be growing
    model, policy = current_models(store, options, given)
    if model.detector and options.detector.min_objects > 1:
        model.detector.min_objects = options.detector.min_objects
    threshold, use_filter = options["FOCUS_THRESHOLD"], options.filter is not None
    judge = Judge(model, threshold, options.languages, use_filter, options.page_types)
    style, script = _resource("report.css"), "\n".join(map(_resource, _SCRIPTS))
    environment = Environment(
        loader=FunctionLoader(_resource),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "printable": printable, "unquote": unquote}
    chunks = environment.get_template("report.html").generate(
        overview=overview_of(store, fetches, judge, options, job),
        outlook=outlook_of(store, fetches, policy, options, job),
        learning=learning_of(store, fetches, model, policy),
        pages=PageTable(store, fetches, judge).packed(),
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
