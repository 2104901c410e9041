import json

import pytest

from benchmarks.support.commands import crawl_words, scrapy
from benchmarks.support.pages import page, save, site, text
from benchmarks.support.web import redirect
from models.model import Model


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    yes, no = save(folder / "yes", "birds", 12), save(folder / "no", "cars", 12)
    (no / "slip.html").write_text((yes / "0.html").read_text())
    return folder / "model", scrapy(
        "train", folder / "model", "--examples", yes, "--counterexamples", no
    )


def test_train_shows_progress_figures_and_warnings(trained):
    _, run = trained
    assert "Reading 24 pages" in run.err
    assert "Warning:" in run.err
    assert "Cross-validated precision" in run.out


def test_judge_gives_one_line_for_each_page_in_order(trained, serve, tmp_path):
    model, _ = trained
    before = (model / "model.npz").read_bytes()
    web = serve({"/a": page("birds", "fetched")})
    records = [{"title": "", "body": text("birds", 1)}, {"html": page("cars", 1)}, {"html": ""}]
    records.append({"html": "<div>" * 3000})
    (tmp_path / "pages.jsonl").write_text("\n".join([*map(json.dumps, records), "{broken"]))
    urls = f"{web.url}/a,{web.url}/gone"
    run = scrapy(
        "judge", model, tmp_path / "pages.jsonl", urls, "--explain", "-s", "DOWNLOAD_DELAY=0"
    )
    items = run.items
    assert [item["relevant"] for item in items] == [True, False, False, False, False, True, False]
    assert [bool(item["error"]) for item in items] == [False, False, True, True, True, False, True]
    assert "line 5" in items[4]["error"]
    assert "HTTP 404" in items[6]["error"]
    assert max(items[0]["explanation"]["words"].values()) > 0
    assert (model / "model.npz").read_bytes() == before


@pytest.mark.heavy
def test_judge_keeps_the_order_across_worker_processes_up_to_a_broken_file(trained, tmp_path):
    topics = ["birds", "cars", "cars"] * 1_800
    lines = (json.dumps({"body": text(topic, n, 40)}) for n, topic in enumerate(topics))
    (tmp_path / "many.jsonl").write_text("\n".join(lines))
    (tmp_path / "broken.json").write_text('[{"body": ')
    run = scrapy("judge", trained[0], tmp_path / "many.jsonl", tmp_path / "broken.json", code=1)
    items = run.items
    assert [item["text"] for item in items] == [text(t, n, 40) for n, t in enumerate(topics)]
    wrong = [
        item for item, t in zip(items, topics, strict=True) if item["relevant"] != (t == "birds")
    ]
    assert len(wrong) < len(topics) / 100
    assert run.refused("broken.json, line 1")
    assert scrapy("judge", trained[0], tmp_path / "many.jsonl", "missing.jsonl", code=1).out == ""


def test_a_model_crawls_and_its_output_and_job_train_the_next(
    trained, serve, crawl, in_process, tmp_path
):
    web = serve(site(30))
    first = crawl(seeds=web.url, topic=None, model=trained[0], JOBDIR=tmp_path / "job")
    assert first.paths == sorted(path for path in web.pages if "cars" not in path)
    words = ["--examples", first.feed, "--from-job", tmp_path / "job", "-s", "FOCUS_POLICY=yafc"]
    in_process("train", tmp_path / "next", *words, "-s", "FOCUS_YAFC_EPISODES=20")
    assert Model.load(tmp_path / "next").policies["yafc"]
    options = {"topic": None, "model": tmp_path / "next", "FOCUS_POLICY": "yafc", "FOCUS_BUDGET": 4}
    items = crawl(seeds=web.url, FOCUS_KEEP_ALL=True, feed="next.jsonl", **options).items
    assert len(items) == 4
    assert items[0]["relevant"]


@pytest.mark.parametrize("redirects", [False, True], ids=["direct", "redirects"])
@pytest.mark.heavy
def test_training_from_a_job_learns_where_the_reward_is(
    redirects, serve, crawl, in_process, tmp_path
):
    """Birds are in /x/ and cars in /y/, and nothing else tells their links apart."""
    topics = {"x": "birds", "y": "cars"}
    paths = [f"/{folder}/{n}" for n in range(30) for folder in topics]
    pages = {path: page(topics[path[1]], path) for path in paths}
    if redirects:
        moved = {path: f"/page/{n}" for n, path in enumerate(paths)}
        pages = {moved[path]: html for path, html in pages.items()}
        pages |= {path: redirect(target) for path, target in moved.items()}
    web = serve(pages | {"/": page("money", "home", paths)})
    crawl(seeds=web.url, JOBDIR=tmp_path / "job", FOCUS_POLICY="breadth")

    def preferred_folder(*words):
        model = tmp_path / "model"
        in_process("train", model, "--topic", "birds", "--from-job", tmp_path / "job", *words)
        links = [f"/{folder}/{n}" for n in range(100, 105) for folder in topics]
        web.pages |= {"/new": page("money", "new", links)}
        crawl(seeds=f"{web.url}/new", topic=None, model=model, FOCUS_BUDGET=2)
        return web.fetched[-1][1]

    # A policy that learned nothing would make the same choice both times.
    assert preferred_folder() == "x"
    assert preferred_folder("-s", "FOCUS_REWARD=tests.support.jobs.reward_cars") == "y"


def test_the_same_inputs_give_the_same_model(tmp_path):
    examples = save(tmp_path / "yes", "birds", 6)
    for name in "ab":
        words = [
            "--examples",
            examples,
            "--objects",
            "examples/ingredients.txt",
            "--topic",
            "birds",
        ]
        scrapy("train", tmp_path / name, *words)
    assert (tmp_path / "a/model.npz").read_bytes() == (tmp_path / "b/model.npz").read_bytes()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"topc": "birds"}, "did you mean topic?"),
        ({"FOCUS_BUGDET": 5}, "did you mean FOCUS_BUDGET?"),
        ({"topic": None}, "Say what to look for"),
        ({"seeds": None}, "needs a seed"),
        ({"topic": None, "model": "README.md"}, "damaged"),
        ({"feed": "."}, None),
    ],
)
def test_bad_input_is_one_sentence_before_any_request(serve, tmp_path, options, words):
    web = serve(site(3))
    feed = tmp_path / "earlier.jsonl"
    feed.write_text("kept")
    target = f"{tmp_path}:jsonl" if options.pop("feed", None) else feed
    run = scrapy(*crawl_words(**{"seeds": web.url} | options), "-O", target, code=1)
    assert run.refused(words or "cannot be written")
    assert len(run.err.splitlines()) == 1
    assert (web.hits, feed.read_text()) == ([], "kept")


def test_listing_and_help_load_no_numerical_library():
    for words in (["list"], ["train", "--help"]):
        imported = scrapy(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
        assert "crawler.utils.log" in imported
        assert not any(name in imported for name in ("sklearn", "scipy", "numpy"))
