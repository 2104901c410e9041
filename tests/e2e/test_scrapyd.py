"""The recipe in docs/deploy.md, against a real Scrapyd that shares no folder with the project."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from benchmarks.support.commands import ROOT, SCRAPY, environment, read_json_lines, scrapy
from benchmarks.support.pages import save, site
from benchmarks.support.web import Web
from tests.support.redis import RedisServer, free_port, wait_until

pytest.importorskip("scrapyd")
pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed"),
]

BIN = Path(SCRAPY).parent
RECIPE = (ROOT / "docs" / "deploy.md").read_text()
ITEMS = "items/focused/focused"


class Daemon:
    def __init__(self, folder, web):
        self.port, self.project, self.home = free_port(), folder / "project", folder / "daemon"
        copy_project(self.project)
        self.home.mkdir()
        for config in (self.project / "scrapy.cfg", self.home / "scrapyd.conf"):
            config.write_text((ROOT / config.name).read_text().replace("6800", str(self.port)))
        self._variables = {"REDISCLI_AUTH": RedisServer.password}
        with (self.home / "log").open("w") as log:
            self._process = subprocess.Popen(
                [BIN / "scrapyd"],
                cwd=self.home,
                env=environment(web, PYTHONPATH="", **self._variables),  # or it hides the egg
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def stop(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def follow(self, heading, redis_port=0, quickly=False):
        """Runs the first block of commands under that heading."""
        script = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", RECIPE, re.DOTALL)[1]
        script = script.replace("6800", str(self.port)).replace("6390", str(redis_port))
        if quickly:
            settings = "-d setting=DOWNLOAD_DELAY=0.01 -d setting=FOCUS_PROGRESS_INTERVAL=0.1"
            script = script.replace("-d spider=focused", f"-d spider=focused {settings}")
        env = environment(PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}", **self._variables)
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.project, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert '"status": "error"' not in done.stdout
        return done.stdout

    def get(self, path, **form):
        """None where there is no such file, or no daemon yet."""
        data = urlencode(form, doseq=True).encode() or None
        try:
            with build_opener(ProxyHandler({})).open(
                f"http://127.0.0.1:{self.port}/{path}", data
            ) as r:
                return r.read().decode()
        except OSError:
            return None

    def schedule(self, job, **form):
        assert '"ok"' in self.get(
            "schedule.json", project="focused", spider="focused", jobid=job, **form
        )

    def wait_for_end(self, job):
        """Returns the job's status."""

        def is_over():
            jobs = json.loads(self.get("listjobs.json?project=focused"))
            return job not in [entry["id"] for entry in jobs["pending"] + jobs["running"]]

        wait_until(is_over)
        return json.loads(self.get(f"{ITEMS}/{job}/status.json"))

    def results(self, job):
        return sorted(item["url"] for item in read_json_lines(self.get(f"{ITEMS}/{job}.jl")))


def copy_project(folder):
    for package in ("crawler", "models"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("README.md", "pyproject.toml", "requirements.txt", "scrapy.cfg", "setup.py"):
        shutil.copy(ROOT / name, folder)


def birds_of(pages):
    return sorted(url for url in pages if "cars" not in url)


@pytest.fixture(scope="module")
def web():
    web = Web(site(30, "http://a.test") | site(12, "http://b.test"))
    yield web
    web.close()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, web):
    daemon = Daemon(tmp_path_factory.mktemp("scrapyd"), web)
    try:
        (daemon.project / "seeds.txt").write_text("http://a.test/\n")
        save(daemon.project / "saved" / "deep" / "down", "cars", 8)
        packed = scrapy("pack", "cars", "saved", cwd=daemon.project)
        assert packed.out == "packed:cars/saved\n"
        wait_until(lambda: daemon.get("daemonstatus.json"))
        daemon.follow("Deploy")
        yield daemon
    finally:
        daemon.stop()


def test_a_deployed_job_survives_a_cancel_and_a_kill_beside_another(daemon, web):
    def hold(url):
        """Lets the crawl get no further than this page until the returned event is set."""
        html, gate = web.pages.pop(url), threading.Event()
        web.fallback = lambda target: (gate.wait(120) and html) if target == url else None
        return gate

    everything, web.hits = dict(web.pages), []
    gate = hold("http://a.test/birds/2")
    daemon.follow("Schedule", quickly=True)
    daemon.schedule(
        "cars", examples="packed:cars/saved", seeds="http://b.test/", setting="DOWNLOAD_DELAY=0"
    )
    wait_until(lambda: "1 relevant" in (daemon.get("logs/focused/focused/birds.log") or ""))
    wait_until(lambda: "http://a.test/birds/2" in web.fetched)
    assert json.loads(daemon.get(f"{ITEMS}/birds/status.json"))["state"] == "running"
    daemon.follow("Cancel")
    gate.set()
    assert daemon.wait_for_end("birds")["state"] == "shutdown"
    assert "http://a.test/birds/2" in daemon.results("birds")

    web.pages |= everything
    gate = hold("http://a.test/birds/26")
    daemon.follow("Schedule", quickly=True)
    wait_until(lambda: "http://a.test/birds/26" in web.fetched)
    daemon.get("cancel.json", project="focused", job="birds", signal="KILL")
    assert daemon.wait_for_end("birds")["state"] == "running"
    gate.set()

    web.pages |= everything
    daemon.follow("Schedule", quickly=True)
    assert daemon.wait_for_end("birds")["state"] == "finished"
    assert "no links are left" in daemon.follow("Watch and collect")
    status = json.loads((daemon.project / "status.json").read_text())
    assert status["spent"] == 31  # the request in flight at the kill counts
    items = read_json_lines((daemon.project / "birds.jl").read_text())
    urls = [item["url"] for item in items]
    assert len(urls) == len(set(urls)) == status["found"]
    assert birds_of(urls) == birds_of(site(30, "http://a.test"))
    assert "a.test" in (daemon.project / "report.html").read_text()

    assert daemon.wait_for_end("cars")["state"] == "finished"
    assert "http://b.test/cars/1" in daemon.results("cars")
    assert all(url.startswith("http://b.test/") for url in daemon.results("cars"))
    assert not list((daemon.home / ".scrapyd" / "items").rglob("*.sqlite"))
    assert {path.name for path in daemon.home.iterdir()} <= {
        ".scrapyd",
        "log",
        "scrapyd.conf",
        "twistd.pid",
    }


def test_a_refused_job_says_why_in_its_status_and_log(daemon):
    daemon.schedule("refused", topic="birds", seeds="packed:birds/missing.txt")
    status = daemon.wait_for_end("refused")
    assert status["state"] == "failed"
    assert "Nothing is packed as" in status["error"]
    assert status["error"] in daemon.get("logs/focused/focused/refused.log")


def test_workers_on_scrapyd_share_a_job_and_no_log_has_the_password(daemon, web, tmp_path):
    web.hits = []
    with RedisServer(tmp_path) as server:
        daemon.follow("Start workers on Scrapyd", server.port, quickly=True)
        for job in ("birds-1", "birds-2"):
            assert daemon.wait_for_end(job)["spent"] == 30
            assert "a.test" in daemon.get(f"{ITEMS}/{job}/report.html")
        daemon.follow("Read the results", server.port)
    assert len(web.fetched) == 30
    exported = [
        item["url"] for item in read_json_lines((daemon.project / "birds.jsonl").read_text())
    ]
    assert set(birds_of(web.fetched)) <= set(exported)
    assert sorted(exported) == sorted(daemon.results("birds-1") + daemon.results("birds-2"))
    for log in (daemon.home / "log", *daemon.home.rglob("*.log")):
        assert server.password not in log.read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["../up", "README.md"], "must be letters"),
        (["birds", "missing.txt"], "There is no file or folder missing.txt"),
        (["birds", "crawler"], "holds the project itself"),
    ],
)
def test_pack_refuses_and_keeps_what_was_packed(daemon, words, cause):
    assert scrapy("pack", *words, cwd=daemon.project, code=1).refused(cause)
    assert (daemon.project / "crawler" / "packed" / "birds" / "seeds.txt").is_file()
