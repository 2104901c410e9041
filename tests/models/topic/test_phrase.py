import pytest

from models.page import Page
from models.topic import TopicFilter
from models.topic.phrase import Phrase


@pytest.mark.parametrize(
    ("topic", "on", "off"),
    [
        (
            "Brand",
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
        ("war", "The war ended in spring.", "The software was shipped in spring."),
        ("The Who", "The Who played in Leeds.", "Nobody played in Leeds."),
    ],
)
def test_a_phrase_alone_finds_its_pages(topic, on, off):
    assert TopicFilter().fit(topic=topic).predict([on, off]).tolist() == [True, False]


def test_one_alternative_counts_for_more_than_half_a_compound_phrase():
    either, both = Phrase("trains and ships", "en"), Phrase("steam trains", "en")
    assert either.coverage(["trains"]) > both.coverage(["trains"]) > 0
    assert both.coverage(["a steam train", "and"]).tolist() == [1, 0]


def test_a_passing_mention_is_weaker_than_a_title():
    filler = "Nothing of interest happened here today. " * 100
    evidence = Phrase("herons", "en").evidence
    assert evidence(Page.from_text(filler, "Herons")) > 3 * evidence(
        Page.from_text(f"{filler} A heron flew by.")
    )
