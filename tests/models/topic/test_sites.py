from dataclasses import replace

import pytest

from benchmarks.support.pages import page
from models.page import segment
from models.page.page import Category
from models.topic import TopicFilter


def post(topic, name, tags=()):
    links = " ".join(f'<a rel="tag" href="/tags/{tag}">{tag}</a>' for tag in tags)
    return segment(page(topic, name, body=f"<p>{links}</p>"), f"http://a.test/{name}")


def after(pages, **given):
    topic_filter = TopicFilter().fit(**given)
    for fetched in pages:
        topic_filter.observe(fetched, topic_filter.judge(fetched).score)
        topic_filter.adapt()
    return topic_filter


def filing(topic_filter, fetched):
    return topic_filter.judge(fetched).votes["filing"]


def test_a_section_speaks_for_its_pages_and_a_home_page_does_not():
    def listing(path):
        parsed = segment(page("birds", "all", ["/held"]), f"http://a.test{path}")
        links = tuple(link._replace(boilerplate=False) for link in parsed.links)
        return replace(parsed, page_type="listing", links=links)

    held = post("money", "held")
    assert filing(after([listing("/section")], topic="birds"), held) > 0.5
    assert filing(after([listing("/")], topic="birds"), held) < 0.5


def test_a_frequent_tag_counts_and_a_menu_of_categories_does_not():
    def vote(tags):
        seen = [post("money", number, tags) for number in range(5)]
        return filing(after(seen, topic="birds"), post("money", "new", tags))

    assert vote(["birds"]) > 0.5 > vote(["birds", "cars", "money"])


def test_a_table_of_contents_passes_its_title_on_whatever_its_type():
    def vote(line):
        lines = "".join(line.format(f'<a href="/n{n}">Entry {n}</a>') for n in range(12))
        contents = segment(f"<title>Birds</title><main>{lines}</main>", "http://a.test/contents")
        topic_filter = after([replace(contents, page_type="article")], topic="birds")
        return filing(topic_filter, post("money", "n3"))

    assert vote("<p>{} in a few words</p>") > 0.5 > vote("<p>Some prose that names {}.</p>")


def test_a_folder_must_match_the_whole_phrase_with_the_help_of_the_title():
    def vote(title):
        html = f"<title>{title}</title><p>Set the switch, and wait a minute.</p>"
        return filing(after([], topic="solar panels"), segment(html, "http://a.test/panels/setup"))

    assert vote("Setup | Acme Solar") > 0.5 > vote("Setup | Acme Fences")


def test_a_crawl_without_the_topic_accepts_nothing_and_says_so():
    pages = [post(topic, f"{topic}{number}") for number in range(28) for topic in ("cars", "money")]
    topic_filter = after(pages, topic="volcanoes")
    assert topic_filter.counts() == {"volcanoes": 0}
    assert topic_filter.little_matches


@pytest.mark.parametrize(("score", "is_little"), [(0.6, True), (0.95, False)])
def test_pages_that_are_only_just_accepted_count_as_little(score, is_little):
    topic_filter = TopicFilter().fit(topic="volcanoes")
    for number in range(60):
        topic_filter.observe(post("cars", number), score if number % 5 else 0.1)
    assert TopicFilter.from_state(topic_filter.to_state()).little_matches == is_little


def test_the_rarer_of_two_topics_is_worth_more():
    topic_filter = after([post("cars", number) for number in range(20)], topic="cars, birds")
    assert topic_filter.describe() == "Looking for: cars; birds."
    car, bird = post("cars", "new"), post("birds", "new")
    assert topic_filter.predict([car, bird]).all()
    assert topic_filter.reward(car, 1.0) < topic_filter.reward(bird, 1.0) == 1


def test_a_new_exclusion_keeps_what_the_crawl_taught():
    topic_filter = after([post("birds", number) for number in range(12)], topic="birds")
    before = topic_filter.link_scores(["heron"])[0, 0]
    topic_filter.retarget(exclude="money")
    assert topic_filter.link_scores(["heron"])[0, 0] > 0.9 * before > 0


def test_the_site_s_name_in_a_breadcrumb_does_not_file_a_page():
    def section(number, name):
        fields = {"title": f"Part {number} | Heron Engine", "breadcrumbs": (Category(name),)}
        return replace(post("cars", number), **fields)

    seen = [section(number, "Basics") for number in range(5)]
    topic_filter = after(seen, topic="networking in the Heron engine")
    assert filing(topic_filter, section(6, "Heron Engine storage")) < 0.5
    assert filing(topic_filter, section(7, "Heron Engine networking")) > 0.5
