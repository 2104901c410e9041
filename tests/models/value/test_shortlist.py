import numpy as np

from models.value.baselines import ParentRelevance
from models.value.shortlist import Shortlist


class Reversible(ParentRelevance):
    sign = 1

    def values(self, evidence):
        return self.sign * super().values(evidence)


def filled(values, hosts=None, capacity=10_000, urgent=()):
    policy, keys = Reversible(), range(len(values))
    shortlist, evidence = Shortlist(policy, capacity), np.zeros(len(values), policy.dtype)
    evidence["priority"] = values
    shortlist.put(keys, hosts or ["a"] * len(values), evidence, values, [k in urgent for k in keys])
    return shortlist, policy


def test_shortlist_gives_urgent_links_then_the_best_then_the_oldest():
    shortlist, _ = filled([0.5, 0.9, 0.5, 0.1], urgent=[3])
    order = []
    while choice := shortlist.best():
        order.append(choice.key)
        shortlist.discard(choice.key)
    assert order == [3, 1, 0, 2]


def test_shortlist_chooses_among_open_hosts_only():
    shortlist, _ = filled([0.9, 0.5, 0.1], ["a", "b", "c"])
    assert shortlist.best(closed=["a"]).host == "b"
    assert shortlist.best(closed=["a"], only=["a", "c"]).host == "c"
    assert shortlist.best(closed=["a", "b", "c"]) is None


def test_rotating_rescoring_reaches_the_bottom_of_a_long_shortlist():
    shortlist, policy = filled(np.arange(5_000.0).tolist()[::-1])
    for _ in range(3):
        shortlist.refresh(weights_moved=False)
    policy.sign = -1
    shortlist.refresh(weights_moved=False)
    assert shortlist.best().key == 0
    for _ in range(15):
        shortlist.refresh(weights_moved=True)
    assert shortlist.best().key == 4_999


def test_trimming_drops_the_worst_links_but_leaves_each_host_some():
    shortlist, _ = filled([*range(1, 200), 0], ["a"] * 199 + ["b"], capacity=100)
    dropped = shortlist.trim()
    assert len(shortlist) <= 100
    assert sorted(dropped) == list(range(200 - len(shortlist)))
    assert 199 in shortlist
