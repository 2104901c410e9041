from benchmarks.support.pages import text
from crawler.extras.rendering.predictor import RenderPredictor, group_of, has_gained
from models.page import segment

SCRIPT = "<script src='/app.js'></script>"
SHELL = f"<div id='root'></div>{SCRIPT}"
THIN = f"<h1>Owls</h1><p>{text('birds', 'teaser', 30)}</p>{SCRIPT}"
FULL = f"<h1>Owls</h1><p>{text('birds', 'story', 300)}</p>{SCRIPT}"
STORY = f"<p>{text('birds', 'loaded', 200)}</p>"


def rendered(predictor, folder, html, added, count=100):
    """Return the numbers of the pages that are rendered, where that adds `added` to each."""
    served = segment(html, "http://a.test/")
    gained = has_gained(served, segment(html + added, "http://a.test/"))
    group = group_of(segment(html, f"http://a.test/{folder}/page"), html.encode())
    numbers = []
    for number in range(1, count + 1):
        if group and predictor.should_render(group):
            predictor.learn(group, gained)
            numbers.append(number)
    return numbers


def test_pages_that_gain_are_all_rendered():
    assert len(rendered(RenderPredictor(), "app", SHELL, STORY)) == 100
    assert len(rendered(RenderPredictor(), "app", THIN, STORY)) == 100


def test_pages_that_gain_nothing_are_only_checked_now_and_then():
    assert rendered(RenderPredictor(), "app", SHELL, "") == [1, 2, 3, 4, 5, 16, 64]
    assert rendered(RenderPredictor(), "notes", THIN, "<p>Sign up!</p>") == [1, 2, 16, 64]


def test_whole_pages_and_pages_without_scripts_are_left_alone():
    data = "<p>Owls</p><script type='application/ld+json'>{}</script>"
    assert not rendered(RenderPredictor(), "news", FULL, "")
    assert not rendered(RenderPredictor(), "news", data, "")


def test_the_folders_of_a_host_are_told_apart():
    predictor = RenderPredictor()
    assert len(rendered(predictor, "notes", THIN, "")) < 5
    assert len(rendered(predictor, "app", THIN, STORY)) == 100
    assert len(rendered(predictor, "forum", FULL, STORY)) == 100
    assert len(rendered(predictor, "news", FULL, "")) < 10
