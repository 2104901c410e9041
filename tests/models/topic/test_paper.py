import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from benchmarks.data import f1, records
from benchmarks.support.pages import text
from models.errors import FocusError, MissingExtraError
from models.logistic import fit_logistic
from models.page import Page
from models.storage import pack, unpack
from models.topic import METHODS, FilterOptions, TopicFilter
from models.topic.paper.counts import TermCounts, count_words
from models.topic.paper.designs import Design
from models.topic.paper.meta import meta_features
from models.topic.paper.training import Trainer
from models.topic.paper.views import Row, Space

NEWS = Page.from_text("Mr. John Smith saw 2 fires in Chicago.", "Factory fire")


def articles(topic, length, batch):
    return [Page.from_text(text(topic, (batch, n), length + n), topic) for n in range(12)]


def document(title, body):
    page = Page.from_text(body, title)
    return TermCounts(*count_words(page, "en"), meta_features(page))


def dense(row):
    return np.bincount(row.columns, row.values, row.width)


@pytest.mark.parametrize("method", METHODS[1:])
def test_each_of_the_papers_models_learns_and_is_stored(method):
    trained = TopicFilter(FilterOptions(method))
    trained.fit(articles("birds", 40, 1), articles("cars", 120, 1))
    loaded = TopicFilter.from_state(unpack(pack(trained.to_state())))
    assert loaded.predict(articles("birds", 40, 2)).all()
    assert not loaded.predict(articles("cars", 120, 2)).any()
    assert min(loaded.validation) > 0.9

    # Words of one class at the length of the other make the members disagree.
    score, votes = loaded.judge(articles("birds", 120, 3)[0])
    probabilities = np.array(list(votes.values()))
    assert len(votes) == (3 if len(method) == 2 else 1)
    assert score == pytest.approx(
        np.mean(probabilities >= 0.5 if method[0] == "M" else probabilities)
    )


def test_bow_adds_title_and_body_and_mbow_keeps_them_apart():
    # The example under equations 1 and 2.
    example = document("alpha gamma", "alpha beta gamma delta")
    bow, mbow, total = (Space.of([example]).row(example, v) for v in ("bow", "mbow", "total"))
    assert sorted(bow.values) == [1, 1, 2, 2]
    assert mbow.values.tolist() == [1] * 6
    assert dense(mbow).reshape(2, -1).sum(axis=0).tolist() == dense(bow).tolist()
    assert dense(total).tolist() == [*dense(mbow), *example.meta]


@pytest.mark.parametrize("tagger", ["", "en_core_web_sm"])
def test_there_are_38_meta_features(tagger):
    if tagger:
        pytest.importorskip(tagger, reason="spaCy's English model is not installed")
    title, body = meta_features(NEWS, tagger).reshape(2, 19)
    assert title[:3].tolist() == [12, 0, 0]
    assert body[:3].tolist() == [38, 1, 1]
    assert body[3:].sum() == pytest.approx(1)
    assert not meta_features(Page(), tagger).any()


def test_spacy_tags_let_the_forest_tell_verbs_from_nouns():
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is not installed")
    verbs = [f"they {verb} it" for verb in ("take", "make", "give", "find", "know", "want")]
    nouns = [f"that {noun} of" for noun in ("town", "king", "year", "door", "song", "idea")]
    topic_filter = TopicFilter(FilterOptions("RF_meta", tagger="en_core_web_sm")).fit(verbs, nouns)
    assert topic_filter.predict(["they keep it", "that lake of"]).tolist() == [True, False]


def test_a_missing_tagger_says_what_to_install(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "spacy", None)
        with pytest.raises(MissingExtraError, match=r"\[spacy\]"):
            meta_features(NEWS, "xx_absent")
    pytest.importorskip("spacy", reason="the spacy extra is not installed")
    with pytest.raises(FocusError, match="spacy download xx_absent"):
        meta_features(NEWS, "xx_absent")


def noisy_rows():
    random = np.random.default_rng(0)
    values = random.normal(size=(80, 4))
    labels = values[:, 0] + random.normal(size=80) / 2 > 0.6
    return values, labels, [Row(np.arange(4), row, 4) for row in values]


def test_the_flattened_forest_agrees_with_scikit_learn():
    values, labels, rows = noisy_rows()
    trainer = Trainer(labels, np.ones(80), random_seed=0)
    forest, _ = trainer.train(Design("forest", "meta", (20, 5)), rows, tune=False)
    reference = RandomForestClassifier(20, max_depth=5, random_state=0)
    expected = reference.fit(values, labels, np.ones(80)).predict_proba(values)[:, 1]
    assert [forest.probability(row) for row in rows] == pytest.approx(expected, abs=1e-6)


def test_the_grid_search_replaces_bad_hyper_parameters():
    _, labels, rows = noisy_rows()
    trainer, stifled = Trainer(labels, np.ones(80), 0), Design("logistic", "meta", (100, 0))
    as_given, tuned = (trainer.train(stifled, rows, tune)[1] > 0 for tune in (False, True))
    assert not as_given.any()
    assert (tuned == labels).mean() > 0.8


def test_stacking_gives_a_useless_member_no_weight():
    random = np.random.default_rng(0)
    useful, useless = random.normal(size=(2, 1000)) * 3
    labels = random.logistic(size=1000) < useful
    inputs = np.column_stack([useful, useless])
    weights, _ = fit_logistic(inputs, labels, shrinkage=3, prior=0.5, signs=[1, 1])
    assert weights == pytest.approx([1, 0], abs=0.15)


@pytest.mark.parametrize(("task", "floor"), [("fire-zh", 0.96), ("interest-en", 0.80)])
@pytest.mark.heavy
def test_the_stack_holds_its_quality_on_real_news(data, task, floor):
    train, test = (list(records(data / f"topics/{task}/{s}.jsonl.xz")) for s in ("train", "test"))

    def of_class(cases, label):
        return [Page.from_text(c["body"], c["title"]) for c in cases if c["label"] == label]

    topic_filter = TopicFilter().fit(of_class(train, 1), of_class(train, 0))
    right, wrong = (topic_filter.predict(of_class(test, label)) for label in (1, 0))
    assert f1(right.sum(), right.sum() + wrong.sum(), len(right)) >= floor
