from dataclasses import fields

import pytest
from scrapy.settings import Settings

from crawler import options as module
from crawler.options import Options
from models.errors import FocusError


def read(**values):
    settings = Settings()
    settings.setmodule("crawler.settings")
    settings.update(values, "cmdline")
    return Options(settings)


def test_every_model_option_is_a_setting_with_the_same_default():
    options = read()
    tables = [
        (options.detector, module.DETECTOR_SETTINGS),
        (options.filter, module.FILTER_SETTINGS),
        (options.policy, module.POLICY_SETTINGS),
    ]
    for filled, names in tables:
        assert names.keys() == {field.name for field in fields(filled)}
        assert filled == type(filled)()


def test_values_may_be_strings():
    options = read(
        FOCUS_RAP="False", FOCUS_BUDGET="20", FOCUS_FILTER="p2", FOCUS_LANGUAGES="EN, de-AT"
    )
    assert (options["FOCUS_RAP"], options["FOCUS_BUDGET"], options.filter.method) == (
        False,
        20,
        "P2",
    )
    assert options.languages == {"en", "de"}
    assert read(FOCUS_DENY=r"a.test,re:\d{1,3}")["FOCUS_DENY"] == ["a.test", r"re:\d{1,3}"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FOCUS_BUDGET", "-1"),
        ("FOCUS_BUDGET", "1.5"),
        ("FOCUS_THRESHOLD", "nan"),
        ("FOCUS_THRESHOLD", "2"),
        ("FOCUS_RAP", "maybe"),
        ("FOCUS_POLICY", "best"),
        ("FOCUS_DISCOUNT", "1"),
        ("FOCUS_LSOD_ALPHA", "0"),
        ("FOCUS_LANGUAGES", "english"),
        ("FOCUS_PUBLISHED_AFTER", "01/02/2024"),
        ("FOCUS_REWARD", "no.such.function"),
        ("FOCUS_CONTACT", "a\r\nX-Injected: b"),
        ("DOWNLOAD_DELAY", "soon"),
    ],
)
def test_a_bad_value_names_its_setting(name, value):
    with pytest.raises(FocusError, match=name):
        read(**{name: value})
