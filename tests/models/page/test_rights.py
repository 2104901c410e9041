import json

import pytest

from models.page import Page, segment

BY, NC = "https://licences.test/by/4.0/", "https://licences.test/by-nc/4.0/"


def read(markup):
    return segment(f"<title>Herons</title>{markup}<p>Herons wade.</p>", "http://a.test/birds/")


def structured(*things):
    return f'<script type="application/ld+json">{json.dumps({"@graph": things})}</script>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("", None),
        (f'<a href="{BY}">License</a>', None),
        (f'<link rel="License" href="{BY}">', BY),
        ('<footer><a rel="noopener license" href="../terms">Terms</a>', "http://a.test/terms"),
        (f'<figure><img src=a><figcaption><a rel=license href="{NC}">NC</a></figure>', None),
        (structured({"@type": "Article", "license": " CC BY\n4.0"}), "CC BY 4.0"),
        (structured({"license": [{"@type": "CreativeWork", "name": "BY", "url": BY}]}), BY),
        (structured({"license": "/terms"}), "http://a.test/terms"),
        (structured({"@type": "ImageObject", "license": NC}, {"@type": "Article"}), None),
        (structured({"license": NC}) + f'<a rel=license href="{BY}">The site</a>', NC),
        (structured({"license": [None, 3, {"url": {}}, ""]}), None),
    ],
)
def test_the_licence_is_that_of_the_main_content(markup, expected):
    assert read(markup).license == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("robots", "index, NoAI", ("train-ai",)),
        ("robots", "noimageai", ()),
        ("description", "noai", ()),
        ("TDM-Reservation", " 1", ("train-ai",)),
        ("tdm-reservation", "0", ()),
        ("tdm-reservation", "yes", ()),
    ],
)
def test_meta_tags_refuse_training(name, content, expected):
    page = read(f'<meta name="{name}" content="{content}">')
    assert Page.from_bytes(page.to_bytes()).opt_outs == expected
