import json
import os
import shutil
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchmarks.support.commands import ROOT, crawl_words, focused, read_json_lines, scrapy
from benchmarks.support.pages import page, site
from benchmarks.support.web import Web
from crawler.extras.redis.agreement import claim
from crawler.inputs.marks import read_marks
from crawler.learning.learner import load_checkpoint
from crawler.output.export import Selection
from crawler.output.export.pages import page_rows
from crawler.output.report import write_report
from crawler.storage.base import all_links
from crawler.storage.records import Outcome, Part
from crawler.workflows.corrections import JobMarks
from crawler.workflows.jobs import (
    is_half_rejudged,
    open_job,
    stored_marks,
    stored_model,
    stored_settings,
)
from crawler.workflows.rejudge import Rejudging
from crawler.workflows.rerank import rerank
from examples import sample_web
from models.embedding import Embedder
from models.errors import FocusError
from models.model import Model
from models.page import Page, segment
from models.storage import pack
from tests.support.jobs import HOME, RESULTS, marks_of, mixed_job, opened, options, recipe_job
from tests.support.redis import RedisServer

BIRD, CAR = f"{HOME}/birds/1", f"{HOME}/cars/1"


def rejudge(job, marks=None, **given):
    with opened(job, writable=True) as store:
        return Rejudging(store, marks_of(marks or {}), options(**given)).apply()


def results(job):
    with opened(job) as store:
        items = {item["url"]: item for item in page_rows(store, Selection())}
        assert store.progress().found == len(items)
    return items


def contents(job):
    with opened(job) as store:
        entries = [store.load(name) for name in ("model", "checkpoint", "marks", "settings")]
        return entries, list(store.journal(parts=Part)), list(all_links(store)), store.progress()


@pytest.fixture(scope="module")
def broad(tmp_path_factory):
    """A job about both birds and cars, with most of its site still to fetch."""
    folder = tmp_path_factory.mktemp("broad")
    with closing(Web(site(240, HOME, ("birds", "cars", "money"), fan=240))) as web:
        seeds = " ".join(url for url in list(web.pages)[:19] if "money" not in url)
        words = crawl_words(seeds=seeds, topic="birds, cars", CONCURRENT_REQUESTS=1)
        scrapy(*words, "-s", "FOCUS_BUDGET=24", "-s", f"JOBDIR={folder / 'job'}", proxy=web)
        yield SimpleNamespace(job=folder / "job", web=web, words=words)


@pytest.mark.heavy
def test_marks_turn_the_results_the_saved_model_and_the_resumed_crawl(broad, tmp_path):
    job, web = shutil.copytree(broad.job, tmp_path / "job"), broad.web
    with opened(job) as store:
        before = [fetch.url for fetch, _ in store.journal()]
    cars = [url for url in before if "/cars/" in url]
    birds = [url for url in before if url not in cars]
    assert min(len(birds), len(cars)) > 3
    rows = [f"{url},wrong" for url in birds] + [f"{url},right" for url in cars[:3]]
    (tmp_path / "marks.csv").write_text("\n".join(["url,mark", *rows, "http://other.test/,right"]))
    requests = len(web.hits)

    run = scrapy("rejudge", job, tmp_path / "marks.csv", "--save", tmp_path / "model", proxy=web)
    assert len(web.hits) == requests
    assert "the job lacks the page: http://other.test/" in run.err
    assert "Judging the stored pages" in run.err
    assert f"Relevant now: {len(cars)} of 24 pages" in run.out
    assert list(results(job)) == cars
    unseen = [segment(page(topic, "unseen")) for topic in ("birds", "cars")]
    assert Model.load(tmp_path / "model").filter.predict(unseen).tolist() == [False, True]

    settings = "-s", "FOCUS_BUDGET=54", "-s", f"JOBDIR={job}"
    run = scrapy(*broad.words, *settings, "-O", tmp_path / "feed.jsonl", proxy=web)
    later = [url for url in web.fetched[-30:] if "/cars/" in url]
    assert len(later) >= 27
    feed = read_json_lines((tmp_path / "feed.jsonl").read_text())
    assert [item["url"] for item in feed] == cars + later
    assert f"Found {len(feed)} relevant pages" in run.err


def test_the_policy_remembers_the_new_rewards_and_ranks_the_links_by_them(broad, tmp_path):
    def best_after(wanted):
        job = shutil.copytree(broad.job, tmp_path / wanted)
        rejudge(job, {url: f"/{wanted}/" in url for url in results(job)})
        with opened(job, writable=True) as store:
            rerank(store, stored_model(store), print, store)
            checkpoint = load_checkpoint(store)
            assert checkpoint["position"] == store.progress().fetched
            return {row.url.split("/")[3] for row in store.best(20)}, pack(checkpoint["memory"])

    (birds, one_memory), (cars, other_memory) = best_after("birds"), best_after("cars")
    assert (birds, cars) == ({"birds"}, {"cars"})
    assert one_memory != other_memory


def test_a_job_that_follows_a_rejudged_one_ranks_by_the_new_verdicts(broad, tmp_path):
    job = shutil.copytree(broad.job, tmp_path / "job")
    rejudge(job, {url: "/cars/" in url for url in results(job)})
    broad.web.hits.clear()
    later = {"since": job, "JOBDIR": tmp_path / "later", "CONCURRENT_REQUESTS": 1}
    run = scrapy(*crawl_words(topic=None, FOCUS_BUDGET=25, **later), proxy=broad.web)
    assert "Ranking the waiting links" in run.err
    assert all("/cars/" in url for url in broad.web.fetched[-10:])


def test_a_rejudge_runs_the_sentence_model_on_no_page_again(tmp_path, monkeypatch):
    job = recipe_job(tmp_path)
    with opened(job) as store:
        assert any(parts for _, parts in store.journal(parts=[Part.MEMO]))
    embed = Embedder.embed
    texts = []
    monkeypatch.setattr(Embedder, "embed", lambda *call: texts.append(call[1]) or embed(*call))
    rejudge(job)
    assert all(len(text) < 50 for text in texts)  # the topic's


def test_marks_add_up_and_override_while_a_spiders_own_fields_survive(tmp_path):
    job = mixed_job(tmp_path)
    first = results(job)[BIRD]
    rejudge(job, {f"{BIRD}?utm_source=mail": False})
    rejudge(job, {CAR: True})
    items = results(job)
    assert BIRD not in items
    assert (items[CAR]["score"], items[CAR]["relevant"], items[CAR]["language"]) == (1, True, "en")
    assert items[CAR].keys() == first.keys() - {"size"}
    rejudge(job, {BIRD: True})
    assert results(job)[BIRD]["size"] == first["size"]
    with opened(job) as store:
        assert stored_marks(store) == {BIRD: True, CAR: True}


def test_an_old_file_undoes_no_later_mark_but_an_edited_one_counts(tmp_path):
    job, path = mixed_job(tmp_path), tmp_path / "marks.csv"

    def add(row, saved_at):
        path.write_text(f"url,mark,marked_at\n{CAR},{row}\n")
        os.utime(path, (saved_at, saved_at))
        with opened(job, writable=True) as store:
            marks = JobMarks(store)
            marks.add(read_marks(path))
            store.save(marks.entries())
        return marks.wanted[CAR], marks.reversed, marks.outdated

    first = "want,1970-01-01T00:00:10Z"
    assert add(first, 11) == (True, [], [])
    assert add("don't want,", 20) == (False, [CAR], [])
    assert add(first, 30) == add("want,", 15) == (False, [], [CAR])
    assert add("want,1970-01-01T00:00:40Z", 41) == (True, [CAR], [])
    assert add("don't want,1970-01-01T00:00:40Z", 50) == (False, [CAR], [])
    assert add("want,1970-01-01T00:00:40Z", 41) == (False, [], [CAR])


def test_a_new_topic_or_exclusion_turns_the_results_and_the_resumed_crawl(
    broad, tmp_path, in_process
):
    job, web = shutil.copytree(broad.job, tmp_path / "job"), broad.web

    def topics():
        return {url.split("/")[3] for url in results(job)} - {""}

    assert topics() == {"birds", "cars"}
    rejudge(job, FOCUS_TOPIC="birds")
    assert topics() == {"birds"}
    in_process("rejudge", job, "--topic", "birds, cars", "--exclude", "birds")
    assert topics() == {"cars"}
    in_process("rejudge", job, "--topic", "cars", "--exclude", "")
    found = len(results(job))
    scrapy(*crawl_words(topic="cars", JOBDIR=job, FOCUS_BUDGET=44), proxy=web)
    assert topics() == {"cars"}
    assert len(results(job)) >= found + 17


def test_a_job_that_took_every_page_takes_objects_and_then_a_topic(serve, tmp_path, in_process):
    web, job = serve(sample_web.pages()), tmp_path / "job"
    objects = ROOT / "examples" / "ingredients.txt"
    kitchen, garden = ([p for p in sorted(web.pages) if s in p] for s in ("/kitchen/", "/garden/"))
    seeds = " ".join(web.url + path for path in kitchen[:20] + garden[:10])
    scrapy(*crawl_words(seeds=seeds, topic=None, FOCUS_FILTER="off", FOCUS_BUDGET=30, JOBDIR=job))
    everything = results(job)
    rejudge(job, {f"{web.url}/garden/": False})
    with opened(job, writable=True) as store, pytest.raises(KeyboardInterrupt):
        Rejudging(_Dying(store, 3), {}, options(FOCUS_OBJECTS=objects)).apply()
    rejudge(job)
    recipes = results(job)
    assert 3 < len(recipes) < len(everything) - 3
    assert all(item["objects"] and "recipe" in url for url, item in recipes.items())
    assert "RAP" in in_process("rules", job)

    in_process("rejudge", job, "--topic", "risotto")
    left = results(job)
    assert 0 < len(left) < len(recipes)
    assert left.keys() >= {url for url in recipes if "risotto" in url}
    words = crawl_words(topic="risotto", objects=objects, FOCUS_BUDGET=60, JOBDIR=job)
    scrapy(*words, "-s", "FOCUS_ALLOW=/kitchen/")
    assert len(results(job)) > len(left)
    assert all(item["objects"] and item["votes"] for item in results(job).values())


def test_judge_takes_a_job_with_its_marks_and_its_settings(tmp_path, in_process):
    job = mixed_job(tmp_path)
    (tmp_path / "bird.html").write_text(page("birds", "new"))

    def is_relevant(*settings):
        return json.loads(in_process("judge", job, tmp_path / "bird.html", *settings))["relevant"]

    assert is_relevant()
    rejudge(job, FOCUS_LANGUAGES="fi")
    assert not is_relevant()
    assert is_relevant("-s", "FOCUS_LANGUAGES=en")


def test_a_listing_stays_out_with_its_reason_unless_it_is_wanted(tmp_path):
    job = mixed_job(tmp_path)
    with opened(job, writable=True) as store:
        fetch, parts = next(e for e in store.journal(parts=[Part.PAGE]) if e[0].url == BIRD)
        listing = replace(Page.from_bytes(parts[Part.PAGE]), page_type="listing")
        store.revise(fetch, {Part.PAGE: listing.to_bytes()})

    def after(marks):
        rejudge(job, marks, FOCUS_PAGE_TYPES="article,other")
        with opened(job) as store:
            entry = next(fetch for fetch, _ in store.journal() if fetch.url == BIRD)
        return entry.found, entry.detail

    assert after({}) == (False, "a listing")
    assert after({BIRD: True}) == (True, "")


def test_a_damaged_page_costs_no_other(tmp_path, caplog):
    job = mixed_job(tmp_path)
    with opened(job, writable=True) as store:
        fetch = next(fetch for fetch, _ in store.journal() if fetch.url == f"{HOME}/cars/2")
        store.revise(fetch, {Part.PAGE: b"damaged"})
        write_report(store, tmp_path / "report.html")
    rejudge(job, {CAR: True})
    assert CAR in results(job)
    assert f"{fetch.url} is damaged" in caplog.text


def test_a_mark_makes_a_result_of_a_copy_but_not_of_an_old_page_or_a_barred_one(tmp_path):
    job = mixed_job(tmp_path)
    marks = {f"{HOME}/{name}": True for name in ("copy", "old", "noindex")}
    rejudge(job, marks, FOCUS_THRESHOLD=0)
    assert results(job).keys() >= {*RESULTS, CAR}
    assert results(job).keys() & marks.keys() == {f"{HOME}/copy"}
    with opened(job) as store:
        assert stored_settings(store)["FOCUS_THRESHOLD"] == 0


def test_a_rescued_page_that_repeats_a_result_is_a_duplicate(tmp_path):
    job = mixed_job(tmp_path)
    with opened(job, writable=True) as store:
        stored = {fetch.url: (fetch, parts) for fetch, parts in store.journal(parts=[Part.PAGE])}
        store.revise(stored[CAR][0], {Part.PAGE: segment(page("birds", 2), CAR).to_bytes()})
    assert rejudge(job).gained == 0
    with opened(job) as store:
        fetch = next(fetch for fetch, _ in store.journal() if fetch.url == CAR)
    assert (fetch.outcome, fetch.detail) == (Outcome.DUPLICATE, f"{HOME}/birds/2")


def test_later_rules_rescue_an_early_reject_with_its_objects(serve, tmp_path):
    def recipe(name, units, links=()):
        foods = ["salt", "rice", "milk", "oats", "kale", "lard", "figs", "peas"]
        lines = [f"<li>{unit} {food} {name}</li>" for unit, food in zip(units, foods, strict=False)]
        anchors = "".join(f'<a href="{link}">next</a>' for link in links)
        return f"<title>{name}</title><ul>{''.join(lines)}</ul><div>{anchors}</div>"

    known, new = [f"{n} cups of" for n in range(2, 7)], ["a generous pinch"] * 3
    names = [f"{first}{second}x" for first in "abcd" for second in "efgh"]
    pages = {f"/{name}": recipe(name, known + new) for name in names}
    web = serve(pages | {"/": recipe("early", 2 * new, pages)})
    foods = ("flour", "sugar", "water", "cream", "stock", "beans", "wine", "juice", "corn", "bran")
    lines = tmp_path / "lines.txt"
    lines.write_text("\n".join(f"{n} cups of {food}" for n, food in enumerate(foods, 2)))
    job = tmp_path / "job"
    given = {"objects": lines, "topic": None, "FOCUS_DETECTOR": "paper"}
    scrapy(*crawl_words(seeds=web.url, JOBDIR=job, **given))
    assert f"{web.url}/" not in results(job)
    assert rejudge(job).gained == 1
    assert results(job)[f"{web.url}/"]["objects"][0]["text"].startswith("a generous pinch")


def test_a_page_that_lacks_the_object_teaches_the_filter_nothing(tmp_path):
    job = recipe_job(tmp_path)
    with opened(job, writable=True) as store:
        rejudging = Rejudging(store, marks_of({f"{HOME}/": False}), options())
        assert pack(rejudging.model.filter.to_state()) == pack(
            stored_model(store).filter.to_state()
        )


class _Dying:
    """A store whose process dies just before its nth write."""

    def __init__(self, store, writes):
        self._store, self.writes_left = store, writes

    def __getattr__(self, name):
        if name in ("save", "add", "revise", "register"):
            self.writes_left -= 1
            if self.writes_left < 0:
                raise KeyboardInterrupt
        return getattr(self._store, name)


@pytest.mark.heavy
def test_a_rejudge_that_dies_at_any_stage_is_finished_by_the_next(tmp_path):
    marks = marks_of({BIRD: False, CAR: True})
    whole = mixed_job(tmp_path / "whole")
    with opened(whole, writable=True) as store:
        counter = _Dying(store, 1_000)
        changes = Rejudging(counter, marks, options()).apply()
        assert not is_half_rejudged(store)
    total = 1_000 - counter.writes_left
    for writes in (1, 4, 6, total // 2, total - 2, total - 1):
        job = mixed_job(tmp_path / str(writes))
        with opened(job, writable=True) as store:
            with pytest.raises(KeyboardInterrupt):
                Rejudging(_Dying(store, writes), marks, options()).apply()
            assert is_half_rejudged(store)
        assert results(job)
        assert rejudge(job) == changes
        assert contents(job) == contents(whole)


def test_the_same_marks_a_second_time_change_nothing(tmp_path):
    job = mixed_job(tmp_path)
    rejudge(job, {CAR: True})
    once = contents(job)
    rejudge(job, {CAR: True})
    assert contents(job) == once


@pytest.mark.heavy
def test_a_rejudge_keeps_workers_out_and_outwaits_a_killed_one(serve, tmp_path):
    web = serve(site(12, HOME))
    with RedisServer(tmp_path) as server:
        shared = {"FOCUS_REDIS_URL": server.url, "FOCUS_WORKER_TIMEOUT": 2}
        words = crawl_words(seeds=HOME, FOCUS_JOB="j", **shared)
        scrapy(*words, "-s", "FOCUS_BUDGET=4", proxy=web)
        with closing(open_job("j", options(**shared), writable=True)) as killed:
            assert claim(killed) and killed.heartbeat()
            assert scrapy(*words, proxy=web, code=1).refused("being rejudged")
            assert len(web.fetched) == 4
            scrapy("rejudge", "j", "-s", f"FOCUS_REDIS_URL={server.url}")
            scrapy(*words, proxy=web)
        assert len(web.fetched) > 4


@pytest.mark.heavy
def test_a_shared_job_is_rejudged_reported_and_exported_by_its_name(serve, tmp_path):
    web = serve(site(12, HOME))
    with RedisServer(tmp_path) as server:
        scrapy(*crawl_words(seeds=HOME, FOCUS_REDIS_URL=server.url, FOCUS_JOB="j"), proxy=web)
        given = options(FOCUS_REDIS_URL=server.url)
        with closing(open_job("j", given, writable=True)) as store:
            assert store.heartbeat()
            run = scrapy("rejudge", "j", "-s", f"FOCUS_REDIS_URL={server.url}", code=1)
            assert run.refused("Workers are crawling")
            Rejudging(store, marks_of({CAR: True, f"{HOME}/": False}), given).apply()
            urls = [item["url"] for item in page_rows(store, Selection())]
            assert (CAR in urls, f"{HOME}/" in urls) == (True, False)
            assert store.progress().found == len(urls)
            write_report(store, tmp_path / "report.html")
    assert f'id="found">{len(urls)}<' in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.heavy
def test_a_shared_site_takes_a_topic_later_and_then_judges_and_goes_on(serve, tmp_path):
    web = serve(site(12, HOME))
    (tmp_path / "car.html").write_text(page("cars", "new"))
    with RedisServer(tmp_path) as server:

        def run(*words):
            settings = ["-s", f"FOCUS_REDIS_URL={server.url}", "-s", "DOWNLOAD_DELAY=0"]
            return focused(*words, *settings, proxy=web, cwd=tmp_path)

        run("crawl", HOME, "--site", "--budget", 6, "--job", "j")
        assert "Ranking the waiting links" in run("rejudge", "j", "--topic", "cars").err
        assert run("judge", "j", "car.html").items[0]["relevant"]
        run("crawl", "--job", "j")
        assert run("export", "j", "-").paths == sorted(f"/cars/{n}" for n in range(1, 12, 2))


def test_a_rejudge_keeps_the_rewards_of_the_users_own_function(tmp_path, serve):
    web, job = serve(site(9)), tmp_path / "job"
    reward = "tests.support.jobs.reward_cars"
    scrapy(*crawl_words(seeds=web.url, JOBDIR=job, FOCUS_POLICY="yafc", FOCUS_REWARD=reward))
    with opened(job) as store:
        memory = pack(load_checkpoint(store)["memory"])
    rejudge(job)
    with opened(job, writable=True) as store:
        rerank(store, stored_model(store), print, store)
        assert pack(load_checkpoint(store)["memory"]) == memory


def test_a_refused_rejudge_leaves_the_job_as_it_was(tmp_path):
    job = mixed_job(tmp_path)
    before = contents(job)
    with pytest.raises(FocusError, match="None of the marked pages"):
        rejudge(job, {"http://other.test/": True})
    with pytest.raises(FocusError, match="ran with FOCUS_POLICY=breadth"):
        rejudge(job, {CAR: True}, FOCUS_POLICY="td")
    with pytest.raises(FocusError, match="takes no FOCUS_EXAMPLES"):
        rejudge(job, FOCUS_EXAMPLES="pages/")
    marks = tmp_path / "marks.jsonl"
    marks.write_text(json.dumps({"url": CAR, "mark": True}))
    assert scrapy("rejudge", job, marks, "--save", marks, code=1).refused("cannot be saved")
    with opened(job, writable=True):
        assert scrapy("rejudge", job, marks, code=1).refused("in use by another process")
    assert contents(job) == before


def test_a_rescued_page_is_exported_only_through_the_users_pipelines(serve, tmp_path):
    web, job = serve(site(5)), tmp_path / "job"
    pipelines = json.dumps({"tests.support.jobs.Redacting": 100})
    words = crawl_words(seeds=web.url, JOBDIR=job, ITEM_PIPELINES=pipelines)
    scrapy(*words)
    birds = set(results(job))
    assert rejudge(job, FOCUS_THRESHOLD=0).to_fetch == 2
    assert set(results(job)) == birds
    scrapy(*words)
    with opened(job) as store:
        rows = {row["url"]: row["text"] for row in page_rows(store, Selection())}
    assert rows == dict.fromkeys([*birds, f"{web.url}/cars/1"], "redacted")


def test_new_objects_are_exported_only_through_the_users_pipelines(serve, tmp_path):
    web, job = serve(sample_web.pages()), tmp_path / "job"
    pipelines = json.dumps({"tests.support.jobs.Redacting": 100})
    words = crawl_words(seeds=f"{web.url}/kitchen/", topic="recipes", JOBDIR=job)
    words += ["-s", f"ITEM_PIPELINES={pipelines}", "-s", "FOCUS_ALLOW=/kitchen/"]
    scrapy(*words)
    assert rejudge(job, FOCUS_OBJECTS=ROOT / "examples" / "ingredients.txt").to_fetch
    assert not results(job)
    scrapy(*words)
    assert (items := results(job).values())
    assert all(item["objects"] and item["text"] == "redacted" for item in items)
