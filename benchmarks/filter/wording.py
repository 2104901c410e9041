"""Fits how much each word of a topic matters, and when a topic is a list of subjects."""

from random import Random

import numpy as np
from scipy.optimize import minimize

from benchmarks.filter.topics import SIBLING, SOURCES, sample_of, topics_of
from models.embedding import unit
from models.logistic import fit_logistic, sigmoid
from models.topic.combiner import Stage
from models.topic.languages import embedder_of
from models.topic.options import FilterOptions
from models.topic.query import QueryWords
from models.topic.subjects import Parts
from models.topic.wording import read_topic

# These two models never see the other webs, so that those can be scored as unseen.
_WEBS = [web for web in SOURCES if web not in ("open", "organisations")]
_SHRINKAGE = 0.03
_JOINED = ("{}, {}", "{} or {}", "{} and {}", "{}; {}", "articles about {} and about {}")
_RELATIONS = [
    "alcohol and pregnancy",
    "cats and allergies",
    "law and order",
    "music and memory",
    "women and war",
    "children and screens",
    "coffee and sleep",
    "religion and politics",
    "cities and heat",
    "art and money",
    "football and racism",
    "exercise and ageing",
    "oil and democracy",
    "language and identity",
]


def fit_words() -> Stage:
    """Weigh words such that their sum points as the topic's wanted pages do."""
    embedder, texts = embedder_of(FilterOptions(), True), []
    for topic in (topic for web in _WEBS for topic in topics_of(web)):
        if topic.wanted and topic.kind not in ("list", "other language"):
            direction = unit(sample_of(topic).direction)
            for text in topic.wordings[:-1]:
                texts.append((QueryWords(read_topic(text).subject, embedder), direction))
    inputs = np.vstack([np.column_stack([*words.signals.values()]) for words, _ in texts])
    vectors = np.vstack([words.bags.vectors * words.bags.weights[:, None] for words, _ in texts])
    directions = np.array([direction for _, direction in texts])
    sizes = [len(words.bags.words) for words, _ in texts]
    starts, owners = np.cumsum([0, *sizes[:-1]]), np.arange(len(texts)).repeat(sizes)

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        shares = sigmoid(inputs @ slopes)
        sums = np.add.reduceat(shares[:, None] * vectors, starts)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        cosines = (sums / lengths * directions).sum(axis=1, keepdims=True)
        by_word = (((directions - cosines * sums / lengths) / lengths)[owners] * vectors).sum(
            axis=1
        )
        gradient = _SHRINKAGE * slopes - (by_word * shares * (1 - shares)) @ inputs
        return _SHRINKAGE * slopes @ slopes / 2 - cosines.sum(), gradient

    slopes = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    return Stage({"words": dict(zip(texts[0][0].signals, slopes.tolist(), strict=True))}, {})


def fit_list(word_model: Stage) -> Stage:
    """Tell real lists, and pairs of narrow topics joined as lists, from all other wordings."""
    topics = [topic for web in _WEBS for topic in topics_of(web) if topic.kind != SIBLING]
    random = Random(0)
    cases = [(text, t.kind == "list") for t in topics for text in t.wordings[:-1]]
    short = [t.wordings[0] for t in topics if t.kind in ("narrow", "broad", "absent")]
    cases += [(form.format(*random.sample(short, 2)), True) for form in _JOINED * 12]
    cases += [(text, False) for text in _RELATIONS]
    rows, labels, embedder = [], [], embedder_of(FilterOptions(), True)
    for text, is_list in cases:
        if len((parts := Parts(read_topic(text).subject, embedder, word_model)).texts) > 1:
            rows.append(parts.signals["list"])
            labels.append(is_list)
    inputs = np.array([[*row.values()] for row in rows])
    slopes, intercept = fit_logistic(inputs, np.array(labels), shrinkage=1.0)
    weights = dict(zip(rows[0], slopes.tolist(), strict=True)) | {"intercept": intercept}
    return Stage({"list": weights}, {})
