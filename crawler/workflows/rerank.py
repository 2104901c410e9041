"""Trains a job's policy afresh after a rejudge, and ranks the waiting links again.

A policy's statistics and link features come from the old scores and cannot be patched, so a new
policy repeats the job with the new ones. That takes about half as long as the crawl did, and only
a further crawl needs it. So it waits until then, however many rounds of marks come first.
"""

from collections.abc import Callable
from contextlib import closing

from crawler.frontier.result import Result
from crawler.learning.learner import load_checkpoint
from crawler.learning.replay import Replay, stored_reward
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome
from crawler.workflows.jobs import (
    STALE_RANKING,
    is_since_job,
    job_options,
    policy_for,
    stored_marks,
    stored_settings,
)
from models.model import Model
from models.page import Page
from models.verdict import UNWANTED_TYPES, Judge, Verdict

_LEAST_STEP, _MOST_STEPS = 250, 20


def rerank(job: Store, model: Model, progress: Callable[[str], None], into: Store) -> None:
    """Learn from `job`, and store the policy and the priorities in it or in a job that follows."""
    options, marks, fetched = job_options(job), stored_marks(job), job.progress().fetched
    policy, report = policy_for(model, options), Stages(progress, fetched)
    if is_since_job(job) and (checkpoint := load_checkpoint(job)):
        policy.load_weights(checkpoint["weights"])  # an earlier job's share is in no journal
    has_custom_reward = stored_settings(job).get("own_reward")

    def result_of(fetch: Fetch, page: Page | None) -> Result:
        report("Ranking the waiting links by the new verdicts", fetch)
        is_kept = has_custom_reward and marks.get(fetch.url, True)
        worth = 0 if fetch.detail in UNWANTED_TYPES.values() else None
        result = Result(Outcome(fetch.outcome), page=page)
        verdict = Verdict(fetch.found, fetch.score, reward=worth)
        result.settle(verdict, stored_reward(job, fetch) if is_kept else None)
        return result

    with closing(Replay(Judge(model), policy, options)) as replay:
        for _ in replay.repeat(job, result_of):
            pass
        replay.rank_waiting_links(into)
        checkpoint_entries = replay.learner.checkpoint(into.progress().fetched)
    into.save({"checkpoint": checkpoint_entries["checkpoint"], STALE_RANKING: b""})


class Stages:
    """Tells of each pass over a job's journal as it begins, and now and then during it."""

    def __init__(self, progress: Callable[[str], None], fetched: int) -> None:
        self._progress, self._fetched, self._stage = progress, fetched, ""

    def __call__(self, stage: str, fetch: Fetch) -> None:
        if stage != self._stage:
            self._stage = stage
            self._progress(stage)
        elif fetch.number % max(_LEAST_STEP, self._fetched // _MOST_STEPS) == 0:
            self._progress(f"{stage}: {fetch.number:,} of {self._fetched:,}")
