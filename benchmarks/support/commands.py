"""The real commands, run as a user would run them."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[2]
SCRAPY = str(Path(sys.executable).with_name("scrapy"))
FOCUSED = (sys.executable, "-m", "focused")


@dataclass
class Run:
    code: int
    out: str
    err: str
    feed: Path | None = None

    @property
    def items(self):
        """From the crawl's feed, or else from standard output."""
        return read_json_lines(self.feed.read_text() if self.feed else self.out)

    @property
    def paths(self):
        return sorted(urlsplit(item["url"]).path for item in self.items)

    def refused(self, words):
        """Whether it ended with one plain sentence that has these words."""
        last = self.err.strip().rpartition("\n")[2]
        return self.code != 0 and words in last and "Traceback" not in self.err


def read_json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def environment(proxy=None, **variables):
    """With `proxy`, every request goes to that server and so nowhere else."""
    kept = {
        name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
    }
    kept.pop("SCRAPY_SETTINGS_MODULE", None)  # which a command that ran in this process has set
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run compiles the project anew
    return kept | ({"http_proxy": proxy.url, "https_proxy": proxy.url} if proxy else {}) | variables


def scrapy(*words, code=0, proxy=None, env=None, cwd=ROOT, program=(SCRAPY,), **popen):
    """Asserts the exit status, unless `code` is None."""
    done = subprocess.run(
        [*program, *map(str, words)],
        cwd=cwd,
        env=environment(proxy, **env or {}),
        capture_output=True,
        text=True,
        timeout=200,
        **popen,
    )
    assert code in (None, done.returncode), done.stderr
    return Run(done.returncode, done.stdout, done.stderr)


def focused(*words, env=None, **options):
    """As `scrapy`, for the `focused` script of this checkout."""
    env = {"PYTHONPATH": str(ROOT)} | (env or {})
    return scrapy(*words, env=env, program=FOCUSED, **options)


def crawl_words(spider="focused", **options):
    """Lower-case names are arguments, upper-case ones settings; None leaves a default out."""
    words = ["crawl", spider]
    for name, value in ({"topic": "birds", "DOWNLOAD_DELAY": 0} | options).items():
        if value is not None:
            words += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    return words


def start(*words, proxy=None):
    """For a command that the test will signal or run beside others."""
    return subprocess.Popen(
        [SCRAPY, *map(str, words)],
        cwd=ROOT,
        env=environment(proxy),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(condition, process):
    """Returns the condition's value once it is true. The process must live until then."""
    while not (value := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return value
