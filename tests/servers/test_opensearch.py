"""Export to a real OpenSearch. `make test-opensearch` installs one, and runs this."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import requests

from benchmarks.support.redis import free_port, wait_until
from crawler.output.export import Selection, export
from crawler.output.export.search_index import SearchIndex
from models.errors import FocusError
from tests.support.jobs import HOME, RESULTS, mixed_job, opened, recipe_job

PREFIX = os.environ.get("OPENSEARCH_PREFIX")
pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(not PREFIX, reason="make test-opensearch runs these"),
]


@pytest.fixture(scope="module")
def url():
    prefix, port = Path(PREFIX).resolve(), free_port()
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        home = Path(name, "home")
        shutil.copytree(prefix / "libexec" / "opensearch", home)
        for folder in ("plugins", "logs"):
            (home / folder).mkdir(exist_ok=True)
        user = 65534 if os.geteuid() == 0 else None  # it refuses to run as root
        for path in [Path(name), *Path(name).rglob("*")] if user else []:
            os.chown(path, user, -1)
        options = {"discovery.type": "single-node", "network.host": "127.0.0.1", "http.port": port}
        options |= {"transport.port": free_port()}
        options |= {"cluster.routing.allocation.disk.threshold_enabled": "false"}
        java = {"OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"), "OPENSEARCH_TMPDIR": name}
        java["OPENSEARCH_JAVA_OPTS"] = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"
        words = [home / "bin" / "opensearch", *(f"-E{key}={v}" for key, v in options.items())]
        with subprocess.Popen(words, env=os.environ | java, user=user, cwd=home) as server:

            def is_listening():
                assert server.poll() is None, "OpenSearch did not start"
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            try:
                wait_until(is_listening, 300)
                base = f"http://127.0.0.1:{port}"
                wait_until(lambda: requests.get(f"{base}/_cluster/health?wait_for_status=green").ok)
                yield base
            finally:
                server.kill()


def search(index, query=None):
    body = {"size": 1000, "query": query or {"match_all": {}}}
    hits = requests.post(f"{index}/_search", json=body).json()["hits"]["hits"]
    return [hit["_source"] for hit in hits]


def test_pages_are_searchable_and_a_second_export_adds_no_copies(url, tmp_path, in_process):
    job, index = mixed_job(tmp_path), f"{url}/pages"
    for _ in range(2):
        in_process("export", job, index)
        assert sorted(page["url"] for page in search(index)) == sorted(RESULTS)
    assert [page["url"] for page in search(index, {"match": {"title": "HYPERLINK"}})] == [
        f"{HOME}/formula"
    ]
    assert len(search(index, {"term": {"url": f"{HOME}/deep"}})) == 1
    assert len(search(index, {"range": {"fetched_at": {"gte": "2020-01-01"}}})) == len(RESULTS)


@pytest.mark.parametrize("rows", ["pages", "records"])
def test_object_lines_are_searchable(url, tmp_path, rows):
    with opened(recipe_job(tmp_path)) as store:
        count = export(store, f"{url}/recipe-{rows}", rows, Selection())
    query = {"match": {"lines" if rows == "records" else "objects.text": "cup cups"}}
    assert 0 < len(search(f"{url}/recipe-{rows}", query)) <= count


def test_a_page_with_fewer_chunks_than_before_keeps_no_old_ones(url, tmp_path):
    index = f"{url}/chunks"
    with opened(mixed_job(tmp_path)) as store:
        many, few = (export(store, index, "chunks", Selection(), size) for size in (100, 2000))
    assert len(search(index)) == few < many


@pytest.mark.parametrize("rows", ["pages", "chunks"])
def test_a_result_that_a_rejudge_has_rejected_is_deleted(url, tmp_path, in_process, rows):
    job, index = mixed_job(tmp_path), f"{url}/rejudged-{rows}"
    (tmp_path / "marks.csv").write_text(f"{HOME}/deep,unwanted")
    in_process("export", job, index, "--rows", rows)
    in_process("rejudge", job, tmp_path / "marks.csv")
    in_process("export", job, index, "--rows", rows)
    urls = {page["url"] for page in search(index)}
    assert (f"{HOME}/deep" in urls, f"{HOME}/birds/1" in urls) == (False, True)


def test_odd_documents_are_taken_and_a_rejected_one_costs_no_other(url, caplog):
    rows = [
        {"url": f"{HOME}/{'long' * 500}", "structured": [{"author": "Ann"}], "own": 1},
        {"url": f"{HOME}/2", "structured": [{"author": {"name": "Ann"}}], "published": "soon"},
        {"url": f"{HOME}/3", "own": {"not": "a number"}},
    ]
    with pytest.raises(FocusError, match="rejected 1 of 3"):
        SearchIndex(f"{url}/odd").write(rows)
    assert f"rejected {HOME}/3" in caplog.text
    assert len(search(f"{url}/odd")) == 2
    with pytest.raises(FocusError, match="must be lowercase"):
        SearchIndex(f"{url}/Odd").write(rows)
