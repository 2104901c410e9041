import shutil

import pytest

from benchmarks.support.commands import crawl_words, read_json_lines, scrapy, start
from benchmarks.support.pages import site
from benchmarks.support.web import Answer
from crawler.inputs.marks import read_marks
from crawler.output.report import write_report
from crawler.runtime.jobs import stored_model
from crawler.runtime.learner import load_checkpoint
from crawler.storage.base import LeaseResult, Terms
from crawler.storage.records import Fetch, LinkRow, Outcome, Status
from crawler.workflows.rejudge import Rejudging
from models.page.urls import url_key
from tests.support.jobs import HOME, MARKUP, RESULTS, mixed_job, opened, options, recipe_job
from tests.support.redis import wait_until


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
                write_report(store, job / "report.html", job.name)
        tab.goto((job / "report.html").as_uri())
        tab.locator("#views [aria-pressed=true]").wait_for()
        return tab

    yield open_report
    context.close()
    assert complaints == []


def listed(tab, view=None):
    if view:
        tab.click(f'[data-view="{view}"]')
    return tab.locator("#rows .title").evaluate_all(
        "links => links.map(a => a.getAttribute('href'))"
    )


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
    assert f"a copy of {HOME}/birds/1" in tab.inner_text("#rows")
    assert tab.locator("#rows tr:has(.noindex) .passage").inner_text() == ""


def test_search_finds_words_of_the_text_and_details_give_the_path(show, tmp_path):
    tab = show(mixed_job(tmp_path))
    tab.fill("#search", "GEARBOX a.test")
    assert listed(tab) == []
    assert sorted(listed(tab, "Rejected")) == [f"{HOME}/cars/1", f"{HOME}/cars/2"]
    tab.fill("#search", "/deep")
    listed(tab, "All")
    tab.click(".toggle")
    assert tab.locator(".path a").all_inner_texts() == ["Birds: home", "Birds: 1", "Birds: deep"]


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


def test_marks_by_keyboard_and_mouse_are_kept_saved_and_rejudged(show, tmp_path):
    job = mixed_job(tmp_path)
    tab = show(job)
    doubtful = listed(tab, "Least certain")
    with opened(job) as store:
        doubt = {f.url: abs(f.score - 0.5) for f, _ in store.journal() if f.outcome == Outcome.PAGE}
    assert set(doubtful) == set(sorted(doubt, key=doubt.get)[:20])
    press(tab, "j", "r", "w", "r", "k", "u")
    listed(tab, "All")
    press(tab, "/", *"x=1,2")
    (odd,) = listed(tab)
    tab.click("#rows .wrong")
    marks = {doubtful[0]: True, doubtful[1]: False, odd: False}

    tab = show(job, write=False)
    assert set(listed(tab, "Marked")) == marks.keys()
    with tab.expect_download() as download:
        press(tab, "s")
    assert download.value.suggested_filename == "marks.csv"
    assert read_marks(download.value.path()) == marks
    assert "scrapy rejudge mixed marks.csv" in tab.inner_text("#saving")

    with opened(job, writable=True) as store:
        Rejudging(store, marks, options()).apply()
    tab = show(job)
    assert tab.is_hidden("#saving")
    assert set(listed(tab, "Marked")) == marks.keys()
    assert not marks.keys() & set(listed(tab, "Least certain"))


def test_objects_are_highlighted_and_raps_rules_stand_apart(show, tmp_path):
    job = recipe_job(tmp_path)
    tab = show(job)
    press(tab, "j", "Enter")
    feed = {item["url"]: item for item in read_json_lines((job / "feed.jsonl").read_text())}
    lines = [line["text"] for line in feed[listed(tab)[0]]["objects"]]
    assert tab.locator(".open mark").all_inner_texts() == lines
    with opened(job) as store:
        added = [rule.pattern for rule in stored_model(store).detector.rules if rule.added_by_rap]
    assert added
    assert tab.locator('[aria-label="Added by RAP"] code').all_inner_texts() == added


def test_the_report_fits_a_phone_and_has_a_dark_theme(show, tmp_path):
    tab = show(recipe_job(tmp_path))
    tab.set_viewport_size({"width": 340, "height": 700})
    press(tab, "j", "Enter", "r")
    assert tab.evaluate("document.documentElement.scrollWidth") == 340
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
    assert len(listed(tab, "All")) == 25
    tab.click("#more")
    assert len(listed(tab)) == 50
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
