"""Trains a crawl policy offline, on the pages of an earlier job."""

from contextlib import closing

from crawler.frontier.result import Result
from crawler.frontier.screening import custom_reward
from crawler.items import PageItem
from crawler.learning.replay import Replay, stored_reward
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome
from crawler.workflows.jobs import stored_settings
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.model import Model
from models.page import Page
from models.storage import State
from models.value import make_policy


def train_policy(job: Store, model: Model, options: Options, *, is_same_topic: bool) -> State:
    """Return the weights that FOCUS_POLICY learns from a job.

    The reward is FOCUS_REWARD if that is set. Otherwise it is the job's own custom reward, if it
    had one and the topic is the same, and else the model's score.
    """
    if not job.progress().fetched:
        raise FocusError("The job has fetched nothing to learn from.")
    judge = judge_for(model, options)
    keeps_rewards = is_same_topic and stored_settings(job).get("own_reward")

    def result_of(fetch: Fetch, page: Page | None) -> Result:
        result = Result(Outcome(fetch.outcome), page=page)
        if page is None or result.outcome is Outcome.SITEMAP:
            return result
        verdict, reward = judge(page), stored_reward(job, fetch) if keeps_rewards else None
        if options.reward and result.outcome is Outcome.PAGE:
            reward = custom_reward(options.reward, PageItem.judged(page, verdict, fetch))
        result.settle(verdict, reward)
        return result

    policy, replayed = (make_policy(options.policy, model.filter) for _ in range(2))
    with closing(Replay(judge, replayed, options)) as replay:
        visit = replay.frontier.ranker.visit
        policy.train_offline(visit(row, result) for row, result in replay.repeat(job, result_of))
    return policy.weights()
