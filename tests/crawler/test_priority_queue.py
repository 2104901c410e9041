import numpy as np

from crawler.frontier.priority_queue import PriorityQueue
from models.value.baselines import ParentRelevance


class Reversible(ParentRelevance):
    sign = 1

    def values(self, link_features):
        return self.sign * super().values(link_features)


def filled(values, hosts=None, capacity=10_000, urgent=()):
    policy, keys = Reversible(), range(len(values))
    priority_queue, link_features = (
        PriorityQueue(policy, capacity),
        np.zeros(len(values), policy.dtype),
    )
    link_features["priority"] = values
    priority_queue.put(
        keys, hosts or ["a"] * len(values), link_features, values, [k in urgent for k in keys]
    )
    return priority_queue, policy


def test_queue_gives_urgent_links_then_the_best_then_the_oldest():
    priority_queue, _ = filled([0.5, 0.9, 0.5, 0.1], urgent=[3])
    order = []
    while choice := priority_queue.best():
        order.append(choice.key)
        priority_queue.discard(choice.key)
    assert order == [3, 1, 0, 2]


def test_queue_chooses_among_open_hosts_only():
    priority_queue, _ = filled([0.9, 0.5, 0.1], ["a", "b", "c"])
    assert priority_queue.best(closed=["a"]).host == "b"
    assert priority_queue.best(closed=["a"], only=["a", "c"]).host == "c"
    assert priority_queue.best(closed=["a", "b", "c"]) is None


def test_rotating_rescoring_reaches_the_bottom_of_a_long_queue():
    priority_queue, policy = filled(np.arange(5_000.0).tolist()[::-1])
    for _ in range(3):
        priority_queue.refresh(weights_moved=False)
    policy.sign = -1
    priority_queue.refresh(weights_moved=False)
    assert priority_queue.best().key == 0
    for _ in range(25):
        priority_queue.refresh(weights_moved=True)
    assert priority_queue.best().key == 4_999


def test_trimming_drops_the_worst_links_but_leaves_each_host_some():
    priority_queue, _ = filled([*range(1, 200), 0], ["a"] * 199 + ["b"], capacity=100)
    dropped = priority_queue.trim()
    assert len(priority_queue) <= 100
    assert sorted(dropped) == list(range(200 - len(priority_queue)))
    assert 199 in priority_queue
