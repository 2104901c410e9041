"""A corpus follows its site: what is new, changed, moved and gone, and what may be used."""

import json
from contextlib import nullcontext

import pytest

import focused
from benchmarks.support.commands import read_json_lines
from benchmarks.support.pages import page
from benchmarks.support.web import Answer, redirect
from crawler.output.export.markdown import file_name, page_id
from tests.support.redis import RedisServer

NOINDEX = '<meta name="robots" content="noindex">'
LOGIN = "<title>Log in</title><h1>Log in</h1><form><input name=user><input type=password></form>"
FATES = {
    "kept": (page("birds", "kept"), None),
    "edited": (page("birds", "edited", body="<p>The herons have left the reeds.</p>"), "changed"),
    "deleted": (Answer(status=404), "gone"),
    "withdrawn": (Answer(status=410), "gone"),
    "hidden": (page("birds", "hidden", head=NOINDEX), "gone"),
    "sold": (page("cars", "sold"), "gone"),
    "dropped": (redirect("/", 301), "gone"),
    "moved": (redirect("/new/moved", 301), "moved"),
    "merged": (redirect("/kept", 301), "moved"),
    "renamed": (Answer(status=404), "gone"),
    "broken": (Answer(status=500), None),
    "barred": (Answer(status=403), None),
    "walled": (redirect("/login"), None),
    "diverted": (redirect("/"), None),
}


def home(paths):
    return {"/": page("money", "home", paths)}


@pytest.mark.heavy
@pytest.mark.parametrize(("store", "budget"), [("folder", 0), ("folder", 26), ("redis", 26)])
def test_a_folder_follows_its_site_for_three_weeks(serve, tmp_path, monkeypatch, store, budget):
    """With the small budget, some pages are found at their new URL before the old is checked."""
    monkeypatch.chdir(tmp_path)
    first = {f"/{name}": page("birds", name) for name in FATES}
    web, corpus = serve(first | home(first)), tmp_path / "corpus"
    with RedisServer(tmp_path) if store == "redis" else nullcontext() as redis:
        settings = {"DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0, "FOCUS_BACKOFF": 0.01}
        settings |= {"FOCUS_REDIS_URL": redis.url} if redis else {}

        def refresh(job, earlier):
            items = focused.crawl(job=job, refresh=earlier, budget=budget, settings=settings)
            exported = {item["url"].removeprefix(web.url) for item in items}
            assert items.finish_reason == "finished"
            rows = focused.export(job, rows="changes", settings=settings)
            changes = {row["url"].removeprefix(web.url): row["change"] for row in rows}
            assert exported == {path for path in changes if changes[path] in ("new", "changed")}
            focused.export(job, "corpus/", prune=True, settings=settings)
            return changes

        def holds(paths):
            names = {"notes.md", *(file_name(web.url + path) for path in paths)}
            return {file.name for file in corpus.iterdir()} == names

        list(focused.crawl(web.url, "birds", job="0", settings=settings))
        focused.export("0", "corpus/", settings=settings)
        (corpus / "notes.md").write_text("Mine")
        assert holds(first)

        new = {f"/new/{name}": page("birds", name) for name in ("moved", "renamed", "fresh")}
        web.pages = {f"/{name}": answer for name, (answer, _) in FATES.items()} | new | home(new)
        web.pages["/login"] = LOGIN
        expected = {f"/{name}": change for name, (_, change) in FATES.items() if change}
        assert refresh("1", "0") == expected | dict.fromkeys(new, "new")
        left = {path for path in first if expected.get(path) in (None, "changed")} | new.keys()
        assert holds(left)

        web.pages |= {path: first[path] for path in ("/deleted", "/broken", "/walled")}
        assert refresh("2", "1") == {"/deleted": "new"}
        assert holds(left | {"/deleted"})


def test_only_prune_removes_pages_also_from_an_index(serve, crawl, in_process, tmp_path):
    pages = {f"/{n}": page("birds", n) for n in range(3)}
    web, old, new = serve(pages | home(pages)), tmp_path / "old", tmp_path / "new"
    crawl(seeds=web.url, JOBDIR=old)
    in_process("export", old, f"{tmp_path}/corpus/")
    del web.pages["/1"]
    web.pages["/2"] = page("cars", 2)
    run = crawl(since=old, JOBDIR=new, FOCUS_SINCE_CHANGED=True)
    assert "0 new, 0 changed, 0 moved, 2 gone." in run.err
    in_process("export", new, tmp_path / "corpus")
    assert len(list((tmp_path / "corpus").iterdir())) == 3

    index = serve(fallback=lambda target: "{}")
    in_process("export", new, f"{index.url}/birds", "--prune")
    (query,) = (json.loads(hit.body) for hit in index.hits if "_delete_by_query" in hit.target)
    assert set(query["query"]["terms"]["_id"]) == {page_id(f"{web.url}/{n}") for n in (1, 2)}
    for job, target, words, cause in [
        (new, "pages.csv", ["--prune"], "a folder or an index"),
        (old, "changes.csv", ["--rows", "changes"], "follows no earlier one"),
        (old, "pages.csv", ["--permitted", "ai"], "takes train-ai"),
    ]:
        with pytest.raises(AssertionError, match=cause):
            in_process("export", job, tmp_path / target, *words)


def test_a_plain_since_job_knows_the_changes_and_a_later_prune_makes_up_for_it(
    serve, crawl, in_process, tmp_path
):
    names = ("kept", "edited", "deleted", "sold", "moved", "shifted", "paused")
    first = {f"/{name}": page("birds", name) for name in names}
    web, corpus = serve(first | home(first)), tmp_path / "corpus"
    crawl(seeds=web.url, JOBDIR=tmp_path / "0")
    in_process("export", tmp_path / "0", f"{corpus}/")
    web.pages |= {f"/{name}": FATES[name][0] for name in names[:5]}
    web.pages |= {f"/new/{name}": page("birds", name) for name in ("moved", "shifted")}
    web.pages |= {"/shifted": redirect("/new/shifted"), "/paused": redirect("/kept")}

    run = crawl(since=tmp_path / "0", JOBDIR=tmp_path / "1")
    new = ["/new/moved", "/new/shifted"]
    assert run.paths == new
    rows = read_json_lines(in_process("export", tmp_path / "1", "-", "--rows", "changes"))
    assert {row["url"].removeprefix(web.url): row["change"] for row in rows} == {
        "/edited": "changed",
        **dict.fromkeys(["/deleted", "/sold"], "gone"),
        **dict.fromkeys(["/moved", "/shifted"], "moved"),
        **dict.fromkeys(new, "new"),
    }
    assert "refresh" in run.err
    in_process("export", tmp_path / "1", corpus)

    later = crawl(since=tmp_path / "1", JOBDIR=tmp_path / "2", FOCUS_SINCE_CHANGED=True)
    assert later.paths == ["/edited"]
    in_process("export", tmp_path / "2", corpus, "--prune")
    left = {file_name(web.url + path) for path in ("/kept", "/edited", "/paused", *new)}
    assert {file.name for file in corpus.iterdir()} == left

    web.pages["/deleted"] = first["/deleted"]
    web.pages["/kept"] = Answer(first["/kept"], headers={"Content-Usage": "train-ai=n"})
    assert crawl(since=tmp_path / "2", JOBDIR=tmp_path / "3").paths == ["/deleted"]
    in_process("export", tmp_path / "3", corpus, "--prune", "--permitted", "train-ai")
    left ^= {file_name(web.url + path) for path in ("/kept", "/deleted")}
    assert {file.name for file in corpus.iterdir()} == left


def test_an_export_deletes_no_page_that_was_never_its_result(serve, crawl, in_process, tmp_path):
    web = serve({"/": page("birds", "owls", ["/cars"]), "/cars": page("cars", "vans")})
    crawl(seeds=web.url, JOBDIR=tmp_path / "job", FOCUS_KEEP_ALL=True)
    (tmp_path / "corpus").mkdir()
    of_another_job = tmp_path / "corpus" / file_name(f"{web.url}/cars")
    of_another_job.write_text("Vans")
    in_process("export", tmp_path / "job", tmp_path / "corpus", "--prune")
    assert of_another_job.exists()


@pytest.mark.parametrize(
    "answer", [page("money", "Our new server"), Answer(status=404)], ids=["notice", "404"]
)
def test_a_site_that_is_down_loses_no_page(serve, crawl, in_process, tmp_path, answer):
    pages = {f"/{n}": page("birds", n) for n in range(4)}
    web, old, new = serve(pages | home(pages)), tmp_path / "old", tmp_path / "new"
    crawl(seeds=web.url, JOBDIR=old)
    web.pages = dict.fromkeys(web.pages, answer)
    crawl(since=old, JOBDIR=new, FOCUS_SINCE_CHANGED=True, FOCUS_MAX_PAUSE=0.1, code=None)
    assert len(web.fetched) >= 9
    assert in_process("export", new, "-", "--rows", "changes") == ""


def test_opt_outs_reach_the_items_the_export_and_the_next_refresh(
    serve, crawl, in_process, tmp_path
):
    licence = "https://licences.test/by/4.0/"
    tagged = {"Link": f'<{licence}>; rel="license"', "ETag": '"1"'}
    pages = {
        "/free": Answer(page("birds", "free"), headers=tagged),
        "/by-header": Answer(page("birds", "header"), headers={"Content-Usage": "search=n"}),
        "/by-meta": page("birds", "meta", head='<meta name="tdm-reservation" content="1">'),
        "/shop/owls": page("birds", "owls", head=f'<link rel="license" href="{licence}">'),
    }
    robots = "User-agent: *\nContent-Signal: /shop/ ai-train=no, ai-input=no"
    web, old, new = serve(pages | home(pages)), tmp_path / "old", tmp_path / "new"
    web.pages["/robots.txt"] = robots
    run = crawl(seeds=web.url, JOBDIR=old)
    assert {i["url"].removeprefix(web.url): (i["license"], i["opt_outs"]) for i in run.items} == {
        "/free": (licence, []),
        "/by-header": (None, ["search"]),
        "/by-meta": (None, ["train-ai"]),
        "/shop/owls": (licence, ["train-ai", "ai-input"]),
    }

    def permitted(*words):
        rows = read_json_lines(in_process("export", old, "-", "--permitted", *words))
        return {row["url"].removeprefix(web.url) for row in rows}

    assert permitted("train-ai") == {"/free", "/by-header"}
    assert permitted("search,ai-input", "--rows", "chunks") == {"/free", "/by-meta"}

    in_process("export", old, f"{tmp_path}/corpus/", "--permitted", "train-ai")
    web.pages["/robots.txt"] = f"{robots}\nContent-Usage: /free train-ai=n"
    assert crawl(since=old, JOBDIR=new, FOCUS_SINCE_CHANGED=True).paths == ["/free"]
    assert "If-None-Match" not in [hit for hit in web.hits if hit.target == "/free"][-1].headers
    in_process("export", new, tmp_path / "corpus", "--permitted", "train-ai", "--prune")
    assert [f.name for f in (tmp_path / "corpus").iterdir()] == [file_name(f"{web.url}/by-header")]
