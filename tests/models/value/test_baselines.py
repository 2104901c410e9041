import pytest

from tests.models.value.toy import Crawl, Web, policy_for


def test_breadth_fetches_in_the_order_of_discovery():
    web = Web()
    web.add("", ["a", "b"])
    web.add("a", ["c", "b"], score=1.0)
    web.add("b", ["d", "c"])
    web.add("c", ["e"])
    assert Crawl(web, policy_for("breadth")).run(9).fetched == ["", "a", "b", "c", "d", "e"]


def test_relevance_follows_the_links_of_the_best_parent_first():
    web = Web()
    web.add("", ["a", "b"], score=0.5)
    web.add("a", ["c", "d"], score=0.1)
    web.add("b", ["d"], score=0.9)
    assert Crawl(web, policy_for("relevance")).run(9).fetched == ["", "a", "b", "d", "c"]


def test_random_gives_an_old_link_the_same_chance_as_a_new_one():
    web = Web()
    web.add("", ["a", "b"])
    web.add("a", ["new"])
    web.add("b", ["new"])
    thirds = [
        Crawl(web, policy_for("random", random_seed=seed)).run(3).fetched[2] for seed in range(500)
    ]
    assert thirds.count("new") / len(thirds) == pytest.approx(0.5, abs=0.06)
