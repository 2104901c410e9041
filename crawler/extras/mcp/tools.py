"""The tools. Each runs the command of its kind, and its docstring is what the agent reads."""

import asyncio
from typing import Annotated, Any, Literal

from pydantic import Field

import focused
from crawler.extras.mcp import replies
from crawler.extras.mcp.crawls import Crawl, Crawls
from crawler.extras.mcp.replies import Reply
from crawler.extras.mcp.workspace import Workspace
from crawler.inputs.marks import Mark
from crawler.output.diagnosis import diagnose, has_dried_up
from crawler.output.samples import random_sample, share_in_words
from crawler.storage.changes import Changes
from crawler.workflows.corrections import JobMarks
from crawler.workflows.jobs import is_since_job, job_options, stored_status
from models.errors import FocusError

Words = Annotated[str, Field(max_length=2_000)]
Url = Annotated[str, Field(max_length=4_096)]
Urls = Annotated[list[Url], Field(max_length=200)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Limit = Annotated[int, Field(ge=1)]
Length = Annotated[int, Field(ge=0, description="How many characters of each page's text.")]

_MOST_PAGES, _LONGEST_TEXT, _LONGEST_NOTE = 50, 2_000, 500
_LONGEST_WAIT = 50  # seconds, which is within a client's usual patience
_LEAST_SAMPLE = 10


class Tools:
    """What an agent can do with the jobs of one folder."""

    READING = ("jobs", "status", "results", "read", "review")
    WRITING = ("crawl", "stop", "mark", "export")

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._crawls = workspace, Crawls()

    async def crawl(
        self,
        job: str,
        seeds: Urls | Url | None = None,
        topic: Words | None = None,
        budget: Annotated[int, Field(ge=1, le=10**9)] | None = None,
        exclude: Words | None = None,
        site: bool = False,
        search: Literal["wikipedia"] | None = None,
        examples: Urls | None = None,
        objects: Annotated[list[Words], Field(max_length=500)] | None = None,
        refresh: str | None = None,
    ) -> Reply:
        """Start a crawl, or continue one with a larger budget. Returns at once: see `status`.

        job: a name of your choice. A job remembers its seeds and topic.
        seeds: the URLs to start from. Or give search="wikipedia" to have some found.
        topic, exclude: what is wanted and what is not, in a sentence each.
        budget: the most requests over all runs of the job. A site gets about one a second.
        site: stay on the seeds' sites. Without a topic, take every page.
        examples: the URLs of wanted pages.
        objects: a dozen example lines of a list that a page must hold, such as ingredients.
        refresh: an earlier job, to find what is new, changed, moved and gone since.
        """
        workspace, folder = self._workspace, self._workspace.folder_of(job)
        self._crawls.require_idle(job)
        self._crawls.require_room()
        lines = folder / "objects.txt"
        items = focused.crawl(
            workspace.urls([seeds] if isinstance(seeds, str) else seeds or []),
            topic,
            examples=workspace.urls(examples or []),
            budget=workspace.budget(budget),
            job=folder,
            site=site,
            refresh=workspace.address_of(refresh) if refresh else None,
            settings=workspace.crawl_settings(job),
            exclude=exclude,
            search=search,
            objects=lines if objects else None,
        )
        folder.mkdir(exist_ok=True)
        if objects:
            lines.write_text("\n".join(objects), encoding="utf-8", errors="replace")
        self._crawls[job] = Crawl(items)
        return {"job": job, "state": "running"}

    async def status(self, job: str, wait: Annotated[float, Field(ge=0)] = 0) -> Reply:
        """Tell how a job is doing. `state` is "running", "failed", or why it has stopped.

        wait: first wait up to this many seconds, 50 at most, for the crawl to end.
        """
        if (crawl := self._crawls.get(job)) and wait:
            await crawl.wait(min(wait, _LONGEST_WAIT))
        return await asyncio.to_thread(self._status, job, crawl.status if crawl else None)

    async def stop(self, job: str) -> Reply:
        """Stop a crawl. Nothing is lost, and `crawl` continues it."""
        if crawl := self._crawls.get(job):
            await crawl.stop()
        return await self.status(job)

    def jobs(self) -> Reply:
        """List the names of the jobs."""
        return {"jobs": self._workspace.names()[:200]}

    def results(
        self, job: str, offset: Offset = 0, limit: Limit = 10, length: Length = 300
    ) -> Reply:
        """List a job's relevant pages, also while it runs. Go on from `next_offset`."""
        with self._workspace.open(job) as store:
            limit, length = min(limit, _MOST_PAGES), min(length, _LONGEST_TEXT)
            return replies.results_of(store, offset, limit, length)

    def read(self, job: str, url: Url, offset: Offset = 0) -> Reply:
        """Read one of a job's pages as Markdown, in parts. Go on from `next_offset`."""
        with self._workspace.open(job) as store:
            return replies.part_of(store, url, offset)

    def review(
        self, job: str, limit: Limit = 10, length: Length = 600, sample: bool = False
    ) -> Reply:
        """Give the pages most worth a `mark`: those of which the filter is least certain.

        sample: give random results instead. Mark all of them to learn how many are right.
        """
        with self._workspace.open(job) as store:
            limit, length = min(limit, _MOST_PAGES), min(length, _LONGEST_TEXT)
            return replies.pages_to_mark(store, limit, length, at_random=sample)

    def mark(
        self,
        job: str,
        marks: Annotated[dict[Url, bool], Field(max_length=1_000)] | None = None,
        topic: Words | None = None,
        exclude: Words | None = None,
    ) -> Reply:
        """Teach the filter, and judge all of a stopped job's pages again, without fetching.

        marks: by URL, true for a wanted page and false for an unwanted one.
        topic, exclude: replace the job's own.
        """
        self._crawls.require_idle(job)
        reply, workspace = self._about_marks(job, marks or {}), self._workspace
        address, settings = workspace.address_of(job), workspace.settings
        done = focused.rejudge(address, marks, topic=topic, exclude=exclude, settings=settings)
        return done._asdict() | reply

    def export(
        self,
        job: str,
        format: Literal["jsonl", "csv", "markdown"] = "jsonl",
        name: str | None = None,
        rows: Literal["pages", "chunks", "records", "changes"] = "pages",
        permitted: Literal["train-ai", "ai-input", "search"] | None = None,
        prune: bool = False,
    ) -> Reply:
        """Write a job's results into the server's folder, and give their path.

        format: "markdown" writes a folder with a file for each page.
        name: of the file or folder, without an ending. By default the job's.
        permitted: leave out the pages whose publishers refuse this use.
        prune: after a refresh, remove the pages that have moved or gone from the folder.
        """
        workspace, is_folder = self._workspace, format == "markdown"
        path = workspace.export_path(name or job, "" if is_folder else f".{format}")
        options: dict[str, Any] = {"rows": rows, "permitted": permitted, "prune": prune}
        target = f"{path}/" if is_folder else path
        focused.export(workspace.address_of(job), target, settings=workspace.settings, **options)
        return {"path": str(path)}

    async def close(self) -> None:
        """Stop every crawl."""
        await asyncio.gather(*(crawl.stop() for crawl in self._crawls.values()))

    def _status(self, job: str, own: dict[str, Any] | None) -> Reply:
        status, notes = own or {}, []
        try:
            with self._workspace.open(job) as store:
                progress = store.progress()
                status = stored_status(store) | status
                status |= {"spent": progress.spent, "found": progress.found}
                if status.get("state") != "running":
                    notes = [diagnose(store, job_options(store))]
                    notes += ["The finds have dried up: try other seeds."] * has_dried_up(store)
                if is_since_job(store):
                    notes.append(f"Since the earlier job: {Changes(store).describe()}.")
        except FocusError:
            if own is None:  # else the crawl has yet to make its job, or has failed to
                raise
        notes = [*status.get("notices", ()), *filter(None, notes)]
        return {
            "job": job,
            "state": status.get("state", "failed"),
            **{name: status.get(name, 0) for name in ("spent", "budget", "found")},
            "error": replies.plain(status.get("error") or "")[:_LONGEST_NOTE] or None,
            "notes": [replies.plain(note)[:_LONGEST_NOTE] for note in notes],
        }

    def _about_marks(self, job: str, marks: dict[str, bool]) -> Reply:
        """Return which marks miss the job, and what they say if they cover a random sample."""
        with self._workspace.open(job) as store:
            known = JobMarks(store)
            sample = random_sample((f for f, _ in store.journal()), known.wanted, _MOST_PAGES)
            known.add({url: Mark(wanted, 0.0) for url, wanted in marks.items()})
        reply: Reply = {"marks_on_unknown_pages": len(known.unknown)}
        drawn = [fetch.url for fetch in sample[: len(marks)]]
        if len(drawn) >= _LEAST_SAMPLE and marks.keys() == set(drawn):
            reply["right_before"] = share_in_words(sum(marks.values()), len(marks))
        return reply
