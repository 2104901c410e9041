import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchmarks.support.commands import crawl_words, read_json_lines, scrapy
from benchmarks.support.pages import page, text
from benchmarks.support.web import Web
from crawler.output.export import Selection, export
from crawler.output.export.markdown import file_name, write_folder
from crawler.storage.records import Part
from crawler.storage.sqlite import SqliteStore
from models.errors import FocusError, MissingExtraError
from tests.support.jobs import FORMULA, HOME, MARKUP, RESULTS, mixed_job, opened, recipe_job


@pytest.fixture
def job(tmp_path):
    return mixed_job(tmp_path)


def exported(job, name="out.jsonl", rows="pages", **selection):
    path = job.parent / name
    with opened(job) as store:
        export(store, str(path), rows, Selection(**selection))
    return read_json_lines(path.read_text("utf-8")) if path.suffix == ".jsonl" else path


def feed_of(job):
    return read_json_lines((job / "feed.jsonl").read_text("utf-8"))


def test_an_export_to_standard_output_equals_the_crawls_feed(job):
    run = scrapy("export", job, "-", env={"PYTHONIOENCODING": "ascii"})
    assert run.items == feed_of(job)
    assert sorted(item["url"] for item in run.items) == sorted(RESULTS)
    assert run.err == ""


def test_the_export_command_passes_its_options_on_and_counts(job, tmp_path):
    path = tmp_path / "new folder" / "out.JSON"
    run = scrapy("export", job, path, "--all", "--min-score", "0.5")
    urls = {item["url"] for item in json.loads(path.read_text("utf-8"))}
    assert urls == {*RESULTS, f"{HOME}/copy", f"{HOME}/old"}
    assert run.err == f"Wrote 12 pages to {path}.\n"


def test_a_least_score_that_is_no_probability_is_refused(job):
    assert scrapy("export", job, "-", "--min-score", "50", code=1).refused("from 0 to 1")


def test_a_low_least_score_brings_back_rejected_pages_and_no_others(job):
    items = {item["url"]: item for item in exported(job, min_score=0)}
    car = items[f"{HOME}/cars/1"]
    assert (car["relevant"], car["language"], car["referrer"]) == (False, "en", f"{HOME}/")
    assert text("cars", 1) in car["text"]
    assert car.keys() == items[f"{HOME}/"].keys() - {"size"}
    assert not items.keys() & {f"{HOME}/{name}" for name in ("copy", "old", "noindex", "gone")}


def test_a_high_least_score_leaves_weaker_results_out(job):
    scores = sorted(item["score"] for item in feed_of(job))
    assert sorted(item["score"] for item in exported(job, min_score=scores[4])) == scores[4:]


def test_all_pages_include_copies_and_old_ones_but_never_noindex(job):
    verdicts = {item["url"]: item["relevant"] for item in exported(job, everything=True)}
    assert [verdicts[f"{HOME}/{name}"] for name in ("copy", "old", "cars/1")] == [True, True, False]
    assert f"{HOME}/noindex" not in verdicts


def test_all_pages_say_why_they_are_left_out_of_the_results(job):
    reasons = {item["url"]: item["left_out"] for item in exported(job, everything=True)}
    assert {url for url, reason in reasons.items() if reason is None} == set(RESULTS)
    assert reasons[f"{HOME}/copy"] == f"a copy of {HOME}/birds/1"
    assert reasons[f"{HOME}/old"].startswith("too old")
    assert reasons[f"{HOME}/cars/1"] == "not relevant"


def test_csv_defuses_formulas_and_has_a_column_for_every_field(job):
    path = exported(job, "out.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfurl,title,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = {row["url"]: row for row in csv.DictReader(file)}
    assert rows.keys() == set(RESULTS)
    assert rows[f"{HOME}/formula"]["title"] == f"'{FORMULA}"
    assert MARKUP in [row["title"] for row in rows.values()]
    assert json.loads(rows[f"{HOME}/deep"]["late"]) == {"in": ["one row"]}
    assert rows[f"{HOME}/"]["late"] == ""


def test_parquet_holds_the_feed_in_typed_columns(job):
    parquet = pytest.importorskip("pyarrow.parquet")
    rows = parquet.read_table(exported(job, "out.parquet")).to_pylist()
    for row, item in zip(rows, feed_of(job), strict=True):
        row |= {"votes": dict(row["votes"]), "structured": json.loads(row["structured"])}
        assert json.loads(row.pop("late") or "null") == item.pop("late", None)
        assert row == item


def test_an_empty_parquet_file_has_the_same_columns_as_a_full_one(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    job = recipe_job(tmp_path)
    full = parquet.read_table(exported(job, "full.parquet"))
    empty = parquet.read_table(exported(job, "empty.parquet", min_score=1))
    assert (empty.num_rows, empty.schema) == (0, full.schema)
    assert full["objects"].to_pylist() == [item["objects"] for item in feed_of(job)]


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_warc_passes_warcios_checker_and_holds_the_responses(job, name):
    warcio = pytest.importorskip("warcio")
    path = exported(job, name)
    checker = [Path(sys.executable).with_name("warcio"), "check", "-v", path]
    said = subprocess.run(checker, check=True, capture_output=True, text=True).stdout
    assert said.count("digest pass") == 1 + 2 * len(RESULTS)
    with path.open("rb") as file:
        records = {
            (record.rec_type, record.rec_headers["WARC-Target-URI"]): record.content_stream().read()
            for record in warcio.ArchiveIterator(file)
        }
    assert {url for kind, url in records if kind == "response"} == set(RESULTS)
    assert records["response", f"{HOME}/birds/2"].decode() == page("birds", 2)
    assert name.endswith(".gz") or "X-Place: Köln\r\n".encode("latin-1") in path.read_bytes()
    assert json.loads(records["metadata", f"{HOME}/birds/2"])["relevant"] is True


@pytest.mark.parametrize("damage", [b"rubbish", "text", zlib.compress(b"{no JSON")])
def test_a_damaged_item_is_skipped_and_named(job, caplog, damage):
    with opened(job, writable=True) as store:
        fetch = next(fetch for fetch, _ in store.journal() if fetch.url == f"{HOME}/birds/1")
        store.revise(fetch, {Part.ITEM: damage})
    assert {item["url"] for item in exported(job)} == set(RESULTS) - {fetch.url}
    assert f"Skipped {fetch.url}: " in caplog.text


def test_a_job_in_a_read_only_folder_can_be_read(job):
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(job / "job.sqlite", name)
        Path(name).chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            with closing(SqliteStore(Path(name), writable=False)) as store:
                assert store.progress().found == len(RESULTS)
        finally:
            os.seteuid(user)


def test_warc_says_how_many_pages_had_no_response(job, caplog):
    pytest.importorskip("warcio")
    with opened(job, writable=True) as store:
        store.revise(next(f for f, _ in store.journal() if f.found), {Part.RESPONSE: None})
        assert export(store, str(job / "out.warc"), "pages", Selection()) == len(RESULTS) - 1
    assert "without FOCUS_KEEP_RESPONSES: 1" in caplog.text


def test_object_rows_are_the_lines_of_the_feeds_objects(tmp_path):
    job = recipe_job(tmp_path)
    lines = [(item["url"], line["text"]) for item in feed_of(job) for line in item["objects"]]
    assert len(lines) > 50
    assert [(row["url"], row["text"]) for row in exported(job, rows="objects")] == lines


def test_site_rows_say_what_each_site_gave_and_why_it_stopped(job):
    rows = {row.pop("site"): row for row in exported(job, rows="sites")}
    summary = {
        site: [row[name] for name in ("requests", "fetched", "found", "errors", "stopped")]
        for site, row in rows.items()
    }
    assert summary == {
        "a.test": [15, 12, 7, 1, "finished"],
        "big.test": [20, 20, 3, 0, "site_limit"],
        "closed.test": [0, 0, 0, 0, "refused"],
        "dead.test": [1, 0, 0, 1, "errors"],
    }
    assert "robots.txt" in rows["closed.test"]["cause"]
    assert rows["dead.test"]["cause"] == "HTTP 404"


def test_a_site_with_links_left_stopped_for_the_jobs_reason(tmp_path):
    (row,) = exported(recipe_job(tmp_path), rows="sites")
    assert (row["stopped"], row["requests"]) == ("budget", 40)
    assert row["waiting"] > 0


@pytest.mark.parametrize(
    ("make", "name", "rows", "words"),
    [
        (recipe_job, "out.warc", "pages", "FOCUS_KEEP_RESPONSES=True|extra"),
        (mixed_job, "out.warc", "sites", "holds pages"),
        (mixed_job, "out.csv", "objects", "no objects"),
        (mixed_job, "out.xlsx", "pages", "names no format"),
    ],
)
def test_an_export_that_fails_leaves_the_earlier_file(tmp_path, make, name, rows, words):
    job = make(tmp_path)
    (tmp_path / name).write_text("earlier")
    with pytest.raises(FocusError, match=words):
        exported(job, name, rows)
    assert (tmp_path / name).read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == sorted([job.name, name])  # noqa: PTH208


def test_an_export_to_a_folder_is_refused_in_plain_words(job):
    (job.parent / "out.csv").mkdir()
    with pytest.raises(FocusError, match=r"out\.csv cannot be written"):
        exported(job, "out.csv")


@pytest.mark.parametrize(
    ("module", "extra"), [("pyarrow", "parquet"), ("warcio.warcwriter", "warc")]
)
def test_a_format_without_its_extra_names_the_extra(job, monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf"\[{extra}\]"):
        exported(job, f"out.{extra}")


def test_a_folder_has_a_safe_file_for_each_page_and_is_repeatable(job, tmp_path, in_process):
    folder = tmp_path / "corpus"
    in_process("export", job, f"{folder}/")
    written = {path: path.stat().st_ino for path in folder.iterdir()}
    items = {item["url"]: item for item in feed_of(job)}
    for path in written:
        assert re.fullmatch(r"[a-z0-9-]+\.md", path.name)
        _, front, body = path.read_text("utf-8").split("---\n", 2)
        fields = yaml.safe_load(front)
        item = items.pop(fields["url"])
        assert fields.pop("score") == pytest.approx(item["score"], abs=1e-6)
        assert fields == {name: item[name] for name in fields}
        assert {"title", "page_type", "fetched_at", "size"} <= fields.keys()
        assert item["text"].split()[-2] in body
        assert "<img" not in MarkdownIt().render(body)
    assert not items
    in_process("export", job, folder)
    assert {path: path.stat().st_ino for path in folder.iterdir()} == written


@given(st.text(), st.text(min_size=1))
def test_any_title_and_url_give_valid_front_matter_inside_the_folder(title, path):
    item = {"url": f"http://con/../{path * 30}", "title": title, "score": 1e-5, "text": "---"}
    with tempfile.TemporaryDirectory() as name:
        write_folder([item], Path(name))
        (file,) = Path(name).iterdir()
        front = file.read_text("utf-8").removeprefix("---\n").partition("\n---\n")[0]
    assert yaml.safe_load(front) | {"text": "---"} == item


def test_chunks_carry_their_pages_metadata_and_all_of_its_words(job, in_process):
    out = in_process("export", job, "-", "--rows", "chunks", "--chunk-size", "200")
    chunks = read_json_lines(out)
    assert len({chunk["id"] for chunk in chunks}) == len(chunks) > len(RESULTS)
    assert max(len(chunk["markdown"]) for chunk in chunks) <= 200
    for item in feed_of(job):
        own = [chunk for chunk in chunks if chunk["url"] == item["url"]]
        assert [chunk["chunk"] for chunk in own] == list(range(own[0]["chunks"]))
        assert {chunk["title"] for chunk in own} == {item["title"]}
        words = re.findall(r"\w+", " ".join(chunk["markdown"] for chunk in own))
        assert set(re.findall(r"\w+", item["text"])) <= set(words)


def test_records_have_each_pages_name_and_object_lines(tmp_path):
    job = recipe_job(tmp_path)
    records = exported(job, rows="records")
    assert len(records) > 5
    for record, item in zip(records, feed_of(job), strict=True):
        assert record["name"] and record["name"] in item["title"]
        assert record["lines"] == [line["text"] for line in item["objects"]]


def test_skipped_files_are_listed_with_their_cause(job):
    (row,) = exported(job, rows="skipped")
    assert (row["url"], row["referrer"]) == (f"{HOME}/picture", f"{HOME}/")
    assert row["cause"]


def test_a_folder_loses_the_results_that_a_rejudge_has_rejected(tmp_path, in_process):
    job, folder = mixed_job(tmp_path / "own"), tmp_path / "corpus"
    in_process("export", job, f"{folder}/")
    (folder / "notes.md").write_text("Mine")
    before = {path.name for path in folder.iterdir()}
    (tmp_path / "marks.csv").write_text(f"{HOME}/deep,unwanted")
    in_process("rejudge", job, tmp_path / "marks.csv")
    in_process("export", job, folder)
    after = {path.name for path in folder.iterdir()}
    assert after == {"notes.md", *(file_name(item["url"]) for item in exported(job))}
    assert file_name(f"{HOME}/deep") in before - after


def test_fields_are_columns_of_the_structured_data_and_chunks_have_anchors(tmp_path):
    product = """<div itemscope itemtype="https://schema.org/Product"><h2 id="box" itemprop="name">
    Nest box</h2><p itemprop="offers" itemscope><b itemprop="price">12.50</b> pounds</div>"""
    job = tmp_path / "job"
    with closing(Web({f"{HOME}/": f"<title>Shop</title><p>{text('birds', 1)}{product}"})) as web:
        scrapy(*crawl_words(seeds=f"{HOME}/", JOBDIR=job, FOCUS_PAGE_TYPES="all"), proxy=web)
    assert scrapy("export", job, "-", "--fields", "name, price,sku").items == [
        {"url": f"{HOME}/", "name": "Nest box", "price": "12.50", "sku": None}
    ]
    assert [chunk["anchor"] for chunk in exported(job, rows="chunks")] == [None, "box"]
    assert scrapy("export", job, "-", "--fields", "name", "--rows", "sites", code=1).refused(
        "sites"
    )
