import random

import pytest

from benchmarks.support.pages import WORDS, page, text
from models.page import Page, segment
from models.storage import pack, unpack
from models.topic import FilterOptions, TopicFilter

SHOP = "price order basket delivery discount stock checkout cage seed refund"


def birds(name):
    return Page.from_text(text("birds", name))


def cars(name):
    return Page.from_text(text("cars", name))


def pet_shop(name):
    """A near miss."""
    extra = random.Random(f"{name}").choices(SHOP.split(), k=12)
    return Page.from_text(f"{text('birds', name, 20)} {' '.join(extra)} {text('birds', [name])}")


def unnamed_birds(name):
    words = [word for word in WORDS["birds"].split() if not word.startswith("bird")]
    return Page.from_text(" ".join(random.Random(f"{name}").choices(words, k=60)))


def some(kind, count, batch="new"):
    return [kind((batch, number)) for number in range(count)]


def crawl(topic_filter, kinds, rounds, batch="crawl"):
    changes = 0
    for number in range(rounds):
        for kind in kinds:
            fetched = kind((batch, number))
            topic_filter.observe(fetched, topic_filter.judge(fetched).score)
            changes += topic_filter.adapt()
    return changes


def test_a_crawl_expands_the_topic_phrase_without_drifting():
    topic_filter = TopicFilter().fit(topic="birds")
    assert topic_filter.link_scores(["heron"])[0, 0] == 0
    crawl(topic_filter, [birds, cars, cars, cars], 100)
    assert topic_filter.predict(some(unnamed_birds, 20)).mean() > 0.9
    assert not topic_filter.predict(some(cars, 20)).any()
    assert topic_filter.link_scores(["heron"])[0, 0] > 0.2


def test_a_long_barren_stretch_does_not_erase_the_topic():
    topic_filter = TopicFilter().fit(topic="birds")
    crawl(topic_filter, [birds, cars], 20)
    crawl(topic_filter, [cars], 600, "barren")
    assert topic_filter.predict(some(birds, 20)).mean() >= 0.9
    assert not topic_filter.predict(some(cars, 20)).any()


@pytest.mark.parametrize("given", [{"topic": "birds"}, {"examples": some(birds, 12, "given")}])
@pytest.mark.parametrize(("kind", "least", "most"), [(birds, 0.9, 1), (cars, 0, 0)])
def test_a_crawl_of_one_kind_is_not_split_in_two(given, kind, least, most):
    topic_filter = TopicFilter().fit(**given)
    crawl(topic_filter, [kind], 100)
    assert least <= topic_filter.predict(some(kind, 40)).mean() <= most


@pytest.mark.parametrize("has_address", [True, False])
def test_examples_from_one_site_do_not_shut_out_the_others(has_address):
    def on_site(site, topic, name, url=True):
        html = (
            f"<title>{topic} | {site} news</title><nav><p>{site} home<p>{site} archive</nav>"
            f"<p>{text(site, 'motto', 60)}<p>{text(topic, name, 40)}"
        )
        return segment(html, f"http://{site}.test/{name}" if url else "")

    examples = [on_site("money", "birds", number, has_address) for number in range(12)]
    topic_filter = TopicFilter().fit(examples, some(cars, 12), "birds")
    elsewhere = [segment(page("birds", number), "http://other.test/") for number in range(10)]
    assert topic_filter.predict(elsewhere).all()
    assert not topic_filter.predict([segment(page("cars", 1), "http://other.test/")]).any()
    assert not topic_filter.predict([on_site("money", "cars", 1)]).any()


def test_memory_stops_growing_and_fits_grow_rare():
    topic_filter = TopicFilter().fit(some(birds, 10, "given"))
    early = crawl(topic_filter, [birds, cars], 150)
    size = len(pack(topic_filter.to_state()))
    assert 0 < crawl(topic_filter, [birds, cars], 150, "later") < early / 3
    assert len(pack(topic_filter.to_state())) < 1.02 * size


def test_a_resumed_filter_learns_as_if_never_stopped():
    steady = TopicFilter().fit(topic="birds")
    crawl(steady, [birds, cars], 91)
    resumed = TopicFilter.from_state(unpack(pack(steady.to_state())))
    for topic_filter in (steady, resumed):
        crawl(topic_filter, [birds, cars], 40, "later")
    assert pack(resumed.to_state()) == pack(steady.to_state())


@pytest.mark.parametrize("options", [FilterOptions(adapt=False), FilterOptions("NB_bow")])
def test_a_fixed_filter_ignores_the_crawl(options):
    topic_filter = TopicFilter(options).fit(some(birds, 5), some(cars, 5))
    before = pack(topic_filter.to_state())
    assert crawl(topic_filter, [birds, cars], 10) == 0
    assert pack(topic_filter.to_state()) == before


@pytest.mark.parametrize(
    ("method", "size", "topic"),
    [("stack", 0, "birds"), ("stack", 12, ""), ("stack", 80, ""), ("NB_mbow", 12, "")],
)
def test_corrections_teach_a_stored_filter_its_near_misses(method, size, topic):
    trained = TopicFilter(FilterOptions(method))
    trained.fit(some(birds, size, "given"), some(cars, size, "given"), topic)
    topic_filter = TopicFilter.from_state(unpack(pack(trained.to_state())))
    assert topic_filter.predict(some(pet_shop, 20)).mean() > 0.4
    topic_filter.correct(some(birds, 10, "marked"), some(pet_shop, 10, "marked"))
    assert topic_filter.predict(some(pet_shop, 20)).mean() <= 0.1
    assert topic_filter.predict(some(birds, 20)).mean() >= 0.8
    assert not topic_filter.predict(some(cars, 20)).any()


def test_wrong_labels_alone_hold_back_their_like():
    topic_filter = TopicFilter().fit(topic="birds")
    topic_filter.correct([], some(pet_shop, 5, "marked"))
    assert topic_filter.predict(some(pet_shop, 20)).mean() <= 0.1
    assert topic_filter.predict(["Birds of the garden: a guide to birds"]).all()


def test_a_correction_overrules_the_label_that_a_page_had():
    stray = cars("stray")
    topic_filter = TopicFilter().fit([*some(birds, 10), stray], some(cars, 10))
    before = topic_filter.judge(stray).score
    topic_filter.correct([], [stray])
    assert topic_filter.judge(stray).score < before / 2
