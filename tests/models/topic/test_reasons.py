import pytest

from benchmarks.support.pages import text
from models.page import Page
from models.page.page import Category
from models.topic import TopicFilter

VAGUE = "We went out early on Sunday, and saw a lot that we had never seen before. " * 4
HERONS = Page.from_text("Herons are wading birds. You can see these birds by lakes. " * 5, "Birds")
TAXES = Page.from_text(text("money", 1), "Tax returns")


def test_a_crawl_without_examples_never_speaks_of_them():
    birds = TopicFilter().fit(topic="birds")
    assert "topic" in birds.reason(HERONS)
    assert birds.reason(HERONS) != birds.reason(TAXES)
    assert not any("example" in birds.reason(page) for page in (HERONS, TAXES, Page()))
    words = [word for word, _ in birds.explain(HERONS)]
    assert words[0] == "birds"
    assert not {"see", "you", "are"} & set(words)


def test_examples_are_named_where_they_decide():
    examples = [text("birds", n) for n in range(10)]
    topic_filter = TopicFilter().fit(examples, [text("money", n) for n in range(2, 12)])
    assert "worded like the examples" in topic_filter.reason(Page.from_text(text("birds", "new")))
    assert "worded unlike the examples" in topic_filter.reason(TAXES)


def test_a_tag_that_decides_is_named():
    tagged = Page(title="Sunday", lines=Page.from_text(VAGUE).lines, tags=(Category("Birds"),))
    birds = TopicFilter().fit(topic="birds")
    assert birds.judge(tagged).score > 10 * birds.judge(Page.from_text(VAGUE, "Sunday")).score
    assert "filed under Birds" in birds.reason(tagged, threshold=0)


def test_an_exclusion_that_decides_is_named():
    owls = Page.from_text("Owls are birds that hunt at night. An owl has large eyes. " * 5, "Owls")
    topic_filter = TopicFilter().fit(topic="birds, but no ducks or owls")
    assert topic_filter.predict([HERONS, owls]).tolist() == [True, False]
    assert topic_filter.reason(owls).startswith("excluded: owls")


@pytest.mark.parametrize("folder", ["news", "stories", "research"])
def test_a_folder_with_a_stray_word_of_the_topic_keeps_no_page(folder):
    page = Page.from_text(text("money", 1), "Budget", f"http://a.test/{folder}/budget")
    assert (
        TopicFilter().fit(topic="news, stories and research about sports").judge(page).score < 0.1
    )
