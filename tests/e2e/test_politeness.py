import re
import threading
import time
from email.utils import formatdate

import pytest

from benchmarks.support.pages import page, site
from benchmarks.support.web import Answer, redirect

A, B, C = "http://a.test", "http://b.test", "http://c.test"
EVERYTHING = {"FOCUS_FILTER": "off", "FOCUS_BACKOFF": 0.05}


def test_no_forbidden_request_slips_out_while_robots_txt_loads(serve, crawl):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\n"
    rules += "User-agent: focused-crawler\nDisallow: /secret\nAllow: /secret/open"
    pages = {"/robots.txt": redirect("/x/robots.txt"), "/x/robots.txt": Answer(rules, seconds=0.5)}
    pages["/jump"] = redirect("/secret/behind")
    web = serve(pages, lambda path: page("birds", path))
    paths = [f"/secret/{n}" for n in range(10)] + ["/secret/open", "/jump"]
    seeds = ",".join(web.url + path for path in paths)
    crawl(
        seeds=seeds, CONCURRENT_REQUESTS_PER_DOMAIN=16, FOCUS_CONTACT="me@example.org", **EVERYTHING
    )
    assert sorted(web.fetched) == ["/jump", "/secret/open"]
    assert {hit.headers["User-Agent"] for hit in web.hits} == {
        "focused-crawler/0.1 (+me@example.org)"
    }


def test_a_failing_robots_txt_closes_the_host_until_it_answers_and_rules_expire(serve, crawl):
    failures, pages = [Answer(status=500), Answer(status=503)], site(40)

    def respond(path):
        if path != "/robots.txt":
            return Answer(pages[path], seconds=0.1)
        if failures:
            return failures.pop()
        return "User-agent: *\nDisallow: /" if web.fetched else ""

    web = serve(fallback=respond)
    crawl(seeds=web.url, FOCUS_ROBOTS_EXPIRY=0.5, **EVERYTHING)
    targets = [hit.target for hit in web.hits]
    assert targets.index("/") >= 3
    assert targets[-1] == "/robots.txt"
    assert len(web.fetched) < 10


def test_delays_and_crawl_delay_hold_for_each_host_alone(serve, crawl):
    robots = {f"{A}/robots.txt": "User-agent: *\nCrawl-delay: 1"}
    robots[f"{C}/robots.txt"] = "User-agent: *\nCrawl-delay: 250"  # outlasts the command's timeout
    web = serve(site(3, A) | site(9, B) | robots)
    crawl(
        proxy=web,
        seeds=f"{A},{B},{C}",
        FOCUS_BUDGET=12,
        FOCUS_MAX_PAUSE=600,
        DOWNLOAD_DELAY=0.1,
        DOWNLOAD_DELAY_JITTER=0.5,
        CONCURRENT_REQUESTS_PER_DOMAIN=8,
        FOCUS_STALL=0.3,
        **EVERYTHING,
    )
    assert sorted(web.fetched) == sorted(site(3, A) | site(9, B))
    assert min(web.gaps(A)) >= 1
    assert min(web.gaps(B)) >= 0.1


def test_retry_after_pauses_that_host_alone_and_the_page_is_tried_again(serve, crawl):
    def answer(url):
        pages[url] = page("birds", url)
        later = formatdate(time.time() + 3, usegmt=True)
        return Answer(status=503, headers={"Retry-After": later})

    busy = Answer(status=429, headers={"Retry-After": "2"})
    web = serve(site(20, B) | {f"{A}/": [busy, page("birds", "a")]}, None)
    pages, web.fallback = web.pages, lambda url: answer(url) if url == "http://c.test/" else None
    # This pause outlasts the command's timeout, so the crawl ends only if the others go on.
    pages["http://d.test/"] = Answer(status=429, headers={"Retry-After": "250"})
    seeds = f"http://d.test,{A},{B},{C}"
    run = crawl(proxy=web, seeds=seeds, FOCUS_TARGET=22, FOCUS_MAX_PAUSE=600, **EVERYTHING)
    assert len(run.items) == 22
    assert web.gaps(A)[-1] >= 2
    assert web.gaps("http://c.test")[-1] >= 2
    assert web.fetched.count("http://d.test/") == 1


def test_a_dead_host_is_given_up_but_a_few_broken_pages_do_not_end_a_live_one(serve, crawl):
    links = [f"{B}/{n}" for n in range(100)] + [f"/broken/{n}" for n in range(9)]
    links += ["https://a.test/", "/last"]

    def answer(url):
        if not url.endswith("robots.txt"):
            return Answer(status=502)
        return None

    web = serve({f"{A}/": page("birds", 0, links), f"{A}/last": page("birds", 1)}, answer)
    run = crawl(proxy=web, seeds=A, FOCUS_POLICY="breadth", **EVERYTHING | {"FOCUS_BACKOFF": 0.02})
    assert run.paths == ["/", "/last"]
    assert sum(url.startswith(B) for url in web.fetched) < 20
    assert web.gaps(B)[-1] > 3 * 0.02
    assert re.search(r"Set aside: \d+ links that kept failing \(.*HTTP 502", run.err)


def robots_site():
    meta = '<meta name="ROBOTS" content="{}">'.format
    links = ["/nofollow", "/noindex", "/header", "/other-bot", "/previews"]
    return {
        "/": page("birds", 0, links, body='<a rel="ugc nofollow" href="/by-rel">x</a>'),
        "/nofollow": page("birds", 1, ["/by-meta"], meta("nofollow")),
        "/noindex": page("birds", 2, ["/behind-noindex"], meta("NoIndex, follow")),
        "/header": Answer(page("birds", 3, ["/by-header"]), headers={"X-Robots-Tag": "none"}),
        "/other-bot": Answer(page("birds", 4), headers={"X-Robots-Tag": "otherbot: noindex"}),
        "/previews": page("birds", 5, head=meta("max-image-preview:none")),
    }


def test_nofollow_and_noindex_are_honoured(serve, crawl):
    web = serve(robots_site(), lambda path: page("birds", path))
    run = crawl(seeds=web.url, **EVERYTHING)
    assert run.paths == ["/", "/behind-noindex", "/nofollow", "/other-bot", "/previews"]
    assert not [path for path in web.fetched if path.startswith("/by-")]


def test_nofollow_and_noindex_can_be_switched_off(serve, crawl):
    web = serve(robots_site(), lambda path: page("birds", path))
    run = crawl(seeds=web.url, FOCUS_OBEY_NOFOLLOW=False, FOCUS_OBEY_NOINDEX=False, **EVERYTHING)
    assert len(run.items) == 10


def test_each_site_gets_its_minimum_and_no_more_than_its_cap(serve, crawl):
    dull = [f"http://dull{n}.test" for n in range(3)]
    pages = site(80, A, ["birds"]) | site(80, B, ["birds"])
    web = serve(
        pages | {url: html for host in dull for url, html in site(30, host, ["cars"]).items()}
    )
    crawl(
        proxy=web,
        seeds=",".join([A, B, *dull]),
        FOCUS_BUDGET=62,
        FOCUS_SITE_MIN=6,
        FOCUS_SITE_MAX=20,
    )
    counts = [sum(url.startswith(host) for url in web.fetched) for host in (A, B, *dull)]
    assert counts[:2] == [20, 20]
    assert min(counts) >= 6


def test_a_stalled_host_does_not_hold_up_the_others(serve, crawl):
    pages, budget_used = site(5, A, ["birds"]) | site(30, B, ["cars"]), threading.Event()

    def respond(url):
        if len(web.fetched) == 12:
            budget_used.set()
        if url.startswith(f"{A}/birds"):
            budget_used.wait(120)
        return pages.get(url)

    web = serve(fallback=respond)
    crawl(proxy=web, seeds=f"{A},{B}", FOCUS_STALL=0.3, FOCUS_PATIENCE=1, FOCUS_BUDGET=12)
    assert sum(url.startswith(A) for url in web.fetched) == 2


@pytest.mark.heavy
def test_the_crawl_waits_for_the_best_host_unless_it_has_no_patience(serve, crawl):
    pages = site(40, A, ["birds"], fan=40) | site(40, B, ["cars"], fan=40)
    wasted = []
    for patience in (None, 0):
        web = serve(pages)
        crawl(
            proxy=web,
            seeds=f"{A},{B}",
            DOWNLOAD_DELAY=0.05,
            FOCUS_BUDGET=24,
            FOCUS_PATIENCE=patience,
            FOCUS_STALL=600,
        )
        wasted.append(sum(url.startswith(B) for url in web.fetched))
    assert wasted[0] <= 4 < 8 <= wasted[1]


def test_the_crawl_can_stop_when_its_harvest_dries_up(serve, crawl):
    web = serve(site(80, topics=["cars"]))
    run = crawl(seeds=web.url, FOCUS_STOP_WHEN_DRY=55)
    assert len(web.fetched) == 55
    assert "Nothing was relevant" in run.err
    assert "dried up" in run.err
