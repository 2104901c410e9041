"""How a crawl bears large jobs, slow hosts and huge pages. Needs Linux.

python -m benchmarks.load {scale,latency,stalls} [PAGES [HOSTS]]
"""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from benchmarks import generated_web
from benchmarks.costs import Cost, main, run_focused, run_stock
from benchmarks.probes import LAP
from benchmarks.support.commands import ROOT
from benchmarks.support.web import Answer, Web

INGREDIENTS = ROOT / "examples" / "ingredients.txt"
_LONG_PAUSE = 100  # milliseconds


def scale(work: Path, pages: int = 100_000, hosts: int = 10_000) -> None:
    """Every stage on, over a generated web. The job then goes on, side by side with a new one."""
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, hosts) for n in range(100)))

    def crawl(job: str, budget: int) -> Cost:
        options = {"objects": INGREDIENTS, "FOCUS_BUDGET": budget, "FOCUS_PROCESSES": 0}
        with generated_web.serving(hosts) as proxy:
            return run_focused(work, proxy, job, STOPWATCH_PAUSES=True, **options)

    large, further = crawl("large", pages), pages // 20
    with closing(sqlite3.connect(work / "large/job.sqlite")) as database:
        links, found = database.execute(
            "SELECT (SELECT count(*) FROM links), found FROM totals"
        ).fetchone()
    print(f"{large.pages:,} pages, {links:,} links, {found:,} results: {large.megabytes:.0f} MB")
    for lap, ((before, _), (cpu, peak)) in enumerate(pairwise([(0, 0), *large.laps]), 1):
        print(f"  to {lap * LAP:,}: {1000 * (cpu - before) / LAP:.1f} ms a page, {peak:.0f} MB")
    _print_pauses(large)
    with ThreadPoolExecutor() as pool:
        resumed, new = pool.map(crawl, ("large", "new"), (pages + further, further))
    print(
        f"{further:,} further pages: {resumed.ms_while_crawling:.1f} ms a page, "
        f"{resumed.ms_while_crawling / new.ms_while_crawling:.2f} times that of a new job, "
        f"{resumed.megabytes:.0f} MB against {new.megabytes:.0f}"
    )
    print(
        f"resuming {(work / 'large/job.sqlite').stat().st_size / 1e9:.1f} GB: "
        f"{resumed.first - resumed.began:.1f} s to the first page"
    )


def latency(work: Path, pages: int = 3_000, hosts: int = 200) -> None:
    """200 ms for each answer, from hosts that are all alike, with 16 requests at a time.

    The crawls take turns: the clock is measured, and side by side they would wait for each other.
    """
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, hosts) for n in range(hosts)))
    with generated_web.serving(hosts, latency=0.2) as proxy:
        ours = run_focused(work, proxy, "job", FOCUS_BUDGET=pages)
        print(f"focused: {ours.pages_a_second:.1f} pages a second, {ours.ms_a_page:.1f} ms of CPU")
        for obeys in (True, False):
            words = ["-s", f"CLOSESPIDER_PAGECOUNT={pages}", "-s", f"ROBOTSTXT_OBEY={obeys}"]
            theirs = run_stock(work, proxy, *words).pages_a_second
            print(
                f"stock, {'obeying' if obeys else 'ignoring'} robots.txt: {theirs:.1f} pages a "
                f"second, of which focused reaches {ours.pages_a_second / theirs:.0%}"
            )


def stalls(work: Path, links: int = 49_000) -> None:
    """The event loop's longest pause over a page with very many links, and over a sitemap."""
    urls = [generated_web.url_of(number, 1) for number in range(links)]
    items = "".join(f'<li><a href="{url}">{url[18:]}</a></li>' for url in urls)
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    huge = {
        "http://host0.test/all.html": f"<title>Birds</title><ul>{items}</ul>",
        "http://host0.test/sitemap.xml": Answer(
            f"<urlset>{entries}</urlset>", content_type="application/xml"
        ),
    }
    with closing(Web(huge, lambda url: generated_web.page(len(url), 1))) as web:
        for number, url in enumerate(huge):
            (work / "seeds.txt").write_text(url)
            options = {"FOCUS_BUDGET": 30, "STOPWATCH_PAUSES": True}
            print(f"{url.rpartition('/')[2]}, with {links:,} links")
            _print_pauses(run_focused(work, web.url, f"job-{number}", **options))


def _print_pauses(spent: Cost) -> None:
    for label, (wall, cpu) in spent.longest.items():
        print(f"  longest slice of {label}: {1000 * wall:.0f} ms, {1000 * cpu:.0f} ms of CPU")
    late = sum(count for ms, count in spent.pauses if ms > _LONG_PAUSE)
    print(
        f"  {late:,} of {sum(count for _, count in spent.pauses):,} timers ran over {_LONG_PAUSE} "
        f"ms late; the latest, in ms: {[ms for ms, _ in spent.pauses[-5:]]}"
    )


if __name__ == "__main__":
    main(__doc__, scale, latency, stalls)
