import random

import pytest

from models.errors import FocusError
from models.topic.brief import MAX_LENGTH, read_brief

BRIEFS = """
home theater => home theater
big o notation => big o notation
vitamin a => vitamin a
C++ and Node.js => C++; Node.js
no-code tools => no-code tools
Doctors Without Borders => Doctors Without Borders
special needs education => special needs education
All the US presidents, and nobody else. => US presidents
"salt and pepper" => salt and pepper
railways, dinosaurs => railways; dinosaurs
chess openings -endgames => chess openings / endgames
I collect stamps => stamps
Hi! I'm writing my thesis about coral reefs. Thanks a lot. => coral reefs
I am building a knowledge base on volcanoes for a museum. I do not want pages about countries or planets => volcanoes / countries; planets
We are compiling a reference on mammals. Leave out birds and anything about people. => mammals / birds; people
Gather what there is on Rome. I'm not after modern countries. => Rome / modern countries
Anything about hurricanes would be great. => hurricanes
I'm a chef who wants to read up on herbs and spices. => herbs; spices
Material for a geography lesson on African countries => African countries
I am writing a book about sharks and do not need anything on cooking. => sharks / cooking
Wanted: films and actors. Not wanted: books. => films; actors / books
Collect articles describing storms, and keep geography out of it. => storms / geography
Articles should be about mountains. They should not be about countries. => mountains / countries
Anything on astronomy will do, as long as it isn't about spacecraft. => astronomy / spacecraft
Pages describing rivers or lakes. Cities are not relevant. => rivers; lakes / Cities
I'm not interested in politics, only in economics. => economics / politics
Help me research electric cars; I already have enough on Tesla. => electric cars / Tesla
We make a podcast about composers and are looking for their biographies. => composers
The corpus should cover religion, churches, that sort of thing. => religion; churches
Anything nautical really. I have no use for fishing. => nautical / fishing
Ich suche Artikel über Vögel, aber keine Greifvögel. => Vögel / Greifvögel
Je cherche des articles sur les oiseaux, mais pas les rapaces. => oiseaux / rapaces
trenes y barcos => trenes; barcos
"""  # noqa: E501


@pytest.mark.parametrize("case", BRIEFS.strip().splitlines())
def test_a_brief_is_read_as_its_writer_meant_it(case):
    text, meant = case.split(" => ")
    assert " / ".join("; ".join(phrases) for phrases in read_brief(text) if phrases) == meant


def test_a_separate_exclusion_may_be_worded_either_way():
    assert read_brief("birds", "owls, hawks") == read_brief("birds", "no owls or hawks")
    assert read_brief("birds", "owls, hawks").excluded == ("owls", "hawks")


def test_a_brief_that_is_too_long_is_refused():
    with pytest.raises(FocusError, match="over 5,000"):
        read_brief("a" * (MAX_LENGTH + 1))


def test_any_jumble_of_briefs_gives_phrases_made_of_its_own_words():
    generator, words = random.Random(0), BRIEFS.replace("=>", "").replace("/", "").split()
    for _ in range(300):
        text = " ".join(["owls", *generator.choices(words, k=generator.randint(0, 25))])
        brief = read_brief(text)
        assert brief.wanted or brief.excluded
        for phrase in (*brief.wanted, *brief.excluded):
            assert phrase == phrase.strip() != ""
            assert all(word.strip(".,") in text for word in phrase.split()), text
