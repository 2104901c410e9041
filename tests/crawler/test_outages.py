"""Outages, blocks and crashes, on a simulated clock."""

import random
import re
from collections import Counter
from functools import cache

import pytest
from scrapy.exceptions import CannotResolveHostError, DownloadConnectionRefusedError
from scrapy.http import Response

from benchmarks.support.pages import page, site, text
from crawler.frontier.result import Result
from crawler.storage.records import Outcome
from tests.support.simulation import Moved, Simulation

A = "http://a.test"
LOGIN = page("money", "login")
NOTICE = (
    "<title>Wartung</title><p>Wir sind gleich wieder für Sie da, bitte versuchen Sie es in "
    "einigen Minuten noch einmal. Vorgang {}"
)
FAULTS = {
    "502": lambda url: 502,
    "500": lambda url: 500,
    "dns": lambda url: CannotResolveHostError(),
    "refused": lambda url: DownloadConnectionRefusedError(),
    "403": lambda url: 403,
    "407": lambda url: 407,
    "429": lambda url: 429,
    "portal": lambda url: LOGIN if "//portal" in url else Moved(f"http://portal.test/?to={url}"),
    "login": lambda url: LOGIN if "/login" in url else Moved(f"{A}/login?next={url}"),
    "404": lambda url: 404,
    "challenge": lambda url: f"<title>Just a moment...</title><p>Checking. Ray ID: {id_of(url)}",
    "notice": lambda url: NOTICE.format(id_of(url)),
    "numbered notice": lambda url: NOTICE.format("").replace("Wartung", f"Wartung {id_of(url)}"),
    "one page everywhere": lambda url: page("birds", "fallback", body=text("birds", "long", 200)),
    "json": lambda url: Result(Outcome.NOT_HTML, "not HTML: application/json"),
    "xml": lambda url: Result(Outcome.NOT_HTML, "not HTML: application/xml"),
    "empty": lambda url: "<html></html>",
    "login page": lambda url: '<title>Members</title><form><input type="password"></form>',
    "403 but for robots.txt": lambda url: None if "robots" in url else 403,
    "503 but for robots.txt": lambda url: None if "robots" in url else 503,
}
SHORT_FAULTS = ("403", "404", "notice", "one page everywhere")
# One or two answers of the others, at a host's last links or at a kill, pass for those pages' own.
PLAIN_FAULTS = [
    name for name in FAULTS if not re.search("404|portal|notice|everywhere|json|xml|empty", name)
]


def id_of(url):
    return f"{random.Random(url).getrandbits(64):x}"


@cache
def web_of(hosts):
    seeds = [A, *(f"http://h{n}.test" for n in range(1, hosts))]
    pages = {url: html for seed in seeds for url, html in site(60 // hosts, seed, fan=6).items()}
    return [f"{seed}/" for seed in seeds], pages


def long_site(size):
    """A tree of long pages, in which each is the only way to those below it."""
    urls = [f"{A}/birds/{n}" for n in range(size)]
    return {
        url: page("birds", url, urls[3 * n + 1 : 3 * n + 4], body=text("birds", url, 200))
        for n, url in enumerate(urls)
    }


def disturbed(folder, pages, fault, start, seconds):
    """A crawl whose web has `fault` for some seconds, once it has served `start` requests."""
    began = []

    def web(url):
        if not began and len(crawl.fetched) > start:
            began.append(crawl.now)
        return fault(url) if began and crawl.now < began[0] + seconds else pages.get(url)

    crawl = Simulation(folder, web)
    return crawl


@pytest.mark.parametrize("hosts", [1, 6])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_crawl_waits_out_a_fault_and_goes_on_by_itself(tmp_path, fault, hosts):
    seeds, pages = web_of(hosts)
    crawl = disturbed(tmp_path, pages, FAULTS[fault], 20, 300)
    assert crawl.run(seeds) == "finished"
    assert crawl.pages >= pages.keys()
    assert crawl.spent == len(crawl.fetched) <= len(pages) + 38


@pytest.mark.parametrize("hosts", [1, 6])
@pytest.mark.parametrize("fault", ["502", "403", "404", "portal", "challenge", "notice"])
def test_a_lasting_fault_ends_the_run_and_the_next_gets_every_page(tmp_path, fault, hosts):
    seeds, pages = web_of(hosts)
    crawl = disturbed(tmp_path, pages, FAULTS[fault], 20, 1e9)
    assert [crawl.run(seeds), crawl.run(seeds)] == ["outage", "outage"]
    crawl.web = pages.get
    assert crawl.run(seeds) == "finished"
    assert crawl.pages >= pages.keys()


def test_a_host_that_stays_down_is_waited_for_no_longer_than_the_limit(tmp_path):
    seeds, pages = web_of(1)
    crawl = disturbed(tmp_path, pages, FAULTS["502"], 20, 1e9)
    crawl.run(seeds, FOCUS_MAX_PAUSE=500)
    last_page_at = max(time for time, url in crawl.requests if url in pages)
    assert 500 <= crawl.now - last_page_at < 510


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        *((fault, 0.1) for fault in ("403", "challenge", "404", "json")),
        *((fault, seconds) for fault in SHORT_FAULTS for seconds in (1.9, 3.9)),
        ("login", 3.9),
    ],
)
def test_a_block_too_short_for_a_probe_loses_no_page(tmp_path, fault, seconds):
    seeds, pages = web_of(1)
    crawl = disturbed(tmp_path, pages, FAULTS[fault], 20, seconds)
    crawl.run(seeds)
    assert crawl.pages >= pages.keys()
    assert crawl.fetched.count(crawl.fetched[20]) > 1  # the first to get the fault


@pytest.mark.parametrize(("fault", "extra"), [("403", 1), ("404", 2)])
def test_a_passing_failure_of_the_only_waiting_link_loses_no_page(tmp_path, fault, extra):
    pages = site(8, A, ["birds"], fan=1)
    crawl = disturbed(tmp_path, pages, FAULTS[fault], 5, 0.1)
    assert crawl.run([f"{A}/"]) == "finished"
    assert crawl.pages == pages.keys()
    assert len(crawl.fetched) == len(pages) + extra


@pytest.mark.parametrize("budget", [0, 6])
def test_a_404_outage_at_the_only_waiting_link_does_not_finish_the_job(tmp_path, budget):
    pages = site(8, A, ["birds"], fan=1)
    crawl = disturbed(tmp_path, pages, FAULTS["404"], 5, 1e9)
    assert crawl.run([f"{A}/"], FOCUS_BUDGET=budget) == ("budget" if budget else "outage")
    crawl.web = pages.get
    crawl.run([f"{A}/"])
    assert crawl.pages == pages.keys()


def test_dead_links_among_their_like_are_asked_for_twice_at_most_and_few_of_them(tmp_path):
    links = [f"{A}/birds/{n}" for n in range(60)]
    pages = {url: page("birds", url) for url in links[:10] + links[10::2]}
    crawl = Simulation(tmp_path, (pages | {f"{A}/": page("birds", 0, links)}).get)
    assert [crawl.run([f"{A}/"]) for _ in range(2)] == ["finished", "finished"]
    assert max(map(crawl.fetched.count, set(links) - pages.keys())) == 2
    assert len(crawl.fetched) <= 1 + len(links) + len(pages) / 3


@pytest.mark.parametrize("failure", [404, 501, "<title>Vögel</title><p>Gleich wieder da."])
@pytest.mark.parametrize("number", [2, 12])
def test_one_passing_failure_loses_no_page(tmp_path, failure, number):
    pages = long_site(30)
    crawl = disturbed(tmp_path, pages, lambda url: failure, number + 1, 0.1)
    for _ in range(2):
        crawl.run([f"{A}/birds/0"])
    assert crawl.pages == pages.keys()


def test_a_server_that_answers_every_fifth_request_with_404_loses_no_page(tmp_path):
    pages = long_site(60)
    crawl = Simulation(tmp_path, lambda url: pages.get(url) if len(crawl.fetched) % 5 < 4 else 404)
    crawl.run([f"{A}/birds/0"])
    assert crawl.pages == pages.keys()


@pytest.mark.parametrize(
    "notice",
    [
        "Your session has expired. Please log in to read this article.",
        "Istuntosi on vanhentunut, joten kirjaudu sisään lukeaksesi lisää.",
    ],
)
@pytest.mark.parametrize("seconds", [300, 1e9])
def test_teasers_that_end_in_a_notice_are_a_block_and_no_results(tmp_path, notice, seconds):
    def teaser(url):
        return f"<title>Birds {id_of(url)}</title><p>{text('birds', url, 40)}</p><p>{notice}</p>"

    pages = long_site(30)
    crawl = disturbed(tmp_path, pages, teaser, 8, seconds)
    for _ in range(2):
        assert crawl.run([f"{A}/birds/0"]) == ("outage" if seconds > 300 else "finished")
    crawl.web = pages.get
    crawl.run([f"{A}/birds/0"])
    assert crawl.pages == pages.keys()
    assert crawl.found == len(pages)


def stubs(start):
    """A site whose pages from `start` on are short, and end in the same words."""
    pages = long_site(40)
    for url, html in list(pages.items())[start:]:
        stub = f"{text('birds', url, 40)} You can help by expanding it"
        pages[url] = html.replace(text("birds", url, 200), stub)
    return pages


@pytest.mark.parametrize("start", [0, 13])
def test_short_pages_that_end_alike_are_results_and_cost_a_probe_in_a_run(tmp_path, start):
    pages = stubs(start)
    crawl = Simulation(tmp_path, pages.get)
    ends = [crawl.run([f"{A}/birds/0"], FOCUS_BUDGET=budget) for budget in (16, 25, 0)]
    assert ends == ["budget", "budget", "finished"]
    assert crawl.found == len(pages)
    assert len(crawl.fetched) <= len(pages) + 2


@pytest.mark.parametrize("start", range(15, 21))
def test_an_outage_withdraws_none_of_them(tmp_path, start):
    crawl = disturbed(tmp_path, stubs(13), FAULTS["502"], start, 1e9)
    assert crawl.run([f"{A}/birds/0"]) == "outage"
    assert crawl.found >= start - 2


@pytest.mark.parametrize("prefix", ["/login", "/check/7f3a"])
def test_a_block_that_keeps_the_path_behind_a_prefix_loses_no_page(tmp_path, prefix):
    def block(url):
        return LOGIN if prefix in url else Moved(url.replace(A, A + prefix))

    pages = long_site(30)
    crawl = disturbed(tmp_path, pages, block, 8, 1e9)
    assert crawl.run([f"{A}/birds/0"]) == "outage"
    crawl.web = pages.get
    crawl.run([f"{A}/birds/0"])
    assert crawl.pages == pages.keys()


def test_a_run_that_stops_as_an_outage_begins_loses_no_page(tmp_path):
    pages = long_site(30)
    crawl = disturbed(tmp_path, pages, lambda url: Moved(f"{A}/wartung"), 4, 1e9)
    assert crawl.run([f"{A}/birds/0"], FOCUS_BUDGET=5) == "budget"
    crawl.web = pages.get
    crawl.run([f"{A}/birds/0"])
    assert crawl.pages == pages.keys()


def test_a_seed_that_gives_only_a_notice_is_asked_again_by_the_next_run(tmp_path):
    pages = site(5, A)
    crawl = Simulation(tmp_path, FAULTS["notice"])
    crawl.run([f"{A}/"])
    crawl.web = pages.get
    crawl.run([f"{A}/"])
    assert crawl.pages == pages.keys()


@pytest.mark.parametrize("fault", ["403", "login", "login page"])
def test_an_expired_login_loses_no_page_although_the_public_ones_are_served(tmp_path, fault):
    members, public = [f"{A}/members/{n}" for n in range(40)], [f"{A}/{n}" for n in range(40)]
    links = [url for at in range(0, 40, 4) for url in members[at : at + 4] + public[at : at + 4]]
    pages = {url: page("birds", url) for url in links} | {f"{A}/": page("birds", 0, links)}

    def web(url):
        is_out = len(crawl.fetched) > 12 and ("members" in url or "login" in url)
        return FAULTS[fault](url) if is_out else pages.get(url)

    crawl = Simulation(tmp_path, web)
    crawl.run([f"{A}/"])
    crawl.web = pages.get
    crawl.run([f"{A}/"])
    assert crawl.pages == pages.keys()


@pytest.mark.parametrize("fault", ["403", "login", "login page"])
def test_a_seed_that_wants_a_login_is_fetched_by_the_run_that_has_one(tmp_path, fault):
    pages = site(5, A)
    crawl = Simulation(tmp_path, lambda url: None if "robots" in url else FAULTS[fault](url))
    crawl.run([f"{A}/"])
    crawl.web = pages.get
    crawl.run([f"{A}/"])
    assert crawl.pages == pages.keys()


def test_a_block_behind_a_redirect_loses_no_page(tmp_path):
    pages = {f"{A}/": page("birds", 0, ["/a", "/b"]), f"{A}/a": Moved(f"{A}/a/")}
    pages |= {url: page("birds", url) for url in (f"{A}/a/", f"{A}/b")}
    crawl = Simulation(tmp_path, (pages | {f"{A}/a/": FAULTS["challenge"](A)}).get)
    crawl.run([f"{A}/"])
    crawl.web = pages.get
    crawl.run([f"{A}/"])
    assert f"{A}/a/" in crawl.pages


@pytest.mark.parametrize("fault", ["403", "login", "login page"])
def test_a_folder_that_was_closed_is_fetched_by_the_run_that_has_a_login(tmp_path, fault):
    links = [f"{A}/members/{n}" for n in range(30)] + [f"{A}/{n}" for n in range(5)]
    pages = {url: page("birds", url) for url in links} | {f"{A}/": page("birds", 0, links)}
    is_closed = re.compile("members|login").search
    crawl = Simulation(tmp_path, lambda url: (FAULTS[fault] if is_closed(url) else pages.get)(url))
    crawl.run([f"{A}/"])
    crawl.web = pages.get
    crawl.run([f"{A}/"])
    assert crawl.pages == pages.keys()


def test_an_error_page_is_no_probe_in_the_next_run(tmp_path):
    dead = [f"{A}/dead/{n}" for n in range(6)]
    pages = {f"{A}/": page("birds", 0, ["/soft", *dead]), f"{A}/soft": "<title>Not found</title>"}
    crawl = Simulation(tmp_path, pages.get)
    crawl.run([f"{A}/"], FOCUS_BUDGET=2)
    assert crawl.run([f"{A}/"]) == "finished"
    assert crawl.fetched.count(f"{A}/") == 2


def test_a_host_that_gives_only_challenges_is_set_aside(tmp_path):
    links = [f"http://b.test/{n}" for n in range(100)]
    front = page("birds", 0, links)
    crawl = Simulation(tmp_path, lambda url: front if A in url else FAULTS["challenge"](url))
    crawl.run([f"{A}/"])
    assert len(crawl.fetched) < 40


def test_a_few_dead_links_cost_no_further_request(tmp_path):
    pages = site(9, A) | {f"{A}/start": page("birds", "start", ["/gone", "/lost", "/"])}
    crawl = Simulation(tmp_path, pages.get)
    assert [crawl.run([f"{A}/start"]) for _ in range(2)] == ["finished", "finished"]
    assert len(crawl.fetched) == len(pages) + 2


@pytest.mark.parametrize("fault", ["502", "404"])
def test_an_outage_at_the_only_waiting_link_is_waited_out(tmp_path, fault):
    pages = site(8, A, ["birds"], fan=1)
    crawl = disturbed(tmp_path, pages, FAULTS[fault], 5, 300)
    crawl.run([f"{A}/"])
    assert crawl.pages == pages.keys()


@pytest.mark.parametrize("refusal", [403, 404, Moved(f"{A}/login")])
def test_pages_that_are_always_refused_cost_no_pause_and_few_requests(tmp_path, refusal):
    members, public = [f"{A}/members/{n}" for n in range(100)], [f"{A}/{n}" for n in range(9)]
    pages = {url: page("birds", url) for url in public} | dict.fromkeys(members, refusal)
    pages |= {f"{A}/": page("birds", 0, members + public), f"{A}/login": LOGIN}
    crawl = Simulation(tmp_path, pages.get)
    crawl.run([f"{A}/"])
    assert crawl.pages >= set(public)
    assert len(crawl.fetched) <= len(pages) + 10
    assert crawl.now < 1.3 * len(crawl.requests)
    crawl.requests.clear()
    crawl.run([f"{A}/"])  # it may have a login, which does not help with a 404
    assert set(crawl.fetched) & set(members) == (set() if refusal == 404 else set(members))


def test_dead_links_to_many_hosts_are_no_outage(tmp_path):
    dead = [f"http://dead{n}.test/" for n in range(200)]
    pages = site(10, A) | {f"{A}/start": page("birds", "start", [*dead, "/"])}
    crawl = Simulation(tmp_path, lambda url: 502 if "dead" in url else pages.get(url))
    assert crawl.run([f"{A}/start"]) == "finished"
    assert sorted(crawl.fetched) == sorted(pages)
    assert crawl.now < 60


def test_one_host_that_is_down_does_not_hold_up_the_others(tmp_path):
    seeds, pages = web_of(3)
    crawl = disturbed(tmp_path, pages, lambda url: 502 if A in url else pages.get(url), 9, 1e9)
    crawl.run(seeds)
    assert crawl.pages >= {url for url in pages if A not in url}
    assert max(time for time, url in crawl.requests if A not in url) < 30


def test_a_host_that_was_given_up_gets_another_try_while_the_crawl_lasts(tmp_path):
    pages = site(25, A) | site(3, "http://b.test")
    crawl = Simulation(tmp_path, lambda url: pages.get(url) if A in url or crawl.now > 5 else 503)
    crawl.run([f"{A}/", "http://b.test/"], FOCUS_MAX_PAUSE=15, FOCUS_BACKOFF=0)
    assert crawl.pages == pages.keys()
    assert min(time for time, url in crawl.requests if url == "http://b.test/") >= 15


def test_a_pause_longer_than_the_crawl_waits_sets_the_host_aside(tmp_path):
    away = Response("http://b.test/", 429, {"Retry-After": "86400"})
    crawl = Simulation(tmp_path, (site(3, A) | {away.url: away}).get)
    assert crawl.run([f"{A}/", away.url, f"{away.url}other"]) == "finished"
    assert sorted(crawl.fetched) == sorted([*site(3, A), away.url])


def test_a_page_that_crashes_each_run_is_set_aside_and_no_other(tmp_path):
    seeds, pages = web_of(6)
    poison, crawl = f"{A}/birds/2", Simulation(tmp_path, pages.get)
    ends = [crawl.run(seeds, poison.__eq__, DOWNLOAD_DELAY=0) for _ in range(4)]
    assert ends == ["killed", "killed", "killed", "finished"]
    assert crawl.pages == pages.keys() - {poison}
    crawl.run(seeds, FOCUS_CRASH_LIMIT=0)
    assert crawl.pages == pages.keys()


def test_pages_that_are_in_flight_at_many_kills_are_not_lost(tmp_path):
    seeds, pages = web_of(6)
    crawl = Simulation(tmp_path, pages.get)
    crawl.run(seeds, FOCUS_BUDGET=30)
    for _ in range(6):
        assert crawl.run(seeds, lambda url: crawl.requests[-1][1] in pages) == "killed"
    crawl.run(seeds)
    assert crawl.pages == pages.keys()


@pytest.mark.parametrize("seed", range(8))
def test_outages_blocks_and_kills_at_random_lose_no_page(tmp_path, seed):
    chance = random.Random(seed)
    seeds, pages = web_of(chance.choice([1, 2, 6]))
    starts, spell = set(chance.sample(range(10, 70, 12), 3)), [0.0, None]

    def web(url):
        if (served := len(pages.keys() & set(crawl.fetched))) in starts:
            starts.remove(served)
            spell[:] = crawl.now + chance.uniform(20, 400), FAULTS[chance.choice(PLAIN_FAULTS)]
        return spell[1](url) if crawl.now < spell[0] else pages.get(url)

    crawl = Simulation(tmp_path, web)
    while crawl.run(seeds, lambda url: chance.random() < 0.03) == "killed":
        pass
    crawl.web = pages.get
    crawl.run(seeds, FOCUS_CRASH_LIMIT=0)  # as the summary advises, if links were set aside
    assert pages.keys() - crawl.pages == set()


def test_robots_txt_is_fetched_only_for_the_seeds_within_the_budget(tmp_path):
    crawl = Simulation(tmp_path, lambda url: page("birds", url))
    crawl.run([f"http://h{n}.test/" for n in range(300)], FOCUS_BUDGET=20)
    assert (len(crawl.fetched), len(crawl.requests)) == (20, 40)


@pytest.mark.parametrize(
    ("domain", "is_one"), [("example.co.uk", True), ("a.test", True), ("github.io", False)]
)
def test_the_hosts_of_one_domain_share_a_rate(tmp_path, domain, is_one):
    crawl = Simulation(tmp_path, lambda url: page("birds", url))
    crawl.run([f"http://h{n}.{domain}/" for n in range(30)])
    assert len(crawl.pages) == 30
    assert (max(Counter(int(time) for time, _ in crawl.requests).values()) <= 4) == is_one


@pytest.mark.parametrize("gate", [f"{A}/welcome?then=story", "http://sso.test/check"])
def test_a_redirect_back_from_a_cookie_check_is_followed_but_a_loop_is_not(tmp_path, gate):
    def web(url):
        if url == f"{A}/story":
            return page("birds", "story") if gate in crawl.fetched else Moved(gate)
        return Moved({gate: f"{A}/story", f"{A}/ping": f"{A}/pong"}.get(url, f"{A}/ping"))

    crawl = Simulation(tmp_path, web)
    crawl.run([f"{A}/story", f"{A}/ping"])
    assert crawl.pages == {f"{A}/story"}
    assert len(crawl.fetched) == 6
