import random

import pytest

from benchmarks.support.pages import page, text
from models.errors import FocusError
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
    extra = random.Random(f"{name}").choices(SHOP.split(), k=25)
    return Page.from_text(f"{text('birds', name, 20)} {' '.join(extra)} {text('birds', [name])}")


def some(kind, count, batch="new"):
    return [kind((batch, number)) for number in range(count)]


@pytest.mark.parametrize(
    ("method", "size", "topic"),
    [("stack", 0, "birds"), ("stack", 12, ""), ("stack", 80, ""), ("NB_mbow", 12, "")],
)
def test_marks_teach_a_stored_filter_its_near_misses(method, size, topic):
    trained = TopicFilter(FilterOptions(method))
    trained.fit(some(birds, size, "given"), some(cars, size, "given"), topic)
    topic_filter = TopicFilter.from_state(unpack(pack(trained.to_state())))
    assert topic_filter.predict(some(pet_shop, 20)).mean() > 0.4
    topic_filter.correct(some(birds, 10, "marked"), some(pet_shop, 10, "marked"))
    assert topic_filter.predict(some(pet_shop, 20)).mean() <= 0.1
    assert topic_filter.predict(some(birds, 20)).mean() >= 0.8
    assert not topic_filter.predict(some(cars, 20)).any()


def test_wrong_marks_alone_hold_back_their_like_and_keep_clear_results():
    topic_filter = TopicFilter().fit(topic="birds")
    topic_filter.correct([], some(pet_shop, 5, "marked"))
    assert topic_filter.predict(some(pet_shop, 20)).mean() <= 0.1
    clear = Page.from_text("Penguins are flightless birds. These birds nest in colonies.", "Birds")
    assert topic_filter.predict([clear]).all()


def test_a_mark_on_an_unrelated_page_changes_next_to_nothing():
    topic_filter = TopicFilter().fit(topic="birds")
    pages = ["A heron stood by the lake.", "We saw some birds.", "The robin sings in winter."]
    before = topic_filter.predict_proba(pages)
    topic_filter.correct([], ["The stock market fell."])
    assert topic_filter.predict_proba(pages) == pytest.approx(before, abs=0.1)


def test_an_example_that_is_marked_as_wanted_stays_an_example():
    topic_filter = TopicFilter().fit([example := birds("only")])
    topic_filter.correct([example], [])
    assert topic_filter.describe() == "Looking for: pages like the examples."
    with pytest.raises(FocusError, match="no wanted page"):
        topic_filter.correct([], [example])


def test_a_mark_overrules_an_example_and_a_teacher_and_not_the_reverse():
    stray = cars("stray")
    topic_filter = TopicFilter().fit([*some(birds, 10), stray], some(cars, 10))
    topic_filter.correct([], [stray])
    topic_filter.correct([stray], [], "teacher")
    assert (topic_filter.judge(stray).score, topic_filter.reason(stray)) == (0, "labelled by you")


def test_a_new_topic_keeps_the_users_marks_and_drops_the_teachers():
    topic_filter, own, taught = TopicFilter().fit(topic="birds"), birds("own"), birds("taught")
    topic_filter.correct([own], [])
    topic_filter.correct([taught], [], "teacher")
    topic_filter.retarget("cars")
    assert topic_filter.judge(own).score == 1
    assert "language model" not in topic_filter.reason(taught)


def test_imagined_pages_serve_as_examples():
    topic_filter = TopicFilter().fit(topic="birds")
    before = topic_filter.predict_proba(some(pet_shop, 10))
    topic_filter.correct(some(birds, 6, "imagined"), some(pet_shop, 6, "imagined"), "imagined")
    assert (topic_filter.predict_proba(some(pet_shop, 10)) < before).all()
    assert topic_filter.predict(some(birds, 10)).all()
    assert "examples" not in topic_filter.describe()


def test_examples_from_one_site_do_not_shut_out_the_others():
    def on_site(topic, name):
        html = f"<title>{topic} | news</title><div><p>{text('money', 'motto', 15)}"
        return segment(f"{html}<p>{text(topic, name, 60)}</div>")

    topic_filter = TopicFilter().fit(
        [on_site("birds", n) for n in range(12)], some(cars, 12), "birds"
    )
    assert topic_filter.predict([segment(page("birds", n)) for n in range(10)]).all()
    assert not topic_filter.predict([segment(page("cars", 1)), on_site("cars", 1)]).any()


@pytest.mark.parametrize("examples", [0, 12])
def test_a_memo_spares_reading_a_page_again_and_changes_no_verdict(examples, monkeypatch):
    topic_filter = TopicFilter().fit(some(birds, examples, "given"), topic="birds")
    pages = some(pet_shop, 5) + some(birds, 5) + some(cars, 5)
    memos = [topic_filter.judge_with(own)[1] for own in pages]
    topic_filter.correct(some(birds, 3, "marked"), some(pet_shop, 3, "marked"))
    expected = [topic_filter.judge(own) for own in pages]
    monkeypatch.delattr("models.topic.evidence.Reading")
    assert [*map(topic_filter.judge_with, pages, memos)] == [*zip(expected, memos, strict=True)]


def test_a_memo_of_another_topic_or_page_or_a_damaged_one_is_passed_over():
    topic_filter = TopicFilter().fit(topic="birds")
    bird, car = birds("one"), cars("one")
    verdict, memo = topic_filter.judge_with(bird)
    assert topic_filter.judge_with(car, memo)[0] == topic_filter.judge(car) != verdict
    assert topic_filter.judge_with(bird, memo[:-9]) == (verdict, memo)
    topic_filter.retarget("cars")
    assert topic_filter.judge_with(bird, memo)[0] == topic_filter.judge(bird) != verdict
