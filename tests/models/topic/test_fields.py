import pytest

from models.page import Page
from models.topic import FilterOptions, TopicFilter
from models.topic.combiner import shipped_stages
from models.topic.fields import wanted_field
from models.topic.languages import embedder_of
from models.topic.query import Query

REBASE = Page.from_text(
    "To tidy a branch before you merge it, rebase it and squash the small commits. Never rewrite "
    "what you have pushed to a shared repository, since others may have pulled it.",
    "Rebasing without fear",
)
DERBY = Page.from_text(
    "A late header from the visitors' striker settled the derby, after the keeper had saved a "
    "penalty. The win lifts them to third in the league, with the cup tie still to come.",
    "Rovers snatch the derby",
)
LOAF = Page.from_text(
    "Fold the dough every half hour, let it rise overnight, and bake it in a hot covered pot. "
    "A lively starter and strong flour give an open crumb.",
    "My weekly loaf",
)


def lead_of(topic):
    embedder = embedder_of(FilterOptions(), True)
    field = wanted_field(Query(topic, embedder, shipped_stages()["words"]), embedder)
    return field.lead if field else 0


@pytest.mark.parametrize(
    "topic", ["Sport", "I want pages about computing", "wars, sieges and battles"]
)
def test_a_topic_that_names_whole_fields_is_led_by_them(topic):
    assert lead_of(topic) > 0.9


@pytest.mark.parametrize(
    "topic",
    [
        "water sports",
        "Baroque music",
        "the history of fashion",
        "herons",
        "food security",
        "I cook a lot, and want recipes for soups and pies",
    ],
)
def test_a_narrower_topic_is_not_widened_to_its_field(topic):
    assert lead_of(topic) < 0.2


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("computing", [True, False, False]),
        ("sport", [False, True, False]),
        ("food", [False, False, True]),
        ("either sport or computing", [True, True, False]),
        ("religion", [False, False, False]),
    ],
)
def test_a_field_has_the_pages_that_never_name_it(topic, expected):
    assert TopicFilter().fit(topic=topic).predict([REBASE, DERBY, LOAF]).tolist() == expected


def test_the_field_is_given_as_the_reason():
    assert "lies in the field" in TopicFilter().fit(topic="computing").reason(REBASE)
