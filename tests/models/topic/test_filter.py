import subprocess
import sys

import numpy as np
import pytest

from benchmarks.support.pages import page, text
from models.errors import FocusError
from models.page import Page, segment
from models.storage import pack, unpack
from models.topic import FilterOptions, TopicFilter


def pages(topic, count, batch="given"):
    return [segment(page(topic, f"{batch} {number}")) for number in range(count)]


BIRDS, CARS = pages("birds", 12), pages("cars", 12)
NEW_BIRDS, NEW_CARS = pages("birds", 10, "new"), pages("cars", 10, "new")
MIXES = {
    "both classes": (BIRDS, CARS),
    "both and a topic": (BIRDS, CARS, "birds"),
    "examples": (BIRDS,),
    "one example": (BIRDS[:1],),
    "one of each": (BIRDS[:1], CARS[:1]),
    "one example and a topic": (BIRDS[:1], (), "birds"),
    "topic": ((), (), "birds"),
    "topic and counterexamples": ((), CARS, "birds"),
    "many": (pages("birds", 80), pages("cars", 80)),
}


@pytest.fixture(scope="module", params=MIXES)
def trained(request):
    return TopicFilter().fit(*MIXES[request.param])


def test_any_mix_of_inputs_tells_the_topic(trained):
    assert trained.predict(NEW_BIRDS).mean() >= 0.9
    assert not trained.predict(NEW_CARS).any()


def test_a_stored_filter_judges_the_same(trained):
    loaded = TopicFilter.from_state(unpack(pack(trained.to_state())))
    assert loaded.judge(NEW_BIRDS[0]) == trained.judge(NEW_BIRDS[0])
    assert pack(loaded.to_state()) == pack(trained.to_state())
    assert loaded.validation == trained.validation


def test_an_empty_page_is_off_the_topic(trained):
    assert 0 <= trained.judge(Page()).score <= 0.5
    assert trained.explain(Page()) == []


def test_an_explanation_names_words_of_the_page(trained):
    word, weight = trained.explain(NEW_BIRDS[0])[0]
    assert word in NEW_BIRDS[0].text.lower()
    assert weight > 0


def test_link_scores_prefer_anchors_on_the_topic(trained):
    scores = trained.link_scores(["Birds", "gearbox", "", "of the"])
    assert (scores.shape, scores.dtype) == ((4, 6), np.float32)
    assert scores[0].max() > 0.5 > 0.05 > scores[1, :3].max()
    assert scores[0, 3] > 0.3 > scores[1, 3]
    assert not scores[2].any()
    assert not scores[3, :3].any()
    assert trained.link_scores([]).shape == (0, 6)


def test_words_against_the_topic_explain_a_rejection():
    word, weight = TopicFilter().fit(BIRDS, CARS).explain(NEW_CARS[0])[0]
    assert word in NEW_CARS[0].text
    assert weight < 0


def test_menus_and_footers_leave_the_verdict_alone(trained):
    boilerplate = f"<nav>{text('birds', 1, 30)}</nav><footer>{text('birds', 2, 30)}</footer>"
    plain, dressed = (segment(page("cars", 1, body=body)) for body in ("", boilerplate))
    assert trained.judge(dressed).score == pytest.approx(trained.judge(plain).score, abs=0.01)


def test_a_verdict_does_not_depend_on_the_pages_before_it(trained):
    pages = NEW_BIRDS + NEW_CARS
    forwards, backwards = trained.predict_proba(pages), trained.predict_proba(pages[::-1])
    assert forwards.tolist() == backwards[::-1].tolist()


def test_equal_inputs_give_an_equal_filter():
    first, second = (TopicFilter().fit(*MIXES["many"]) for _ in range(2))
    assert pack(first.to_state()) == pack(second.to_state())
    assert {"examples", "NB_mbow", "SVM_mbow", "RF_meta"} < first.judge(BIRDS[0]).votes.keys()


def test_validation_needs_both_classes_and_is_not_fooled_by_noise():
    assert TopicFilter().fit(BIRDS).validation is None
    assert TopicFilter().fit(BIRDS, CARS).validation.precision == 1
    for size in (20, 80):
        noise = TopicFilter().fit(*([text("cars", (k, n)) for n in range(size)] for k in "ab"))
        assert noise.validation.precision < 0.75


def test_weak_input_is_warned_of():
    warnings = TopicFilter().fit([*BIRDS[:3], Page()], [BIRDS[0], *CARS]).warnings
    assert [warning[:12] for warning in warnings] == [
        "Left out 1 o",
        "1 page is am",
        "Only 3 examp",
    ]
    assert TopicFilter().fit(BIRDS, CARS).warnings == []


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: TopicFilter().fit(counterexamples=CARS), "needs a topic"),
        (lambda: TopicFilter().fit([Page()]), "that has text"),
        (lambda: TopicFilter().fit(topic="?!"), "has no words"),
        (lambda: TopicFilter().judge(BIRDS[0]), "not been trained"),
        (lambda: TopicFilter(FilterOptions("P1")).fit(BIRDS), "2 counterexamples"),
        (lambda: FilterOptions("P3"), "none of stack, M1"),
        (lambda: FilterOptions(random_seed=-1), "random seed"),
    ],
)
def test_unusable_filter_input_is_refused(attempt, message):
    with pytest.raises(FocusError, match=message):
        attempt()


def test_a_loaded_filter_judges_without_scikit_learn(tmp_path):
    (tmp_path / "filter").write_bytes(pack(TopicFilter().fit(*MIXES["many"]).to_state()))
    script = (
        "import sys, models.storage, models.topic;"
        "state = models.storage.unpack(open(sys.argv[1], 'rb').read());"
        "models.topic.TopicFilter.from_state(state).predict(['a nest']);"
        "print(sorted({'sklearn'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "filter"]) == b"[]\n"
