"""What a release stored must open, whole, in every later one. Never make these files again.

For a new format, add a folder and a migration. Each came from these commands on the sample web:

    scrapy train model --topic "cooking recipes" --objects examples/ingredients.txt
    scrapy train paper --examples RECIPES --counterexamples SPORT --objects examples/ingredients.txt
        -s FOCUS_FILTER=M2 -s FOCUS_DETECTOR=paper
    scrapy crawl focused -a seeds=http://town.test/ -a model=model -s FOCUS_BUDGET=20 -s JOBDIR=job
    scrapy train from_job --topic "cooking recipes" --objects examples/ingredients.txt
        --from-job job

The job `yafc` is the same crawl with FOCUS_POLICY=yafc, and `redis` with FOCUS_JOB=town. `killed`
got SIGKILL during its 21st request, before any checkpoint, so its state is in the journal alone.
NAME.items.jsonl.xz is what the release's `scrapy export NAME - --all` wrote. redis.json.xz holds
each key's type and value, with bytes as Latin-1 text. 2/marked.npz was trained on ten made-up
pages each of birds and of cars; six on money were then marked as wanted, and one on birds as not.
"""

import json
import lzma
import shutil
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.support.commands import read_json_lines
from benchmarks.support.pages import text
from benchmarks.support.web import Answer
from examples import sample_web
from models.model import Model
from models.page import Page, segment
from models.verdict import Judge
from tests.support.redis import RedisServer

FORMATS = sorted(Path(__file__).parent.glob("[0-9]*"))
TOWN = sample_web.pages()
RECIPES = sorted(path for path in TOWN if path.endswith("-recipe"))


@pytest.mark.parametrize("name", ["model", "paper", "from_job"])
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_model_still_judges(folder, name):
    judge = Judge(Model.load(folder / f"{name}.npz"))
    assert sorted(path for path, html in TOWN.items() if judge(segment(html)).relevant) == RECIPES


def test_a_released_model_s_examples_and_marks_still_count():
    topic_filter = Model.load(FORMATS[1] / "marked.npz").filter
    new = [Page.from_text(text(topic, "new"), topic) for topic in ("birds", "cars", "money")]
    assert topic_filter.predict(new).tolist() == [True, False, True]
    assert topic_filter.judge(Page.from_text(text("birds", "marked"), "birds marked")).score == 0


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_released_policy_weights_still_guide_a_crawl(folder, town, crawl):
    model = folder / "from_job.npz"
    assert Model.load(model).policies
    run = crawl(proxy=town, seeds="http://town.test/", topic=None, model=model, FOCUS_BUDGET=20)
    assert len(run.paths) >= 10
    assert set(run.paths) <= set(RECIPES)


@pytest.mark.parametrize(
    "name", ["job", "yafc", "killed", pytest.param("redis", marks=pytest.mark.heavy)]
)
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.heavy
def test_a_released_job_exports_reports_resumes_and_is_rejudged(
    folder, name, restore, town, crawl, in_process, tmp_path
):
    job, settings = restore(folder, name)
    words = [word for setting in settings.items() for word in ("-s", "=".join(setting))]
    released = read_json_lines(unpacked(folder / f"{name}.items.jsonl.xz").decode())
    items = read_json_lines(in_process("export", job, "-", "--all", *words))
    assert len(items) == len(released) == 20
    for item, old in zip(items, released, strict=True):
        assert {field: item[field] for field in old} == old  # later releases may add fields

    in_process("report", job, "-o", tmp_path / "report.html", *words)
    assert "town.test" in (tmp_path / "report.html").read_text()

    prefix = "" if name == "job" else f"{name}."
    earlier = json.loads((folder / f"{prefix}fetched.json").read_text())
    policy = "yafc" if name == "yafc" else None
    budget = len(TOWN) if policy else 45
    run = crawl(proxy=town, topic=None, FOCUS_BUDGET=budget, FOCUS_POLICY=policy, **settings)
    if not policy:
        assert len(town.fetched) == budget - len(earlier) - (name == "killed")
    assert not set(town.fetched) & set(earlier)
    found = read_json_lines(in_process("export", job, "-", *words))
    assert paths(found) == RECIPES
    assert run.items == found or name == "redis"  # a worker's feed has only its own pages

    job, settings = restore(folder, name)
    marked = max(released, key=lambda item: item["score"])
    (tmp_path / "marks.csv").write_text(f"url,mark\n{marked['url']},{not marked['relevant']}\n")
    in_process("rejudge", job, tmp_path / "marks.csv", *words)
    rejudged = read_json_lines(in_process("export", job, "-", "--all", *words))
    assert paths(rejudged) == paths(released)
    verdicts = {item["url"]: item["relevant"] for item in rejudged}
    assert verdicts[marked["url"]] != marked["relevant"]


@pytest.mark.heavy
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_job_has_no_opt_outs_and_can_be_refreshed(
    folder, restore, town, crawl, in_process, tmp_path
):
    job, _ = restore(folder, "job")
    items = read_json_lines(in_process("export", job, "-"))
    assert {(item["license"], item["opt_outs"]) for item in items} == {(None, None)}
    assert in_process("export", job, "-", "--permitted", "search") == ""
    town.pages[items[0]["url"]] = Answer(status=410)
    later = {"since": job, "FOCUS_SINCE_CHANGED": True, "JOBDIR": tmp_path / "later"}
    crawl(proxy=town, topic=None, FOCUS_BUDGET=40, **later)
    rows = read_json_lines(in_process("export", later["JOBDIR"], "-", "--rows", "changes"))
    assert [row["url"] for row in rows if row["change"] == "gone"] == [items[0]["url"]]


@pytest.fixture
def town(serve):
    return serve(fallback=lambda url: TOWN.get(urlsplit(url).path))


@pytest.fixture
def restore(tmp_path):
    """Put a released job in place, and return its name and the settings that reach it."""
    servers = []

    def restore(folder, name):
        if name != "redis":
            shutil.rmtree(job := tmp_path / "job", ignore_errors=True)
            job.mkdir()
            (job / "job.sqlite").write_bytes(unpacked(folder / f"{name}.sqlite.xz"))
            return job, {"JOBDIR": str(job)}
        if not servers:
            servers.append(stack.enter_context(RedisServer(tmp_path)))
        client = servers[0].client
        client.flushdb()
        for key, entry in json.loads(unpacked(folder / "redis.json.xz")).items():
            pairs = {a.encode("latin-1"): b.encode("latin-1") for a, b in entry["value"].items()}
            {"hash": client.hset, "zset": client.zadd}[entry["type"]](key, mapping=pairs)
        return "town", {"FOCUS_REDIS_URL": servers[0].url, "FOCUS_JOB": "town"}

    with ExitStack() as stack:
        yield restore


def unpacked(path):
    return lzma.decompress(path.read_bytes())


def paths(items):
    return sorted(urlsplit(item["url"]).path for item in items)
