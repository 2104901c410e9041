"""An earlier job's pages, presented to a policy as if it had fetched them itself."""

from collections.abc import Iterator

import numpy as np

from crawler.frontier.scope import looks_like_page
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.records import Outcome, Part
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.model import Model
from models.page import Page
from models.page.urls import url_key
from models.storage import State
from models.value import Policy, Visit, make_policy
from models.verdict import Judge


def train_offline(store: Store, model: Model, options: Options) -> State:
    """The weights that the chosen policy learns from the job, rewarded by this model."""
    if not store.progress().fetched:
        raise FocusError("The job has fetched nothing to learn from.")
    policy = make_policy(options.policy, model.filter)
    observer = make_policy(options.policy, model.filter)
    policy.train_offline(_visits(store, judge_for(model, options), observer))
    return policy.weights()


def _visits(store: Store, judge: Judge, observer: Policy) -> Iterator[Visit]:
    """`observer` gathers each link's evidence, as the frontier would have."""
    wanted = {url_key(fetch.url) for fetch, _ in store.journal()}
    link_features: dict[int, bytes] = {}
    rewards: dict[int, float] = {}
    nothing = bytes(observer.dtype.itemsize)
    for fetch, parts in store.journal(parts=[Part.PAGE]):
        if fetch.outcome in (Outcome.REDIRECT, Outcome.REFUSED):
            continue
        key = url_key(fetch.url)
        page = Page.from_bytes(parts[Part.PAGE]) if Part.PAGE in parts else None
        score = judge(page).score if page else 0.0
        rewards[key] = score if fetch.outcome == Outcome.PAGE else 0.0
        own = link_features.pop(key, None) or observer.blank([fetch.url]).tobytes()
        links = {url_key(k.url): k for k in (page.links if page else ()) if looks_like_page(k.url)}
        known = bytearray().join(link_features.get(link, nothing) for link in links)
        visit = Visit(
            url=fetch.url,
            key=key,
            depth=fetch.depth,
            link_features=np.frombuffer(bytearray(own), observer.dtype),
            page=page,
            score=score,
            reward=rewards[key],
            links=list(links.values()),
            link_keys=np.array(list(links), np.int64),
            outlink_features=np.frombuffer(known, observer.dtype),
            is_new=np.array([k not in link_features and k not in rewards for k in links], np.bool_),
            is_fetched=np.array([link in rewards for link in links], np.bool_),
            link_rewards=np.array([rewards.get(link) for link in links], np.float32),
        )
        yield visit
        updated, transition = observer.examine(visit)
        observer.observe(transition)
        for link, record in zip(visit.link_keys[~visit.is_fetched].tolist(), updated, strict=True):
            if link in wanted:  # the others' evidence is never asked for, and would fill memory
                link_features[link] = record.tobytes()
