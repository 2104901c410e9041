import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.support.commands import crawl_words, read_json_lines, start, wait_for
from benchmarks.support.pages import page, text
from benchmarks.support.web import Answer
from tests.support.pdfs import BOMB, pdf, printed

pytestmark = pytest.mark.skipif(not Path("/proc").is_dir(), reason="finds children through /proc")


def children_with(process, file, figure, least):
    """Those for which a figure in /proc has passed `least`."""
    with suppress(OSError, TypeError):  # a thread or a child has just ended
        lists = Path(f"/proc/{process.pid}/task").glob("*/children")
        pids = [int(pid) for path in lists for pid in path.read_text().split()]
        texts = {pid: Path(f"/proc/{pid}/{file}").read_text() for pid in pids}
        return [p for p in pids if int(re.search(rf"{figure}:\s*(\d+)", texts[p])[1]) > least]
    return []


def working_children(process):
    """Those that have written some replies."""
    return children_with(process, "io", "syscw", 10)


def large_children(process):
    """Those that have grown by 300 MB of their own."""
    parent = Path(f"/proc/{process.pid}/cmdline").read_text()
    large = children_with(process, "status", "RssAnon", 300_000)
    return [pid for pid in large if Path(f"/proc/{pid}/cmdline").read_text() != parent]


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


def test_a_pdf_whose_reader_is_killed_is_read_again(serve, tmp_path):
    """The first answer only keeps the reader busy."""
    files = [BOMB, pdf(printed(text("birds", "paper")))]
    web = serve({"/a.pdf": [Answer(file, content_type="application/pdf") for file in files]})
    feed = tmp_path / "pages.jsonl"
    with start(*crawl_words(seeds=f"{web.url}/a.pdf", FOCUS_PDF_MEMORY=4096), "-O", feed) as crawl:
        wait_for(lambda: web.fetched, crawl)
        (reader,) = wait_for(lambda: large_children(crawl), crawl)
        os.kill(reader, signal.SIGKILL)
        assert "Traceback" not in crawl.communicate()[1]
    assert [item["url"] for item in read_json_lines(feed.read_text())] == [f"{web.url}/a.pdf"]
