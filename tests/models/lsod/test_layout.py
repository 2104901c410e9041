"""Rows, bullets, menus and JSON-LD."""

import json

import numpy as np
import pytest

from models.lsod import ObjectDetector
from models.lsod.layout import without_bullet
from models.lsod.rows import complete_rows
from models.page import segment

SPECIFICATIONS = {
    "Sensor type": "CMOS",
    "Sensor size": "{} x 15.6 mm",
    "Effective pixels": "{} megapixels",
    "Shutter speed": "1/{}00 sec",
    "ISO range": "100 - {}00",
    "Screen size": "{} inches",
    "Focal length": "{} mm",
    "Optical zoom": "{} x",
    "Body weight": "{} g",
}
FOODS = ["2 cups flour", "1 cup milk", "1 teaspoon salt", "2 teaspoons sugar", "3 cups water"]


@pytest.fixture(scope="module")
def cameras():
    lines = [f"{name} {value.format(n)}" for name, value in SPECIFICATIONS.items() for n in (3, 8)]
    return ObjectDetector().fit(lines)


@pytest.fixture(scope="module")
def recipes():
    return ObjectDetector().fit(FOODS)


def texts(detector, html):
    return [line.text for line in detector.detect(segment(html, "http://a.test/")).lines]


@pytest.mark.parametrize(
    ("section", "row"),
    [
        ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
        ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
        ("<fieldset>{}</fieldset>", "<dl><dt>{}</dt><dd>{}</dd></dl>"),
        ("<ol>{}</ol>", "<li><h4>{}</h4><div>{}</div></li>"),
        ("<div>{}</div>", "<div><div>{}</div><div>{}</div></div>"),
    ],
)
def test_every_row_of_a_table_in_sections_is_one_line(cameras, section, row):
    rows = [(name, value.format(24)) for name, value in SPECIFICATIONS.items()]
    sections = [rows[:3], [*rows[3:6], ("Card slot", "SD<br>SDHC<br>SDXC")], rows[6:]]
    sections.append([("Colour", "Black"), ("Guarantee", "One year"), ("Strap", "Included")])
    html = "".join(section.format("".join(row.format(*r) for r in some)) for some in sections)
    lines = [" ".join(pair).replace("<br>", " ") for some in sections for pair in some]
    assert texts(cameras, f"<main>{html}</main>") == lines


@pytest.mark.parametrize(
    "row",
    [
        "<div><h5>{}</h5><div>{}</div></div>",
        "<h4>{}</h4><p>{}</p>",
        "<ul><li>{}</li><li>{}</li></ul>",
        '<div><div><a href="/help">{}</a></div><div>{}</div></div>',
    ],
)
def test_a_name_and_a_value_on_two_lines_are_joined_if_the_rules_match_the_whole(row):
    rows = [(name, value.format(24)) for name, value in SPECIFICATIONS.items()]
    lines = segment("<div>" + "".join(row.format(*r) for r in rows), "http://a.test/").lines
    taken = [3, 5, 7]  # three of the values

    def joined(log_odds):
        found = complete_rows(lines, taken, lambda texts: np.full(len(texts), log_odds))
        return [row.text(lines) for row in found]

    assert joined(1.0) == list(map(" ".join, rows))
    assert joined(-1.0) == [value for _, value in rows[1:4]]


@pytest.mark.parametrize(
    "layout",
    ["<ul>{}<li>Sauce<ul>{}</ul></ul>", "<div><ul>{}</ul></div><div>Sauce<ul>{}</ul></div>"],
)
def test_a_list_with_a_caption_stays_several_lines(recipes, layout):
    sauce = "<li>1 cup cream<li>2 teaspoons mustard<li>1 cup stock"
    found = texts(
        recipes, layout.format("<li>2 cups rice<li>1 cup peas<li>1 teaspoon cumin", sauce)
    )
    assert {"2 cups rice", "1 cup cream", "2 teaspoons mustard"} <= set(found)


@pytest.mark.parametrize(
    "menu", ["<div><ul>{}</ul></div>", "<nav><ul>{}</ul></nav>", "<footer><ul>{}</ul></footer>"]
)
def test_a_menu_is_never_an_object(cameras, menu):
    names = [f"{name} {value.format(24)}" for name, value in list(SPECIFICATIONS.items())[2:]]
    assert texts(cameras, "<ul>" + "".join(f"<li>{name}" for name in names)) == names
    links = "".join(f'<li><a href="/{n}">{name}</a>' for n, name in enumerate(names))
    assert texts(cameras, "<p>Welcome to our shop.</p>" + menu.format(links)) == []


@pytest.mark.parametrize("bullet", ["▢ ", "▢", "• ", "- ", "☐ ", "✔️ ", "* [ ] "])
def test_object_lines_have_no_bullets_and_still_teach_rap(recipes, bullet):
    foods = ["2 cups rice", "1 teaspoon cumin", "3 cups stock", "1 cup peas"]
    page = segment("<ul>" + "".join(f"<li>{bullet}{food}" for food in foods))
    detection = recipes.detect(page)
    assert [line.text for line in detection.lines] == foods
    assert list(map(without_bullet, recipes.harvest(page, detection))) == foods


@pytest.mark.parametrize("line", ["-10 to 40 °C", "*Optional", "[1] A. Author", "•"])
def test_signs_that_mean_something_stay(line):
    assert without_bullet(line) == line


def test_lines_that_json_ld_lists_with_the_object_teach_rap(recipes):
    foods = ["2 cups rice", "1 teaspoon cumin", "3 cups stock", "Chopped parsley for serving"]
    steps = ["Rinse the rice until the water runs clear.", "Then let it simmer, and serve it warm."]
    facts = {"recipeIngredient": [*foods, "An unseen food"], "recipeInstructions": steps}
    html = "<ul>" + "".join(f"<li>{food}" for food in foods[:3]) + "</ul>"
    html += "".join(f"<p>{step}</p>" for step in steps) + f"<div>{foods[3]}</div>"
    script = f'<script type="application/ld+json">{json.dumps({"@graph": [facts]})}</script>'

    def harvested(page):
        return [line for line in recipes.harvest(page, recipes.detect(page)) if line[0] != "\t"]

    assert harvested(segment(html)) == foods[:3]
    assert harvested(segment(script + html)) == foods
