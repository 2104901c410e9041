from dataclasses import replace

import pytest

from models.page import Page, segment
from models.page.language import language_of

GERMAN = "Die Feuerwehr löschte am Abend einen Brand in einer Wohnung und rettete zwei Kinder."


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("The crew put out the fire and saved two children from the flat.", "en"),
        ("Firefighters rescued several children during yesterday's blaze.", "en"),
        (GERMAN, "de"),
        ("Les pompiers ont éteint un incendie dans un appartement hier soir.", "fr"),
        ("昨天晚上一栋居民楼发生火灾，消防员救出了两名儿童。", "zh"),
        ("어제 저녁 아파트에서 불이 나 소방관이 어린이 두 명을 구조했다.", "ko"),
    ],
)
def test_the_language_is_detected(text, code):
    assert language_of(Page.from_text(text)) == code


def test_the_text_overrules_a_wrong_declaration():
    assert language_of(replace(Page.from_text(GERMAN), declared_language="en")) == "de"


def test_a_short_page_has_its_declared_language_or_none():
    assert language_of(segment('<html lang="nl-BE"><p>Hallo')) == "nl"
    assert language_of(segment("<p>Hallo")) is None


def test_menus_do_not_decide_the_language():
    menu = "<nav>The best of the news and the weather, with all that you need. " * 3
    assert language_of(segment(f"{menu}{'</nav>' * 3}<main>{GERMAN} {GERMAN}</main>")) == "de"
