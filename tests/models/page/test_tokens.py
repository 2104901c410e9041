import pytest

from models.page.tokens import chunks, stem, stems, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Two snake_case WORDS, 42!", ["two", "snake", "case", "words", "42"]),
        ("Straße Ｆｕｌｌ café", ["strasse", "full", "café"]),
        ("Wohnungs\u00adbrand İzmir", ["wohnungsbrand", "izmir"]),
        ("发生火灾 火", ["发生", "生火", "火灾", "火"]),
        ("iPhone発売", ["iphone", "発売"]),
        ("폭염으로", ["폭염", "염으", "으로"]),
        ("ไฟไหม้", ["ไฟ", "ฟไ", "ไห", "หม", "ม้"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("كِتَاب", ["كتاب"]),
        (" \ud800 ", []),
    ],
)
def test_words_of_every_script(text, expected):
    assert words(text) == expected
    assert [word for chunk in chunks(text) for word in words(chunk.decode())] == expected


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "Railways", "railway"),
        ("de", "Brände", "Brand"),
        ("fr", "forêts", "foret"),
        ("es", "canciones", "canción"),
        ("ru", "пожары", "пожар"),
        ("el", "φωτιά", "ΦΩΤΙΑ"),
        ("vi", "cháy", "chay"),
    ],
)
def test_inflections_and_accents_share_a_stem(language, one, other):
    assert stems(one, language) == stems(other, language)


def test_a_language_without_a_stemmer_has_its_words_cut_short():
    assert stem("nyumbani", "sw") == stem("nyumba", "sw")
    assert stem("20241231", "sw") == "20241231"
