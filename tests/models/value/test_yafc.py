from zlib import crc32

import pytest

from models.value.yafc.graph import PageGraph, PageWords, bags
from tests.models.value.toy import Crawl, Web, policy_for


def hub_web(count=12):
    """Neither hubs nor dead ends are relevant, but hubs lead to pages that are."""
    web = Web()
    web.add("", [f"{kind}{n}" for n in range(count) for kind in ("end", "hub")], text="front")
    for n in range(count):
        web.add(f"hub{n}", [f"owl{n}"], text="common catalog shelf")
        web.add(f"end{n}", [f"ad{n}"], text="common legal notice")
        web.add(f"owl{n}", text="common owl owl owl feather", score=1.0)
        web.add(f"ad{n}", text=f"common offer rare{n}")
    return web


@pytest.fixture(scope="module")
def earlier_visits():
    return Crawl(hub_web(), policy_for("breadth")).run(100).visits


@pytest.fixture
def graph(earlier_visits):
    graph = PageGraph(100)
    for visit in earlier_visits:
        graph.add(PageWords.of(visit).record)
    return graph


def values_behind_hub_and_dead_end(visits, **options):
    student = policy_for("yafc", yafc_roots=25, yafc_episodes=100, learning_rate=0.5, **options)
    student.train_offline(visits)
    policy = policy_for("yafc")
    policy.load_weights(student.weights())
    crawl = Crawl(hub_web(), policy)
    for name in ("", "hub0", "end0"):
        crawl.fetch(name)
    return crawl.value("owl0"), crawl.value("ad0")


def test_yafc_learns_to_pass_through_an_irrelevant_hub(earlier_visits):
    behind_hub, behind_dead_end = values_behind_hub_and_dead_end(earlier_visits, discount=0.5)
    assert behind_hub > 3 * behind_dead_end


def test_yafc_without_a_discount_sees_nothing_in_a_hub(earlier_visits):
    behind_hub, behind_dead_end = values_behind_hub_and_dead_end(earlier_visits, discount=0.0)
    assert behind_hub == pytest.approx(behind_dead_end, abs=0.02)


def test_yafc_learns_during_a_crawl_which_words_pay():
    policy = policy_for("yafc", learning_rate=0.5)
    Crawl(hub_web(60), policy).run(240)
    liked = {name for name, weight in policy.preferences(4) if weight > 0}
    assert {"page word owl", "page word feather"} <= liked


def test_vocabulary_is_the_top_words_by_information_gain(graph):
    assert set(graph.best_words(2, 1).tolist()) == {crc32(b"owl"), crc32(b"feather")}


def test_vocabulary_leaves_out_words_below_the_minimum_frequency(graph):
    assert crc32(b"rare3") in graph.best_words(100, 1)
    assert crc32(b"rare3") not in graph.best_words(100, 2)


def test_bags_are_binary_or_counted(graph):
    vocabulary = graph.best_words(2, 1)
    vocabulary.sort()
    owls = graph.pages[graph.pages["reward"] > 0][:1]
    assert bags(owls, vocabulary, binary=True).tolist() == [[1, 1]]
    assert sorted(bags(owls, vocabulary, binary=False)[0]) == [0.5, 1]


def test_corpus_keeps_only_the_latest_pages(earlier_visits):
    graph = PageGraph(5)
    records = [PageWords.of(visit).record for visit in earlier_visits]
    for record in records:
        graph.add(record)
    assert graph.places(records[0]["key"]) == [-1]
    assert sorted(graph.pages["key"]) == sorted(record["key"][0] for record in records[-5:])


@pytest.mark.parametrize("count", [0, 128, 129, 256, 257, 385, 386])
def test_document_keeps_a_bounded_sample_of_any_number_of_links(count):
    web = Web()
    web.add("", [f"p{n}" for n in range(count)])
    page_words = PageWords.of(Crawl(web, policy_for("breadth")).run(1).visits[0])
    assert min(count, 64) <= (page_words.record["links"] > 0).sum() <= min(count, 128)


def test_yafc_caps_the_frontier_as_on_the_slides():
    assert policy_for("yafc").frontier_cap == 5_000
