import os
import pty
import subprocess
from contextlib import suppress

from rich.console import Console

from benchmarks.support.commands import ROOT, SCRAPY, crawl_words, environment
from benchmarks.support.pages import site
from crawler.exporters import as_cell
from crawler.extensions.live_view import render
from crawler.extensions.progress import Figures


def test_a_terminal_shows_a_live_view_in_which_crawled_text_stays_text(serve):
    title = "<title>[bold]Birds \x1b]0;owned\x07 &#27;[2J"
    web = serve(
        {path: html.replace("<title>", title) for path, html in site(12, topics=["birds"]).items()}
    )
    ours, theirs = pty.openpty()
    words = crawl_words(seeds=web.url, DOWNLOAD_DELAY=0.15, FOCUS_FILTER="off")
    env = environment(TERM="xterm", COLUMNS="120")
    with subprocess.Popen([SCRAPY, *words], cwd=ROOT, env=env, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 65_536):
                shown += chunk
    os.close(ours)
    for expected in (b"of 1,000 requests", b"Best hosts: 127.0.0.1", b"[bold]Birds", b"Found 12"):
        assert expected in shown
    assert b"\x1b]0;" not in shown
    assert b"\x1b[2J" not in shown


def test_the_live_view_shows_notices():
    console = Console(record=True)
    console.print(render(Figures(1, 9, 0, 0, 0.0, 0.0, None, {}, [], ["The network is down."])))
    assert "The network is down." in console.export_text()


def test_a_cell_is_never_a_formula():
    assert [as_cell(value) for value in ("=1+1", "\t@x", "-2", -2, ["=a"], "a=b")] == [
        *("'=1+1", "'\t@x", "'-2", -2, '["=a"]', "a=b")
    ]
    assert as_cell("\0=1+1") == "'\0=1+1"
