"""The commands as functions."""

import json
import os
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, overload

from focused.errors import FocusError
from focused.process import Items, output_of

Name = str | os.PathLike[str]
Names = Name | Iterable[Name]
Pages = Name | Iterable[Name | Mapping[str, Any]]
Settings = Mapping[str, Any] | None

_ARGUMENTS = ("exclude", "objects", "model", "since", "search")


def crawl(
    seeds: Names | None = None,
    topic: str | None = None,
    *,
    examples: Pages = (),
    counterexamples: Pages = (),
    budget: int | None = None,
    job: Name | None = None,
    site: bool = False,
    refresh: Name | None = None,
    settings: Settings = None,
    **arguments: Names | None,
) -> Items:
    """Crawl, and yield each relevant page as it is found.

    Args:
        seeds: URLs, or a file of them.
        topic: A few words or a sentence.
        examples: Wanted pages: files, folders, URLs, or items.
        counterexamples: Unwanted pages, likewise.
        budget: The most requests that the job sends.
        job: A folder that keeps the job. Crawling it again goes on, with the first find that
            an earlier call has not yielded. With FOCUS_REDIS_URL, the name of a shared job.
        site: Whether to stay on the seeds' sites. Without a topic, every page is then taken.
        refresh: As `since`, but it checks the results first, and also yields the changed ones.
        settings: Any settings, by name.
        **arguments: `exclude`, `objects`, `model`, `since` and `search`, as for the command.

    Returns:
        The items, as dictionaries. Reading them raises `FocusError` if the crawl fails.
    """

    def command(folder: Path) -> tuple[list[str], Mapping[str, Any]]:
        # The command refuses the unknown ones in its own words.
        words = [f"-a{name}=" for name in arguments if name not in _ARGUMENTS]
        known = {name: arguments.get(name) for name in _ARGUMENTS}
        values = _settings(settings, seeds=seeds, topic=topic, budget=budget, **known)
        values |= _examples(folder, examples=examples, counterexamples=counterexamples)
        words += ["--site"] * site + ([f"--refresh={os.fspath(refresh)}"] if refresh else [])
        is_shared = values.get("FOCUS_REDIS_URL") and not values.get("FOCUS_JOB")
        place = {"FOCUS_JOB" if is_shared else "JOBDIR": job} if job else {}
        return ["crawl", *words], values | place

    return Items(command)


def train(
    model: Name,
    topic: str | None = None,
    *,
    exclude: str | None = None,
    examples: Pages = (),
    counterexamples: Pages = (),
    objects: Name | None = None,
    settings: Settings = None,
) -> Path:
    """Train a model, save it in the folder `model`, and return that folder.

    The other arguments are those of `crawl`. Raises `FocusError` for bad input.
    """

    def command(folder: Path) -> tuple[list[str], Mapping[str, Any]]:
        values = _settings(settings, topic=topic, exclude=exclude, objects=objects)
        values |= _examples(folder, examples=examples, counterexamples=counterexamples)
        return ["train", os.fspath(model)], values

    output_of(command)
    return Path(model)


def judge(model: Name, pages: Pages, *, explain: bool = False, settings: Settings = None) -> Items:
    """Yield the item of every page, relevant or not, in order.

    Args:
        model: A folder from `train`, or a job.
        pages: Files, folders, URLs, or dictionaries with `html`, or `title` and `text`.
        explain: Whether to add the words, votes and rules that decided.
        settings: Any settings, by name.

    Returns:
        The items. Reading them raises `FocusError` if the model or a file cannot be read.
    """

    def command(folder: Path) -> tuple[list[str], Mapping[str, Any]]:
        sources = _sources(pages, folder / "pages") or [_save([], folder / "none.jsonl")]
        return ["judge", os.fspath(model), *sources, *["--explain"] * explain], settings or {}

    return Items(command)


class Rejudged(NamedTuple):
    """What a rejudge did: the job's results now, and how many pages it judged, gained and lost."""

    found: int
    judged: int
    gained: int
    lost: int


def rejudge(
    job: Name,
    marks: Mapping[str, bool] | Name | None = None,
    *,
    topic: str | None = None,
    exclude: str | None = None,
    objects: Name | None = None,
    save: Name | None = None,
    settings: Settings = None,
) -> Rejudged:
    """Learn from marks or new words, and judge a job's stored pages again.

    Args:
        job: The job's folder, or the name of a shared one.
        marks: By URL, whether the page is wanted; or a file of marks.
        topic: What is wanted, from now on.
        exclude: What is not wanted, from now on. "" removes the job's exclusion.
        objects: A file with example lines of the object that a result must hold.
        save: A folder in which to save the corrected model as well.
        settings: Any settings, by name.

    Raises:
        FocusError: For bad input, or if the job is being crawled.
    """

    def command(folder: Path) -> tuple[list[str], Mapping[str, Any]]:
        file = _save_marks(marks, folder / "marks") if isinstance(marks, Mapping) else marks
        words = ["rejudge", os.fspath(job), *([os.fspath(file)] if file else [])]
        words += [f"--save={os.fspath(save)}"] if save else []
        return words, _settings(settings, topic=topic, exclude=exclude, objects=objects)

    status: dict[str, Any] = {}
    output_of(command, status)
    return Rejudged(*(status[name] for name in Rejudged._fields))


@overload
def export(
    job: Name, target: None = None, *, settings: Settings = None, **options: Any
) -> Items: ...
@overload
def export(job: Name, target: Name, *, settings: Settings = None, **options: Any) -> Name: ...
def export(
    job: Name, target: Name | None = None, *, settings: Settings = None, **options: Any
) -> Items | Name:
    """Yield a job's results, or write them to `target`.

    Args:
        job: The job's folder, or the name of a shared one.
        target: Where to write, as for the command.
        settings: Any settings, by name.
        **options: The command's options, such as `rows="objects"`, `min_score=0.8`, `all=True`.

    Returns:
        Without a target the rows, and else the target once it is written.

    Raises:
        FocusError: If there is no such job, or the target cannot be written.
    """
    words = ["export", os.fspath(job), "-" if target is None else os.fspath(target)]
    for name, value in options.items():
        if isinstance(value, list | tuple | set):
            value = ",".join(map(str, value))
        if value is not None and value is not False:
            words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    if target is None:
        return Items(lambda folder: (words, settings or {}))
    output_of(lambda folder: (words, settings or {}))
    return target


def report(job: Name, output: Name | None = None, *, settings: Settings = None) -> Path:
    """Write a job's report, by default into its folder, and return the file's path.

    Raises `FocusError` if there is no such job, or `output` cannot be written.
    """
    words = ["report", os.fspath(job), *([f"--output={os.fspath(output)}"] if output else [])]
    return Path(output_of(lambda folder: (words, settings or {}))[-1])


def _settings(settings: Settings, **arguments: Any) -> dict[str, Any]:
    given = {f"FOCUS_{name.upper()}": v for name, v in arguments.items() if v is not None}
    return {**(settings or {}), **given}


def _examples(folder: Path, **kinds: Pages) -> dict[str, Any]:
    sources = {kind: _sources(pages, folder / kind) or None for kind, pages in kinds.items()}
    return _settings(None, **sources)


def _sources(pages: Pages, stem: Path) -> list[str]:
    """Return the pages as a command takes them. Dictionaries are saved in files beside `stem`."""
    sources: list[str] = []
    entries: Iterable[Any] = [pages] if isinstance(pages, str | os.PathLike | Mapping) else pages
    for is_record, run in groupby(entries or (), lambda entry: isinstance(entry, Mapping)):
        if is_record:
            sources.append(_save(run, stem.with_suffix(f".{len(sources)}.jsonl")))
        else:
            sources += map(os.fspath, run)
    return sources


def _save_marks(marks: Mapping[str, bool], path: Path) -> str | None:
    for url, mark in marks.items():
        if mark not in (True, False):
            raise FocusError(f"A mark is True or False, and that of {url} is {mark!r}.")
    rows = [{"url": url, "mark": bool(mark)} for url, mark in marks.items()]
    return _save(rows, path) if rows else None


def _save(records: Iterable[Mapping[str, Any]], path: Path) -> str:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(record), default=str) + "\n" for record in records)
    return str(path)
