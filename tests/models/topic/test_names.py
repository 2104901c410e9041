import pytest

from models.page import Page
from models.topic import TopicFilter


def tractor(maker, url="http://farm.test/1"):
    text = (
        f"This {maker} tractor has a diesel engine, four-wheel drive and a front loader. Like all "
        "compact tractors, it pulls a plough or a mower, and the tractor's cab is heated."
    )
    return Page.from_text(text, f"{maker} compact tractor, 40 hp", url)


@pytest.mark.parametrize("topic", ["Kubota tractors", "compact tractors by Kubota"])
def test_a_page_that_never_says_the_topic_s_name_is_rejected(topic):
    tractors = TopicFilter().fit(topic=topic)
    assert tractors.predict([tractor("Kubota"), tractor("Fendt")]).tolist() == [True, False]
    assert tractors.judge(tractor("Fendt")).votes["name"] < 0.4


def test_the_site_s_own_name_counts():
    votes = TopicFilter().fit(topic="Kubota tractors").judge(tractor("new", "http://kubota.test/"))
    assert votes.votes["name"] == pytest.approx(0.5)


@pytest.mark.parametrize("topic", ["Reviews of tractors", "Compact Farm Tractors", "tractors"])
def test_other_capitals_are_no_names(topic):
    assert "name" not in TopicFilter().fit(topic=topic).judge(tractor("Fendt")).votes
