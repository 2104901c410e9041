import shutil
import subprocess

import pytest

from benchmarks.support.commands import crawl_words, environment, read_json_lines, scrapy, start
from benchmarks.support.pages import site
from benchmarks.support.web import Answer
from crawler.inputs.marks import read_marks
from crawler.items import item_from_bytes, item_to_bytes
from crawler.learning.learner import load_checkpoint
from crawler.output.report import write_report
from crawler.output.samples import share_in_words
from crawler.storage.base import LeaseResult, Terms
from crawler.storage.records import Fetch, LinkRow, Outcome, Part, Status
from crawler.workflows.jobs import stored_model
from crawler.workflows.rejudge import Rejudging
from models.page.tokens import stems, words
from models.page.urls import url_key
from tests.support.jobs import (
    HOME,
    MARKUP,
    RESULTS,
    marks_of,
    mixed_job,
    opened,
    options,
    recipe_job,
)
from tests.support.redis import wait_until

BIRD, CAR, ODD = f"{HOME}/birds/1", f"{HOME}/cars/1", f"{HOME}/odd?q=%27&x=1,2"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def show(browser):
    """Opens a job's report. After the test, it must have made no request and logged no error."""
    context = browser.new_context(offline=True)
    tab, complaints = context.new_page(), []
    tab.on("request", lambda sent: sent.url.endswith("/report.html") or complaints.append(sent.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))

    def open_report(job, write=True):
        if write:
            with opened(job) as store:
                write_report(store, job / "report.html", str(job))
        tab.goto((job / "report.html").absolute().as_uri())
        tab.locator("#views [aria-pressed=true]").wait_for()
        return tab

    yield open_report
    context.close()
    assert complaints == []


def listed(tab, view=None):
    if view:
        tab.click(f'#views [data-view="{view}"]')
    return tab.locator("#rows .title").evaluate_all(
        "links => links.map(a => a.getAttribute('href'))"
    )


def row_of(tab, url):
    tab.fill("#search", url)
    return tab.locator(f'#rows tr:has(.title[href="{url}"])')


def shell(command, home):
    """Run a command as it is pasted into a new terminal."""
    variables = environment(HOME=str(home), PATH="/usr/bin:/bin", PYTHONPATH="")
    done = subprocess.run(command, shell=True, cwd=home, env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr


def cells(tab, selector):
    return [row.split() for row in tab.locator(f"{selector} tbody tr").all_inner_texts()]


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def append(job, fetches):
    with opened(job, writable=True) as store:
        for fetch in fetches:
            row = LinkRow(url_key(fetch.url), fetch.url)
            store.add([row])
            store.revive(Status.REFUSED)
            assert store.lease(row, Terms()) is None
            store.end(LeaseResult(row._replace(status=Status.DONE), fetch=fetch))


def test_the_report_shows_the_harvest_the_hosts_and_what_went_wrong(show, tmp_path):
    job = mixed_job(tmp_path)
    assert scrapy("report", job).out == f"{job / 'report.html'}\n"
    tab = show(job, write=False)
    assert "no links are left" in tab.inner_text("header")
    assert tab.get_attribute(".chart", "aria-label") == "10 relevant pages after 36 requests"
    assert tab.get_attribute("polyline", "points").split()[-1] == "90.00,0.00"
    assert cells(tab, "#hosts")[:2] == [["a.test", "7", "12", "2"], ["big.test", "3", "20", "0"]]
    problems = tab.locator("#problems tbody tr").all_inner_texts()
    assert problems[0].split()[:4] == ["error", "HTTP", "404", "2"]
    assert any("robots.txt" in row and "closed.test" in row for row in problems)
    assert sorted(listed(tab)) == sorted(RESULTS)
    assert f"{HOME}/noindex" in listed(tab, "Other")
    assert f"A copy of {HOME}/birds/1" in tab.inner_text("#rows")
    assert tab.locator("#rows tr:has(.noindex) .passage").inner_text() == ""


def test_a_verdict_comes_with_its_reason_and_its_path(show, tmp_path):
    job = mixed_job(tmp_path)
    append(job, [Fetch(f"{HOME}/all", Outcome.PAGE, "a listing", score=0.9)])
    append(job, [Fetch(f"{HOME}/new", "some_new_outcome", "its cause")])
    tab = show(job)
    assert tab.inner_text("#understood") == "Looking for: birds."
    assert "bird" in row_of(tab, BIRD).locator(".for").inner_text()
    assert "nder the threshold of 0.50" in row_of(tab, CAR).locator(".why").inner_text()
    assert row_of(tab, f"{HOME}/all").locator(".why").inner_text().startswith("A listing")
    assert "some new outcome" in row_of(tab, f"{HOME}/new").inner_text()
    assert ["some", "new", "outcome", "its", "cause"] in [r[:5] for r in cells(tab, "#problems")]
    row_of(tab, f"{HOME}/copy").locator(".want").click()
    assert "A copy is never a result" in tab.inner_text("#rows")
    row_of(tab, f"{HOME}/deep").locator(".toggle").click()
    assert tab.locator(".path a").all_inner_texts() == ["Birds: home", "Birds: 1", "Birds: deep"]


def test_search_covers_all_views_with_titles_first_and_ignores_accents(show, tmp_path):
    job = mixed_job(tmp_path)
    titles = {"owl/0": "Hooting", "1": "Waterfowl", "2": "Owlet", "3": "Barn owl", "4": "Öwl"}
    append(job, [Fetch(f"{HOME}/{p}", Outcome.PAGE, title=title) for p, title in titles.items()])
    tab = show(job)
    tab.fill("#search", "GEARBOX a.test")
    assert sorted(listed(tab)) == [CAR, f"{HOME}/cars/2"]
    tab.fill("#search", "owl")
    assert listed(tab)[:5] == [f"{HOME}/{path}" for path in reversed(titles)]
    tab.fill("#search", "vogel </script>")
    assert listed(tab) == [ODD]
    tab.fill("#search", "")
    assert sorted(listed(tab)) == sorted(RESULTS)


def test_crawled_text_and_addresses_stay_text(show, tmp_path):
    job = mixed_job(tmp_path)
    odd = Fetch('http://a.test/"><img src=x>', Outcome.ERROR, MARKUP, referrer="javascript:void 0")
    append(job, [odd])
    tab = show(job)
    assert MARKUP in tab.locator("#rows .title").all_inner_texts()
    assert MARKUP in tab.inner_text("#problems")
    assert odd.url in tab.inner_text("#problems")
    listed(tab, "All")
    tab.fill("#search", "<img")
    for toggle in tab.locator(".toggle").all():
        toggle.click()
    assert tab.get_by_text(odd.referrer).get_attribute("href") is None
    assert tab.locator("img").count() == 0
    assert tab.title() == "birds · crawl report"


def test_marks_from_two_tabs_are_saved_and_applied_by_the_printed_command(
    show, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    job = mixed_job(tmp_path / "my jobs").relative_to(tmp_path)
    tab = show(job)
    other = tab.context.new_page()
    other.goto(tab.url)
    doubtful = listed(tab, "Least certain")
    press(tab, "j", "y", "n", "y", "k", "u")
    row_of(other, ODD).locator(".unwanted").click()
    row_of(other, CAR).locator(".want").click()
    marks = {doubtful[0]: True, doubtful[1]: False, ODD: False, CAR: True}
    tab.locator("[data-view=Marked]", has_text=str(len(marks))).wait_for()
    with tab.expect_download() as download:
        press(tab, "s")
    saved = tmp_path / "home" / "Downloads" / download.value.suggested_filename
    download.value.save_as(saved)
    assert {url: mark.wanted for url, mark in read_marks(saved).items()} == marks

    shell(tab.inner_text("#applying code"), tmp_path / "home")
    tab = show(job)
    assert tab.is_hidden("#saving")
    assert set(listed(tab, "Marked")) == marks.keys()
    assert not marks.keys() & set(listed(tab, "Least certain"))
    assert ODD in listed(tab, "Lost")
    tab.click("#changes [data-view=Gained]")
    assert CAR in listed(tab)
    assert row_of(tab, CAR).locator(".score b").inner_text() == "marked"

    with opened(job, writable=True) as store:
        Rejudging(store, marks_of({CAR: False}), options()).apply()
    tab = show(job)
    assert tab.is_hidden("#saving")
    assert row_of(tab, CAR).locator("[aria-pressed=true]").inner_text() == "Don't want"


def test_marks_on_a_random_sample_tell_how_many_results_are_right(show, tmp_path):
    job = mixed_job(tmp_path)
    urls = [f"{HOME}/more/{n}" for n in range(200)]
    append(job, [Fetch(url, Outcome.PAGE, score=0.9, found=True) for url in urls])
    tab = show(job)
    tab.click("#unmeasured a")
    sample = listed(tab)
    assert len(set(sample)) == 30
    assert set(sample) < {*urls, *RESULTS}
    assert 5 < len(set(sample) & set(urls[:100])) < 25
    press(tab, "j", "y", "n")
    assert tab.inner_text("#precision").startswith("50% right (95% interval: 9% to 91%)")
    press(tab, *"y" * 23, *"n" * 5)
    assert share_in_words(24, 30) == "80% (95% interval: 63% to 90%)"
    assert tab.inner_text("#precision").startswith("80% right (95% interval: 63% to 90%)")
    assert listed(show(job), "Random sample") == sample

    with opened(job, writable=True) as store:
        Rejudging(store, marks_of(dict.fromkeys(sample, True)), options()).apply()
    assert not set(listed(show(job), "Random sample")) & set(sample)
    assert tab.is_hidden("#precision")


def test_the_keyboard_reaches_the_command_and_a_reload_keeps_the_view(show, tmp_path):
    tab = show(mixed_job(tmp_path))
    rejected = listed(tab, "Rejected")
    tab.click("nav >> text=Hosts")
    tab.reload()
    tab.locator("[data-view=Rejected][aria-pressed=true]").wait_for()
    assert listed(tab) == rejected
    press(tab, "j", "y")
    tab.evaluate("scrollTo(0, document.body.scrollHeight)")
    press(tab, "s")
    box = tab.locator("#applying code:focus").bounding_box()
    assert 0 <= box["y"] <= tab.viewport_size["height"] - box["height"]
    press(tab, "j")
    assert tab.get_attribute("#rows tr:focus .title", "href") == rejected[2]
    press(tab, "/", *"birds", "Enter", "/", *"deep")
    tab.reload()
    tab.locator("#views [aria-pressed=true]").wait_for()
    assert (tab.input_value("#search"), listed(tab)) == ("deep", [f"{HOME}/deep"])


def test_the_report_says_what_was_found_of_late_and_its_command_goes_on(show, serve, tmp_path):
    web, job = serve(site(300, fan=300, topics=["birds"])), tmp_path / "job"
    scrapy(*crawl_words(seeds=web.url, JOBDIR=job, FOCUS_BUDGET=30))
    tab = show(job)
    assert "270 links are waiting" in tab.inner_text("#outlook h2")
    assert f"30 requests found {tab.inner_text('#found')} relevant" in tab.inner_text("#prospect")
    shell(tab.inner_text("#outlook code"), tmp_path)
    with opened(job) as store:
        assert store.progress().spent == 130


def test_the_report_says_when_little_matches(show, tmp_path):
    job = mixed_job(tmp_path)
    assert show(job).locator(".warning").count() == 0
    with opened(job, writable=True) as store:
        Rejudging(store, {}, options(FOCUS_LANGUAGES="fi")).apply()
    assert "FOCUS_LANGUAGES leaves out: en" in show(job).inner_text(".warning")


def test_objects_are_highlighted_and_raps_rules_stand_apart(show, tmp_path):
    job = recipe_job(tmp_path)
    tab = show(job)
    press(tab, "j", "Enter")
    feed = {item["url"]: item for item in read_json_lines((job / "feed.jsonl").read_text())}
    lines = [line["text"] for line in feed[listed(tab)[0]]["objects"]]
    assert tab.locator(".open mark").all_inner_texts() == lines
    with opened(job) as store:
        added = [rule for rule in stored_model(store).detector.rules if rule.added_by_rap]
    assert added
    shown = tab.locator('[aria-label="Added by RAP"] code').all_inner_texts()
    for pattern, rule in zip(shown, added, strict=True):
        assert stems(pattern) == stems(rule.pattern) or pattern == rule.pattern
        assert set(filter(str.islower, pattern.split())) <= set(words(rule.example))


def test_an_object_line_says_where_its_rule_came_from(show, tmp_path):
    job = recipe_job(tmp_path)
    with opened(job, writable=True) as store:
        rules = {rule.added_by_rap: rule.pattern for rule in stored_model(store).detector.rules}
        fetch, parts = next(entry for entry in store.journal(parts=[Part.ITEM]) if entry[0].found)
        item = item_from_bytes(parts[Part.ITEM])
        for line, rule in zip(
            item["objects"], [rules[True], rules[False], "sibling"], strict=False
        ):
            line["rule"] = rule
        store.revise(fetch, {Part.ITEM: item_to_bytes(item)})
    row = row_of(show(job), fetch.url)
    row.locator(".toggle").click()
    assert row.locator(".source").all_inner_texts()[:3] == [
        "(added by RAP)",
        "(from the examples)",
        "",
    ]


def test_the_report_fits_a_phone_and_has_a_dark_theme(show, tmp_path):
    tab = show(recipe_job(tmp_path))
    tab.set_viewport_size({"width": 340, "height": 700})
    press(tab, "j", "Enter", "y", "s")
    assert tab.locator("#rules td.example").first.is_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") == 340
    tab.evaluate("document.querySelector('#rows tr').scrollIntoView()")
    rows, bar = (tab.locator(part).bounding_box() for part in ("#rows", "#saving"))
    assert bar["y"] >= rows["y"] + rows["height"]
    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_long_job_draws_few_rows_and_forgets_mended_refusals(show, tmp_path):
    job = mixed_job(tmp_path)
    pages = [f"http://h{n}.test/" for n in range(2_000)] + ["http://closed.test/"]
    append(job, [Fetch(url, Outcome.PAGE, score=0.5) for url in pages])
    tab = show(job)
    assert "closed.test" not in tab.inner_text("#problems")
    assert len(cells(tab, "#hosts")) == 200
    assert len(listed(tab, "All")) == 30
    tab.click("#more")
    assert len(listed(tab)) == 60
    for _ in range(2):
        tab.click("[data-order=request]")
    assert listed(tab)[:2] == ["http://closed.test/", "http://h1999.test/"]


def test_a_running_job_has_a_report_with_what_it_has_learned(show, serve, tmp_path):
    pages = site(80, fan=80)
    web, job = serve(), tmp_path / "job"
    web.fallback = lambda path: Answer(pages.get(path, ""), seconds=60 * (len(web.fetched) > 40))
    with start(*crawl_words(seeds=web.url, JOBDIR=job, FOCUS_POLICY="yafc")) as crawl:
        try:
            wait_until(lambda: len(web.fetched) > 40)
            with opened(job) as store:
                assert load_checkpoint(store) is None
            tab = show(job)
        finally:
            crawl.kill()
    assert "Running" in tab.inner_text("header")
    assert int(tab.inner_text("#found")) > 10
    assert "page word" in tab.inner_text("#learned")
