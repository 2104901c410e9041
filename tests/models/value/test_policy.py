"""What every policy promises the frontier."""

import numpy as np
import pytest

from models.errors import FocusError
from models.storage import pack, unpack
from models.value import PolicyOptions
from models.value.options import METHODS
from tests.models.value.toy import Crawl, Web, policy_for

every_policy = pytest.mark.parametrize("method", METHODS)


def tangled_web():
    random, web = np.random.default_rng(0), Web()
    names = ["", *(f"{'owls' if n % 4 == 0 else 'misc'}/{n}.html" for n in range(200))]
    for name in names[:180]:
        links = [(names[n], f"page {n}") for n in random.choice(201, 8, replace=False)]
        relevant = name.startswith("owls")
        text = "owl talon night" if relevant else "tax form office"
        web.add(name, [link for link in links if link[0] != name], text=text, score=float(relevant))
    return web


@every_policy
def test_same_seed_gives_the_same_crawl(method):
    first, second = (Crawl(tangled_web(), policy_for(method)).run(40) for _ in range(2))
    assert first.fetched == second.fetched
    assert len(first.fetched) == 40


@every_policy
def test_policy_restored_from_a_checkpoint_crawls_on_as_if_never_stopped(method):
    whole = Crawl(tangled_web(), policy_for(method, replay_size=20)).run(60)
    crawl = Crawl(tangled_web(), policy_for(method, replay_size=20)).run(30)
    saved = unpack(pack({"weights": crawl.policy.weights(), "memory": crawl.policy.memory()}))
    crawl.policy = policy_for(method, replay_size=20)
    crawl.policy.load_weights(saved["weights"])
    crawl.policy.load_memory(saved["memory"])
    assert crawl.run(60).fetched == whole.fetched


@every_policy
def test_worker_that_only_observes_transitions_values_links_as_the_leader_does(method):
    crawl, worker = Crawl(tangled_web(), policy_for(method)).run(40), policy_for(method)
    for transition in crawl.transitions:
        worker.observe(transition)
    worker.load_weights(unpack(pack(crawl.policy.weights())))
    link_features = np.concatenate(list(crawl.waiting.values()))
    assert worker.values(link_features) == pytest.approx(
        crawl.policy.values(link_features), rel=1e-3
    )


@every_policy
@pytest.mark.parametrize("size", [5, 50])
def test_job_resumes_with_another_replay_size(method, size):
    crawl = Crawl(tangled_web(), policy_for(method, replay_size=20)).run(30)
    memory, crawl.policy = crawl.policy.memory(), policy_for(method, replay_size=size)
    crawl.policy.load_memory(memory)
    assert len(crawl.run(45).fetched) == 45


@every_policy
def test_records_and_transitions_stay_small_on_a_huge_page(method):
    web = Web()
    text = " ".join(f"word{n}" for n in range(5_000))
    web.add("", [(f"p{n}", f"anchor {n}") for n in range(2_000)], text=text)
    crawl = Crawl(web, policy_for(method)).run(1)
    assert crawl.policy.dtype.itemsize <= 350
    assert len(crawl.transitions[0]) < 4_000


@every_policy
def test_empty_batches_and_empty_jobs_are_no_trouble(method):
    policy = policy_for(method)
    policy.train_offline([])
    assert policy.values(policy.blank([])).shape == (0,)
    assert policy.preferences(5) == []


@pytest.mark.parametrize(
    "bad",
    [
        {"method": "depth"},
        {"discount": 1.0},
        {"discount": float("nan")},
        {"trace_decay": -0.1},
        {"learning_rate": 0},
        {"replay_size": 0},
        {"yafc_words": 0},
    ],
)
def test_bad_policy_options_are_named(bad):
    with pytest.raises(FocusError, match=next(iter(bad)).replace("_", " ").replace("method", "td")):
        PolicyOptions(**bad)
