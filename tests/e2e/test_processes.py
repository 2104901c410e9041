import os
import re
import signal
from pathlib import Path

import pytest

from benchmarks.support.commands import crawl_words, read_json_lines, start
from benchmarks.support.pages import page

pytestmark = pytest.mark.skipif(not Path("/proc").is_dir(), reason="finds children through /proc")


def working_children(process):
    """Those that have written some replies."""
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    pids = [int(pid) for path in lists for pid in path.read_text().split()]
    writes = (re.search(r"syscw: (\d+)", Path(f"/proc/{pid}/io").read_text()) for pid in pids)
    return [pid for pid, count in zip(pids, writes, strict=True) if int(count[1]) > 10]


def test_a_crawl_loses_no_page_when_its_process_is_killed(serve, tmp_path):
    killed_at = []

    def chain(target):
        """Goes on for ten pages after the kill."""
        if not target[1:].isdigit():
            return None
        number = int(target[1:])
        if not killed_at and (pids := working_children(process)):
            killed_at.append(number)
            os.kill(pids[0], signal.SIGKILL)
        is_last = killed_at and number >= killed_at[0] + 10
        return page("birds", number, [] if is_last else [f"/{number + 1}"])

    web, feed = serve(fallback=chain), tmp_path / "pages.jsonl"
    options = {"FOCUS_PROCESSES": 1, "FOCUS_KEEP_ALL": True, "FOCUS_BUDGET": 10_000}
    process = start(*crawl_words(seeds=f"{web.url}/0", FOCUS_TRAP_LIMIT=0, **options), "-O", feed)
    _, err = process.communicate()
    assert process.returncode == 0, err
    urls = [item["url"] for item in read_json_lines(feed.read_text())]
    assert urls == [f"{web.url}/{number}" for number in range(killed_at[0] + 11)]
