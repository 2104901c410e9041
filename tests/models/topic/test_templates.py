from benchmarks.support.pages import page, site
from models.page import segment
from models.topic import TopicFilter


def accepted_in_a_crawl(topic_filter):
    accepted = []
    for path, html in sorted(site(30).items()):
        fetched = segment(html, f"http://a.test{path}")
        score = topic_filter.judge(fetched).score
        topic_filter.observe(fetched, score)
        topic_filter.adapt()
        accepted += [path] * (score >= 0.5)
    return accepted


BIRDS = [path for path in sorted(site(30)) if "cars" not in path]


def test_examples_from_one_template_do_not_demand_that_template():
    right, wrong = (
        [segment(page(topic, f"example {n}")) for n in range(12)] for topic in ("birds", "cars")
    )
    assert accepted_in_a_crawl(TopicFilter().fit(right, wrong)) == BIRDS
    assert accepted_in_a_crawl(TopicFilter().fit(right)) == BIRDS


def test_a_link_or_two_that_name_the_topic_do_not_make_a_page_relevant():
    assert accepted_in_a_crawl(TopicFilter().fit(topic="birds")) == BIRDS


def test_half_of_an_alternative_is_not_as_good_as_a_whole_one():
    rivers = TopicFilter().fit(topic="rivers, lakes and canal networks")
    texts = [
        "Networks of computers link networks.",
        "Canal networks carry barges.",
        "Rivers flood.",
    ]
    assert rivers.predict(texts).tolist() == [False, True, True]
