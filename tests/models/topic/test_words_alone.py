import pytest

from benchmarks.support.pages import text
from models.page import Page
from models.topic import TopicFilter


@pytest.mark.parametrize(
    ("topic", "on", "off"),
    [
        (
            "ein Brand am Abend",
            "Bei einem Wohnungsbrand wurden am Abend zwei Menschen leicht verletzt.",
            "Bei einem Verkehrsunfall wurden am Abend zwei Menschen leicht verletzt.",
        ),
        (
            "incendies de foret",
            "Un incendie ravage les forêts du sud de la France depuis hier soir.",
            "Un orage de grêle ravage les vignes du sud de la France depuis hier soir.",
        ),
        (
            "пожар",
            "Вчера вечером из-за пожара в жилом доме пострадали два человека.",
            "Вчера вечером из-за аварии на дороге пострадали два человека.",
        ),
        ("火灾", "昨天晚上一栋居民楼发生火灾。", "昨天晚上一列火车晚点两小时。"),
        ("火", "昨天晚上一栋居民楼发生火灾。", "昨天晚上一栋居民楼发生停电。"),
        ("地震", "昨夜、東北地方で強い地震がありました。", "昨夜、東北地方で大雪がありました。"),
        ("폭염", "폭염으로 가축 피해가 늘고 있다.", "폭우로 가축 피해가 늘고 있다."),
        ("ไฟไหม้", "เกิดเหตุไฟไหม้บ้านเมื่อคืนนี้", "เกิดเหตุน้ำท่วมบ้านเมื่อคืนนี้"),
        ("exceptions", "Class NullPointerException", "Class StringBuilder"),
        ("ukulele", "How to tune a ukulele, and three easy ukulele songs.", "How to tune a car."),
        ("x" * 50, "x" * 50, "y" * 50),
        ("war", "The war ended in spring.", "The software was shipped in spring."),
        ("The Who", "The Who played in Leeds.", "Nobody played in Leeds."),
    ],
)
def test_a_phrase_alone_finds_its_pages(topic, on, off):
    assert TopicFilter().fit(topic=topic).predict([on, off]).tolist() == [True, False]


def test_one_alternative_counts_for_more_than_half_a_compound_phrase():
    either, both = (TopicFilter().fit(topic=t) for t in ("trains or volcanoes", "steam trains"))
    assert either.link_scores(["trains"])[0, 1] > both.link_scores(["trains"])[0, 1] > 0
    assert both.link_scores(["a steam train", "and"])[:, 1].tolist() == pytest.approx([1, 0])


@pytest.mark.parametrize(
    ("topic", "on", "off"),
    [
        (
            "Vögel und ihre Nester",
            "Birds build their nests in spring, and they lay their eggs in them.",
            "Trains run on time, and they are cheap.",
        ),
        pytest.param(
            "alquiler de coches",
            "Car rental: how you can rent a car at the airport, and what the rental costs.",
            "How you can bake bread at home, and what the flour costs.",
            marks=pytest.mark.xfail(reason="across languages, many wanted pages score under 0.5"),
        ),
        (
            "cake recipes",
            "Das Rezept für diesen Kuchen ist einfach: Mehl, Zucker und Eier verrühren und backen.",
            "Der Zug nach Hamburg hatte gestern wegen einer Baustelle zwei Stunden Verspätung.",
        ),
    ],
)
def test_a_topic_finds_pages_in_another_language(topic, on, off):
    pages = [Page.from_text(body, body[:40]) for body in (on, off)]
    assert TopicFilter().fit(topic=topic).predict(pages).tolist() == [True, False]


def test_a_long_document_is_read_to_its_end():
    preface = "This report was printed for the committee, with thanks to all who helped. " * 200
    birds, money = (
        Page.from_text("\n".join([preface, *(text(topic, n) for n in range(400))]), "Report")
        for topic in ("birds", "money")
    )
    assert TopicFilter().fit(topic="birds").predict([birds, money]).tolist() == [True, False]


def test_a_passing_mention_is_weaker_than_a_title():
    filler = "Nothing of interest happened here today. " * 100
    pages = [Page.from_text(filler, "Herons"), Page.from_text(f"{filler} A heron flew by.")]
    titled, passing = TopicFilter().fit(topic="herons").predict_proba(pages)
    assert titled > 0.5 > passing


@pytest.mark.parametrize(
    ("topic", "on", "off"),
    [
        (
            "home theater",
            "My home theater has a projector, five speakers and a dark theater room.",
            "A home loan runs for thirty years. Compare rates before you buy a home.",
        ),
        (
            "big o notation",
            "Big O notation bounds an algorithm's running time: a binary search is O(log n).",
            "The big wheel is the biggest ride of the fair, and big crowds queue for it.",
        ),
        (
            "I want pages on volcanoes. I do not want pages about countries or planets.",
            "A volcano erupts when magma rises. Volcanoes throw out lava and ash.",
            "Mars is a planet with volcanoes. Of all planets, this planet's orbit is next to ours.",
        ),
    ],
)
def test_part_of_a_phrase_or_an_excluded_subject_is_not_enough(topic, on, off):
    assert TopicFilter().fit(topic=topic).predict([on, off]).tolist() == [True, False]
