"""The `focused` script, as a new user types it."""

import json
import sys

import pytest

import focused as api
from benchmarks.support.commands import focused, read_json_lines
from benchmarks.support.pages import page, site
from crawler.cli import run
from crawler.utils import caller

QUICK = ("-s", "DOWNLOAD_DELAY=0")


@pytest.fixture
def typed(capsys, monkeypatch):
    """Runs a command that ends before any crawl, and returns all that it prints."""
    monkeypatch.setattr(caller, "_caller", caller.Caller.SCRAPY)
    monkeypatch.setattr("sys.argv", ["focused"])
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "crawler.settings")

    def type_in(*words, code=0):
        try:
            run(list(words), {})
            assert code == 0
        except SystemExit as stop:
            assert stop.code == code
        return "".join(capsys.readouterr())

    return type_in


def test_the_help_has_our_commands_with_an_example_each(typed):
    text = typed("--help")
    for name in ("crawl", "report", "rejudge", "export", "judge", "train", "rules", "mcp"):
        assert f"focused {name} " in text
        own = typed(name, "--help")
        assert f"Example: focused {name} " in own
        assert "scrapy" not in own
    assert "genspider" not in text
    assert focused("--version").out == f"focused {api.__version__}\n"


def test_a_slip_is_named(typed):
    assert "did you mean crawl?" in typed("crwal", code=2)
    assert "did you mean --budget?" in typed("crawl", "--bugdet", "3", code=2)
    assert "--topic is given more than once" in typed("crawl", "--topic=a", "-a", "topic=b", code=2)


def test_each_caller_is_answered_in_their_own_terms(crawl, tmp_path):
    assert crawl(code=1).refused("add -a seeds=URL")
    assert focused("crawl", "--topic", "birds", code=1, cwd=tmp_path).refused("add --seeds URL")
    with pytest.raises(api.FocusError, match="add seeds='URL'"):
        next(api.crawl(topic="birds"))


def test_flags_work_beside_scrapys_options_and_the_next_steps_use_them(serve, tmp_path):
    web = serve(site(9) | {"/apart": page("birds", "apart"), "/also": page("birds", "also")})
    words = [web.url, "--topic", "birds", f"{web.url}/apart", "-a", f"seeds={web.url}/also"]
    words += ["--budget", 4, "--job", "my job", "-O", "pages.jsonl", *QUICK]
    run = focused("crawl", *words, cwd=tmp_path)
    assert len(web.fetched) == 4
    urls = {item["url"] for item in read_json_lines((tmp_path / "pages.jsonl").read_text())}
    assert urls >= {f"{web.url}{path}" for path in ("/", "/apart", "/also")}
    assert "Next: focused report 'my job'" in run.err
    assert "with a larger --budget" in run.err


def test_a_whole_site_is_crawled_once_and_given_a_topic_later(serve, tmp_path):
    pages = site(12, "http://a.test")
    pages["http://a.test/"] += '<a href="http://b.test/">birds</a>'
    web, job = serve(pages), tmp_path / "job"
    focused("crawl", "http://a.test/", "--site", "--budget", 8, "--job", job, *QUICK, proxy=web)
    assert json.loads((job / "status.json").read_text())["found"] == 8

    done = api.rejudge(job, {"http://a.test/": False}, topic="cars")
    cars = [url for url in web.fetched if "/cars/" in url]
    assert done == (len(cars), 8, 0, 8 - len(cars))

    focused("crawl", "--topic", "cars", "--job", job, *QUICK, proxy=web)
    assert sorted(web.fetched) == sorted(pages)
    assert {row["url"] for row in api.export(job)} == {url for url in pages if "/cars/" in url}


def test_a_crawl_whose_finds_have_dried_up_advises_to_stop(serve, crawl, tmp_path):
    pages = {f"/birds/{n}": page("birds", n) for n in range(8)}
    pages |= {f"/money/{n}": page("money", n) for n in range(60)}
    pages["/"] = page("birds", "home", [(path, path.split("/")[1]) for path in pages])
    run = crawl(seeds=serve(pages).url, FOCUS_BUDGET=45, JOBDIR=tmp_path / "job")
    assert "dried up" in run.err
    assert "larger" not in run.err
    assert "kind of page" not in run.err


def test_a_kind_of_page_brings_advice_until_there_are_marks(serve, crawl, in_process, tmp_path):
    web, job = serve(site(2)), tmp_path / "job"
    advice = "a kind of page (job advert)"
    assert advice in crawl(seeds=web.url, topic="job adverts", JOBDIR=job).err
    (tmp_path / "marks.csv").write_text(f"{web.url}/,unwanted")
    in_process("rejudge", job, tmp_path / "marks.csv")
    assert "kind of page" not in crawl(topic=None, JOBDIR=job).err


def test_a_command_keeps_every_blas_to_one_thread(tmp_path):
    (tmp_path / "pages.jsonl").write_text('{"title": "Herons", "body": "Birds nest in trees."}')
    (tmp_path / "settings.py").write_text(
        "import atexit, threadpoolctl\n"
        "@atexit.register\n"
        "def report():\n"
        "    import scipy.linalg\n"
        "    print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()})\n"
    )
    words = "train", "model", "--examples", "pages.jsonl"
    run = focused(*words, cwd=tmp_path, env={"OMP_NUM_THREADS": "2"})
    assert run.out.splitlines()[-1] == "{1}"
