"""Feeds of a job that is resumed."""

import csv
import json
import sqlite3
from contextlib import closing

from benchmarks.support.commands import crawl_words, read_json_lines, scrapy
from benchmarks.support.pages import page


def test_resumed_feeds_survive_appending_and_damage(serve, tmp_path):
    web = serve({"/": page("birds", "home", [f"/{n}" for n in range(9)])})
    web.pages |= {f"/{n}": page("birds", n) for n in range(9)}
    feeds = {name: {"overwrite": True} for name in ("all.jsonl", "all.json")}
    feeds |= {name: {"overwrite": False} for name in ("more.csv", "more.json")}

    def crawl(budget, code=0):
        paths = json.dumps({str(tmp_path / name): options for name, options in feeds.items()})
        job = {"JOBDIR": tmp_path / "job", "FOCUS_BUDGET": budget, "FEEDS": paths}
        return scrapy(*crawl_words(seeds=web.url, **job), code=code)

    def change_job(statement):
        with closing(sqlite3.connect(tmp_path / "job" / "job.sqlite")) as job, job:
            job.execute(statement)

    assert "invalid" not in crawl(4).err
    change_job("UPDATE parts SET value = x'0102' WHERE name = 'item' AND number = 1")
    run = crawl(8)
    assert f"Skipped {web.url}/: " in run.err
    assert "more.json is not empty, so appending makes it invalid JSON" in run.err
    urls = sorted(web.url + path for path in web.fetched)
    whole = {name: (tmp_path / name).read_text() for name in ("all.jsonl", "all.json")}
    assert sorted(item["url"] for item in read_json_lines(whole["all.jsonl"])) == urls[1:]
    assert json.loads(whole["all.json"]) == read_json_lines(whole["all.jsonl"])
    with (tmp_path / "more.csv").open(newline="") as table:
        assert sorted(row["url"] for row in csv.DictReader(table)) == urls

    # SQLite cannot return this item at all, which stops the rewriting.
    text = "CAST(x'ff' AS TEXT)"
    change_job(f"UPDATE parts SET value = {text} WHERE name = 'item' AND number = 3")
    assert crawl(10, code=1).refused("cannot be used")
    assert {name: (tmp_path / name).read_text() for name in whole} == whole
    assert {path.name for path in tmp_path.iterdir()} == {*feeds, "job"}
