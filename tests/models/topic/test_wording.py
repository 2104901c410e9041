import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import FocusError
from models.page.tokens import words
from models.topic import TopicFilter
from models.topic.wording import MAX_LENGTH, read_topic

WHOLE = """
pull requests
no code tools
no-code tools
how to write good API documentation
how to avoid burnout
why cats do not purr
news and stories about sports
cancer: research, screening, treatment and support for patients
Doctors Without Borders
"life without parole"
C++ and Node.js
how to keep deer out of the garden
how to filter out spam
drag and drop interfaces
charities and non profit organisations
SEO and SEM marketing
algorithms, skip lists, tries
Comic Sans font
Python try except blocks
please
I know nothing about cars, and have no idea what to buy
"""
EXCLUDING = """
birds, but not birds of prey => birds / birds of prey
jobs, but not IT => jobs / IT
chess openings -endgames => chess openings / endgames
event planning without weddings => event planning / weddings
Cameras. No doorbells or dashcams. => Cameras / doorbells; dashcams
Volcanoes. I do not want pages about countries or planets => Volcanoes / countries; planets
Mammals. Leave out birds and anything about people. => Mammals / birds; people
Rome. I'm not after modern countries. => Rome / modern countries
Wanted: films. Not wanted: books. => Wanted: films / books
storms, and keep geography out of it. => storms / geography
Mountains. They should not be about countries. => Mountains / countries
astronomy, as long as it isn't about spacecraft. => astronomy / spacecraft
Rivers or lakes. Cities are not relevant. => Rivers or lakes / Cities
Electric cars; I already have enough on Tesla. => Electric cars / Tesla
Anything nautical. I have no use for fishing. => Anything nautical / fishing
Databases. I know Postgres, so leave that out. => Databases / I know Postgres
Whisky (Scotch is not wanted) => Whisky / Scotch
ウイスキー（スコッチは除く） => ウイスキー / スコッチ
birds, owls, trains. No owls. => birds, trains / owls
Vögel, aber keine Greifvögel. => Vögel / Greifvögel
les oiseaux, mais pas les rapaces. => les oiseaux / les rapaces
"""


@pytest.mark.parametrize("topic", WHOLE.strip().splitlines())
def test_a_topic_is_taken_whole(topic):
    assert read_topic(topic) == (topic, ())


@pytest.mark.parametrize("case", EXCLUDING.strip().splitlines())
def test_what_a_topic_excludes_is_set_apart(case):
    topic, meant = case.split(" => ")
    wanted, excluded = read_topic(topic)
    assert f"{wanted} / {'; '.join(excluded)}" == meant


def test_a_separate_exclusion_may_be_worded_either_way():
    assert read_topic("birds", "owls, hawks") == read_topic("birds", "no owls or hawks")
    assert read_topic("birds", "owls, hawks").excluded == ("owls", "hawks")


@pytest.mark.parametrize(
    ("topic", "page_type"),
    [
        ("forum threads on bikes", "forum"),
        ("product pages for tea", "product"),
        ("Roman Forum", None),
    ],
)
def test_a_type_of_page_is_noted(topic, page_type):
    assert read_topic(topic).page_type == page_type


@pytest.mark.parametrize(
    ("topic", "queries"),
    [
        ("railways, dinosaurs", ["dinosaurs", "railways"]),
        ("either volcanoes or opera", ["opera", "volcanoes"]),
        ("diet and cancer", ["diet cancer"]),
        ("I teach at a school, and want articles about coral reefs.", ["coral reefs"]),
    ],
)
def test_only_a_real_list_has_several_subjects(topic, queries):
    assert sorted(TopicFilter().fit(topic=topic).queries()) == queries


def test_a_topic_that_is_too_long_is_refused():
    with pytest.raises(FocusError, match="over 5,000"):
        read_topic("a" * (MAX_LENGTH + 1))


@given(st.lists(st.sampled_from([*(WHOLE + EXCLUDING).split(), "(", ")", "\n", "火"]), max_size=25))
def test_any_jumble_is_read_and_invents_no_word(jumble):
    topic = " ".join([*jumble, "owls"])
    wording = read_topic(topic)
    assert words(wording.subject) or wording.excluded
    for text in filter(None, (wording.wanted, *wording.excluded)):
        assert words(text)
        assert set(words(text)) <= set(words(topic))
