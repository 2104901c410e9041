"""What keeps a crawl of many hosts within bounds. Times and memory are in benchmarks/load.py."""

from collections import Counter
from contextlib import closing

from benchmarks.support.pages import page
from crawler.handlers import MAX_IDLE
from crawler.storage.sqlite import SqliteStore
from tests.support.redis import wait_until

LOOPBACK_NAMES = {"TWISTED_DNS_RESOLVER": "tests.support.resolver.Resolver"}


def test_idle_connections_do_not_pile_up(serve, crawl, tmp_path):
    def respond(path):
        if len(web.fetched) == hosts and not settled:  # the last request waits for the count
            wait_until(lambda: len(web.connections) < MAX_IDLE + 40)
            settled.append(True)
        return "<p>x"

    web, hosts, settled = serve(fallback=respond), MAX_IDLE + 60, []
    seeds = (f"http://host{n}.seed.test:{web.server_port}/" for n in range(hosts))
    (tmp_path / "seeds.txt").write_text("\n".join(seeds))
    crawl(
        seeds=tmp_path / "seeds.txt", FOCUS_POLICY="breadth", ROBOTSTXT_OBEY=False, **LOOPBACK_NAMES
    )
    assert len(web.fetched) == hosts
    assert web.most_connections >= MAX_IDLE
    assert settled


def test_no_link_of_a_huge_page_is_lost_when_they_are_ranked_in_slices(serve, crawl, tmp_path):
    links = [f"/{n}" for n in range(1_700)]
    web = serve({"/": page("birds", 0, links + links[:9])})
    run = crawl(seeds=f"{web.url},{web.url}/0", FOCUS_BUDGET=1, JOBDIR=tmp_path / "job")
    assert "more seeds (2) than FOCUS_BUDGET" in run.err
    with closing(SqliteStore(tmp_path / "job", writable=False)) as store:
        waiting = store.best(2_000)
    assert sorted(row.url for row in waiting) == sorted(web.url + link for link in links)
    assert all(row.link_features for row in waiting)


def test_robots_files_too_large_to_keep_parsed_are_still_obeyed_and_asked_for_once(serve, crawl):
    hosts = [f"http://host{n}.test" for n in range(6)]
    rules = "User-agent: *\nDisallow: /secret\nDisallow: /" + "x" * 500_000
    pages = {f"{host}/robots.txt": rules for host in hosts}
    pages |= {f"{host}/": page("birds", host, ["/open", "/secret"]) for host in hosts}
    web = serve(pages, lambda url: page("birds", url))
    crawl(proxy=web, seeds=",".join(hosts), FOCUS_POLICY="breadth", DOWNLOAD_DELAY=0.3)
    assert min(min(web.gaps(host)) for host in hosts) >= 0.3
    assert Counter(hit.target for hit in web.hits) == {
        host + path: 1 for host in hosts for path in ("/robots.txt", "/", "/open")
    }
