from dataclasses import replace

import pytest

from models.page import Page
from models.topic import TopicFilter
from models.topic.genres import genres_in

ADVERT = Page.from_text(
    "The successful candidate will run our night ferry. This position is full time.\n"
    "Responsibilities: steer, and keep the log. Qualifications: 5 years of experience at sea.\n"
    "To apply, send a cover letter. The salary is fair, and the closing date is 3 May.",
    "Ferry captain",
    "http://harbour.test/careers/captain",
)
ESSAY = Page.from_text(
    "Few people answer job ads today. Economists say that ads for jobs have moved online, and "
    "that the labour market has changed with them.",
    "How work has changed",
)
SOUP, CAKE = (
    Page.from_text(
        f"A {dish} for cold days.\nIngredients: 2 cups of {base}, a teaspoon of salt.\n"
        f"Instructions: mix and stir in a bowl, cook the {dish} for 20 minutes, and serve.",
        f"{base.title()} {dish} recipe",
    )
    for base, dish in (("lentil", "soup"), ("almond", "cake"))
)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Job Adverts", ["job advert"]),
        ("obituaries and CVs, please", ["obituary", "cv"]),
        ("houses for sale", ["property listing"]),
        ("event loops and talk shows", []),
        ("the Roman Forum", []),
        ("threads in Java", []),
    ],
)
def test_the_kinds_that_a_text_names(text, names):
    assert [genre.name for genre in genres_in(text)] == names


@pytest.mark.parametrize("topic", ["job ads", "I'm looking for vacancies", "recipes or job ads"])
def test_a_kind_is_told_by_its_form_and_not_by_its_name(topic):
    wanted = TopicFilter().fit(topic=topic)
    assert wanted.predict([ADVERT, ESSAY]).tolist() == [True, False]
    assert wanted.reason(ADVERT) == "reads like the kind of page asked for"


@pytest.mark.parametrize(
    ("topic", "kept"),
    [
        ("recipes", [True, True]),
        ("soup recipes", [True, False]),
        ("recipes, but no cakes", [True, False]),
    ],
)
def test_a_subject_or_an_exclusion_narrows_the_kind(topic, kept):
    assert TopicFilter().fit(topic=topic).predict([SOUP, CAKE]).tolist() == kept


def test_a_heading_of_the_kind_makes_a_link_promising():
    careers, other = TopicFilter().fit(topic="job ads").link_scores(["Internship", "Our ferries"])
    assert careers[1] > 0.4 > other[1]


@pytest.mark.parametrize(
    "declaration",
    [
        {"@graph": [{"@type": ["JobPosting"]}, 7]},
        {"@type": "WebPage", "mainEntity": {"@type": "JobPosting"}},
        {"@type": "https://schema.org/JobPosting"},
    ],
)
def test_a_page_may_declare_its_kind(declaration):
    page, adverts = (
        Page.from_text("Steer our ferry.", "Captain"),
        TopicFilter().fit(topic="job ads"),
    )
    declared = replace(page, structured=(declaration, "junk"))
    without, with_it = adverts.predict_proba([page, declared])
    assert with_it > 2 * without
