import random
import subprocess
import sys

import pytest
from parsel import Selector

from benchmarks import objects as benchmark
from models.errors import FocusError
from models.lsod import DetectorOptions, ObjectDetector
from models.lsod.examples import Example, LineFinder, sites
from models.lsod.pool import LinePool
from models.page import Page, segment
from models.storage import pack, unpack

LINES = [
    "2 cups plain flour",
    "1 cup whole milk",
    "3 cups cold water",
    "1/2 cup brown sugar",
    "1 teaspoon salt",
    "2 teaspoons baking powder",
    "1/4 teaspoon black pepper",
    "2 tablespoons olive oil",
    "1 tablespoon honey",
    "3 tablespoons butter, melted",
    "2 large eggs",
    "1 small onion, chopped",
]
REFERENCES = [
    f'{who}, "{what}", Proc. {where} Conference, pp. {page}-{page + 9}, {1990 + page % 30}.'
    for page, (who, what, where) in enumerate(
        (who, what, where)
        for who in ["A. Moss and B. Reed", "C. Vale", "D. Fenn, E. Holt and F. Marsh"]
        for what, where in [
            ("Sorting on tapes", "Algorithms"),
            ("A note on caches", "Systems"),
            ("Parsing without tables", "Languages"),
            ("Fair queues", "Networks"),
        ]
    )
]
FOODS = ["rice", "oats", "barley", "lentils", "raisins", "cocoa", "yogurt", "semolina", "millet"]
PROSE = "<p>We first made this on a rainy day in 2019, and the children still ask for it.</p>"
SOUP = ["2 cups red lentils", "1 tablespoon cumin", "Parsley", "1 teaspoon paprika", "4 cups stock"]


def listing(items):
    return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"


def page_of(*parts):
    return segment(f"<h1>A page</h1>{PROSE}{''.join(parts)}<p>3 comments</p>", "http://a.test/")


def texts(detection):
    return [line.text for line in detection.lines]


def teach(detector, pages):
    """RAP on pages where an unknown unit stands among known ones."""
    for number in range(pages):
        items = [f"{number + 1} cups {food}" for food in FOODS[:5]]
        items += [f"Handful of {food}, {number + 1} if small" for food in FOODS[5:]]
        page = page_of(listing(items))
        detector.augment(detector.harvest(page, detector.detect(page)), f"site{number}")


@pytest.fixture
def detector():
    return ObjectDetector().fit(LINES)


def test_a_dozen_lines_find_the_whole_list_and_nothing_else(detector):
    detection = detector.detect(page_of(listing(SOUP), listing(["Heat the pan.", "Serve hot."])))
    assert detection.found
    assert texts(detection) == SOUP
    assert [line.rule == "sibling" for line in detection.lines] == [x == "Parsley" for x in SOUP]
    assert {line.rule for line in detection.lines} <= {"sibling"} | {
        rule.pattern for rule in detector.rules
    }


def test_object_lines_carry_their_place_and_links(detector):
    html = listing(['2 cups <a href="/rice">rice</a>', "1 teaspoon salt"])
    first, second = detector.detect(segment(html, "http://a.test/")).lines
    assert first.links == ("http://a.test/rice",)
    assert Selector(html).xpath(f"string({second.xpath})").get() == second.text


def test_distant_lists_are_separate_objects(detector):
    between = "".join(f"<h2>Part {name}</h2>{PROSE}" for name in "ABCDE")
    page = page_of(listing(SOUP), between, listing(LINES[:4]))
    assert [line.group for line in detector.detect(page).lines] == [0] * 5 + [1] * 4


@pytest.mark.parametrize(
    "page",
    [
        Page(),
        Page.from_text("\0\n???\n" + "x" * 5000),
        page_of(listing(["2 days ago", "14 photos", "3 replies", "5 min read", "12 shares"])),
        page_of("<p>The team won 2 cups in 3 years, and the town still talks about it.</p>"),
        page_of(listing(REFERENCES)),
    ],
)
def test_pages_without_the_object_are_rejected(detector, page):
    found, score, lines = detector.detect(page)
    assert (found, lines) == (False, ())
    assert 0 <= score < 0.5


def test_the_score_grows_with_the_evidence_but_not_with_repeats(detector):
    pages = [page_of(listing(items)) for items in ([], LINES[:1], LINES[:3], LINES, LINES[:1] * 9)]
    none, one, three, twelve, repeated = detector.predict_proba(pages)
    assert none < one < three < twelve < 1
    assert repeated == pytest.approx(one)


def test_min_objects_tells_a_list_of_references_from_one_citation():
    detector = ObjectDetector().fit(REFERENCES)
    new = [f'G. Lund, "Trees {n}", Proc. Data Conference, pp. 1-{n}, 2004.' for n in range(5, 9)]
    pages = [page_of(f"<p>{new[0]}</p>"), page_of(listing(new))]
    assert detector.predict(pages).tolist() == [True, True]
    detector.min_objects = 3
    assert detector.predict(pages).tolist() == [False, True]


@pytest.mark.parametrize(
    ("form", "units", "foods", "prose"),
    [
        (
            "{} {} {}",
            "g EL TL",
            "Mehl Zucker Öl Butter Salz Grieß Sahne",
            "Wir wohnen seit 3 Jahren in der Stadt und fühlen uns wohl.",
        ),
        (
            "{2} — {0} {1}",
            "г мл шт",
            "Мука Сахар Молоко Масло Соль Рис Сливки",
            "Мы живём в этом городе уже 3 года, и нам здесь нравится.",
        ),
        (
            "{2}{0}{1}",
            "克 毫升 勺",
            "面粉 白糖 牛奶 黄油 酱油 大米 香醋",
            "我们在这个城市住了3年，非常喜欢这里。",
        ),
    ],
)
def test_lines_in_other_languages_are_enough(form, units, foods, prose):
    lines = [form.format(20, unit, food) for food in foods.split() for unit in units.split()]
    detector = ObjectDetector().fit(lines[:12])
    page = segment(f"<p>{prose}</p>{listing(lines[12::2])}")
    assert texts(detector.detect(page)) == lines[12::2]
    assert not detector.detect(segment(f"<p>{prose}</p>")).found


def test_a_page_of_plain_text_is_searched_too(detector):
    page = Page.from_text("\n".join(["Our soup", *LINES, "Simmer for an hour, and serve."]))
    assert texts(detector.detect(page)) == LINES


def test_example_pages_tell_the_object_from_one_that_shares_a_few_lines():
    shared = ["Weight {} g", "Width {} mm", "Height {} mm"]
    own = ["Sensor {} megapixels", "Shutter speed 1/{} sec", "ISO range 100-{}", "Screen {} dots"]
    own += ["Burst rate {} fps", "Battery life {} shots", "Video {} lines", "Focus points {}"]
    tables = [[row.format(100 + n) for row in shared + own] for n in range(9)]
    pages = [segment(f"<p>Shop {n}</p>{listing(rows)}") for n, rows in enumerate(tables)]
    lines = [row for rows in tables[:8] for row in rows]
    lens = segment(listing([row.format(70) for row in shared]))
    assert ObjectDetector().fit(lines[:44]).detect(lens).found
    assert ObjectDetector().fit(lines, pages[:8]).predict([pages[8], lens]).tolist() == [
        True,
        False,
    ]


def test_objects_on_example_pages_are_not_mistaken_for_background():
    pages = [page_of(listing(f"{n} cups {food}" for food in FOODS)) for n in range(2, 8)]
    detector = ObjectDetector().fit(LINES, pages)
    wanted = [f"9 cups {food}" for food in FOODS]
    assert texts(detector.detect(page_of(listing(wanted)))) == wanted


def test_an_example_line_is_found_where_the_page_breaks_it_up():
    page = segment("<p>Body<p>Lens mount<br>Type F<p>Weight")
    assert LineFinder(["lens mount: type F"]).find(page) == {1, 2}


def test_saved_pages_that_share_a_template_count_as_one_site():
    others = [["Home", "Shop", "a"], ["Start", "b"], ["Home", "Shop", "c"], ["d"], ["e"]]
    urls = ["", "", "", "http://x.test/1", "http://x.test/2"]
    examples = [Example([], *page) for page in zip(others, urls, strict=True)]
    assert sites(examples) == [0, 1, 0, 3, 3]


def test_a_line_unlike_the_rest_is_warned_of(detector):
    assert detector.warnings == []
    (warning,) = ObjectDetector().fit([*LINES, "Contact Us"]).warnings
    assert warning == 'No rule covers 1 of the 13 object lines, such as "Contact Us".'


def test_rules_are_readable_and_come_with_support_and_an_example(detector):
    rules = {rule.pattern: rule for rule in detector.rules}
    assert rules["NUMBER cup"].support == 4
    assert rules["NUMBER cup"].example in LINES[:4]
    assert not any(rule.added_by_rap for rule in rules.values())


@pytest.mark.parametrize("method", ["robust", "paper"])
@pytest.mark.parametrize("lines", [[], ["", "  "], ["?!", "--"], ["2 cups flour"] * 5])
def test_too_few_lines_are_refused(method, lines):
    with pytest.raises(FocusError, match="at least two different"):
        ObjectDetector(DetectorOptions(method)).fit(lines)


def test_lines_without_a_common_pattern_are_refused():
    with pytest.raises(FocusError, match="share no pattern"):
        ObjectDetector(DetectorOptions("paper")).fit(["Home", "two words"])


@pytest.mark.parametrize(
    "bad", [{"method": "best"}, {"alpha": 1}, {"alpha": float("nan")}, {"min_objects": 0}]
)
def test_bad_detector_options_are_refused(bad):
    with pytest.raises(FocusError, match="detector"):
        DetectorOptions(**bad)


def test_detector_options_load_without_numpy():
    code = "import sys, models.lsod.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_rap_derives_in_steps_once_enough_lines_have_come(detector):
    handfuls = page_of(listing(f"Handful of {food}, 2 if small" for food in ["nuts", "peas"]))
    teach(detector, 2)
    assert not any(detector.derive() for _ in range(100))
    teach(detector, 12)
    calls = 1
    while not detector.derive():
        assert not detector.detect(handfuls).found
        calls += 1
    assert calls > 1
    assert detector.detect(handfuls).found
    assert any(rule.added_by_rap and "hand" in rule.pattern for rule in detector.rules)
    assert not detector.derive_all()


def test_guarded_rap_takes_nothing_from_a_stray_match(detector):
    page = page_of(listing(["2 cups plain flour", "1 teaspoon salt", "Gift cards"]))
    detection = detector.detect(page)
    assert detection.found
    assert detector.harvest(page, detection) == []


def test_the_pool_is_bounded_in_all_and_for_each_site():
    pool = LinePool(DetectorOptions(rap_capacity=50, rap_site_lines=10))
    for number in range(500):
        pool.add(f"big {number}", "big")
    assert len(pool) == 10
    offers = [(f"line {number}", f"site{number}") for number in range(2000)]
    for offer in offers:
        pool.add(*offer)
    kept, accepted = pool.lines(), pool.accepted
    assert len(kept) == 50
    for offer in offers:
        pool.add(*offer)
    assert (pool.lines(), pool.accepted) == (kept, accepted)


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_a_stored_detector_judges_and_learns_as_the_original(method):
    original = ObjectDetector(DetectorOptions(method)).fit(LINES)
    teach(original, 8)
    restored = ObjectDetector.from_state(unpack(pack(original.to_state())))
    follower = ObjectDetector.from_state(unpack(pack(original.to_state())))
    assert original.derive_all()
    assert restored.derive_all()
    assert pack(restored.to_state()) == pack(original.to_state())
    follower.load_rules(unpack(pack(original.rules_state())))
    page = page_of(listing(SOUP))
    assert follower.rules == original.rules
    assert follower.detect(page) == original.detect(page)
    assert not follower.derive_all()


def test_quality_floors_on_real_bibliography_pages(data):
    train, test = (benchmark.load("bibliography", split) for split in ("train", "test"))
    lines = benchmark.example_lines("bibliography")
    paper = ObjectDetector(benchmark.PAPER).fit(lines)
    assert benchmark.page_scores(paper, test).f1 >= 0.75
    detector = ObjectDetector().fit(lines, [case.page for case in train if case.label])
    before = benchmark.page_scores(detector, test).f1
    assert before >= 0.87
    assert benchmark.rap_round(detector, test).f1 >= before - 0.01


def test_quality_floors_from_fifteen_real_recipe_lines(data):
    cases = benchmark.load("recipe", "train")
    lines = random.Random(0).sample(benchmark.example_lines("recipe"), 15)
    detector = ObjectDetector().fit(lines)
    assert benchmark.page_scores(detector, cases).f1 >= 0.8
    assert benchmark.rap_round(detector, cases).f1 >= 0.93


def test_rap_learns_to_refuse_lists_that_only_have_the_shape_of_the_object(detector):
    teach(detector, 14)
    detector.derive_all()
    lookalike = page_of(
        listing(f"{n} wooden {thing}" for n, thing in enumerate(["pegs", "legs"] * 4))
    )
    assert detector.predict([lookalike, page_of(listing(LINES))]).tolist() == [False, True]


def test_a_list_is_taken_whole_and_the_servings_beside_it_are_not(detector):
    items = [*SOUP, "Salt", "Pepper", "Lemon wedges", "Bread, to serve", "Olive oil"]
    assert texts(detector.detect(page_of("<div>1x 2x 3x</div>", listing(items)))) == items


def test_the_lines_that_the_microdata_lists_with_found_ones_are_found(detector):
    items = [*SOUP, *(f"Whatever is left of the {food} in the larder" for food in FOODS)]
    marked = "".join(f'<p itemprop="recipeIngredient">{item}</p>' for item in items)
    assert texts(detector.detect(page_of(f"<div itemscope>{marked}</div>"))) == items
