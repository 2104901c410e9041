import json

import pytest

from benchmarks.support.commands import crawl_words, scrapy
from benchmarks.support.pages import page, save, site
from benchmarks.support.web import Answer, redirect

FIELDS = {"url", "title", "text", "relevant", "score", "objects", "language", "published"}
FIELDS |= {"structured", "votes", "fetched_at", "depth", "referrer", "priority", "page_type"}
FIELDS |= {"markdown", "headline", "author", "canonical_url", "content_hash", "media_type"}
FIELDS |= {"license", "opt_outs"}


def birds_of(pages):
    return sorted(path for path in pages if "cars" not in path)


def test_a_topic_alone_finds_its_pages_and_says_so(serve, crawl):
    web = serve(site(30))
    run = crawl(seeds=web.url)
    assert run.paths == birds_of(web.pages)
    assert sorted(web.fetched) == sorted(web.pages)
    assert all(item.keys() == FIELDS for item in run.items)
    child = next(item for item in run.items if item["url"].endswith("/birds/2"))
    assert (child["depth"], child["referrer"], child["language"]) == (1, f"{web.url}/", "en")
    assert "Found 15 relevant pages in 30 requests" in run.err
    assert "no links are left" in run.err
    assert run.out == ""
    assert len(run.err.splitlines()) < 10


def test_examples_alone_find_their_kind_and_are_no_seeds(serve, crawl, tmp_path):
    web = serve(site(30))
    run = crawl(seeds=web.url, topic=None, examples=save(tmp_path / "examples", "birds", 8))
    assert run.paths == birds_of(web.pages)


def test_examples_by_url_are_seeds_and_cost_no_budget(serve, crawl):
    pages = {f"/{n}": page("birds", n, [f"/next/{n}"]) for n in range(3)}
    web = serve(pages | {"/moved": redirect("/0")})
    examples = f"{web.url}/moved,{web.url}/1 {web.url}/2"
    run = crawl(topic=None, examples=examples, FOCUS_BUDGET=4)
    assert sorted(web.fetched) == sorted(2 * ["/moved", "/0", "/1", "/2"])
    assert run.paths == ["/0", "/1", "/2"]


def test_the_budget_is_exact_with_redirects_retries_and_refusals(serve, crawl):
    links = [f"/{kind}/{n}" for n in range(20) for kind in ("moved", "flaky", "secret", "page")]

    def answer(path):
        if path.startswith("/moved"):
            return redirect(path.replace("moved", "target"))
        return Answer(status=408) if path.startswith("/flaky") else page("birds", path)

    robots = "User-agent: *\nDisallow: /secret"
    web = serve({"/": page("birds", "home", links), "/robots.txt": robots}, answer)
    run = crawl(
        seeds=web.url, FOCUS_BUDGET=37, FOCUS_POLICY="breadth", CONCURRENT_REQUESTS_PER_DOMAIN=8
    )
    assert len(web.fetched) == 37
    assert {path.split("/")[1] for path in web.fetched} == {"", "moved", "target", "flaky", "page"}
    assert "the budget is used" in run.err


def test_the_target_is_met_exactly(serve, crawl):
    web = serve(site(60, fan=30))
    run = crawl(seeds=web.url, FOCUS_TARGET=7, CONCURRENT_REQUESTS_PER_DOMAIN=16)
    assert len(run.items) == 7
    assert "the target is reached" in run.err


def test_the_default_policy_spends_its_budget_on_the_topic(serve, crawl):
    web = serve(site(120, topics=("birds", "cars", "money"), fan=120))
    assert len(crawl(seeds=web.url, FOCUS_BUDGET=30).items) >= 27


@pytest.mark.parametrize("policy", ["yafc", "relevance", "random"])
def test_each_other_policy_covers_a_site(serve, crawl, policy):
    web = serve(site(40))
    assert crawl(seeds=web.url, FOCUS_POLICY=policy).paths == birds_of(web.pages)


def test_allow_and_deny_lists_and_the_depth_limit(serve, crawl):
    links = ["http://sub.a.test/", "http://b.test/", "http://ads.a.test/", "/x/login?to=1", "/1"]
    pages = {
        "http://a.test/": page("birds", "a", links),
        "http://a.test/1": page("birds", 1, ["/2"]),
    }
    web = serve(pages)
    deny = "ads.a.test,*/login*"
    crawl(
        proxy=web,
        seeds="http://a.test",
        FOCUS_ALLOWED_DOMAINS="seeds",
        FOCUS_DENY=deny,
        DEPTH_LIMIT=1,
    )
    assert sorted(web.fetched) == ["http://a.test/", "http://a.test/1", "http://sub.a.test/"]


def test_keep_all_exports_every_page_with_its_verdict(serve, crawl):
    pages = {"/": page("cars", 0, ["/a", "/copy", "/gone", "/empty"]), "/empty": ""}
    web = serve(pages | {"/a": page("birds", 1), "/copy": page("birds", 1)})
    items = crawl(seeds=web.url, FOCUS_KEEP_ALL="True").items
    verdicts = {item["url"].removeprefix(web.url): item["relevant"] for item in items}
    assert verdicts == {"/": False, "/a": True, "/copy": True, "/empty": False}


@pytest.mark.heavy
def test_one_request_at_a_time_repeats_a_crawl(serve, crawl):
    hosts = [f"http://{name}.test" for name in "abc"]
    pages = {url: html for host in hosts for url, html in site(40, host).items()}
    webs = [serve(pages), serve(pages, latency=0.01)]
    for web in webs:
        crawl(proxy=web, seeds=",".join(hosts), FOCUS_BUDGET=50, CONCURRENT_REQUESTS=1)
    assert webs[0].fetched == webs[1].fetched


def test_a_crawl_can_live_in_settings_and_reports_stats(serve, tmp_path):
    web = serve(site(6))
    words = crawl_words(topic=None, FOCUS_TOPIC="birds", FOCUS_SEEDS=web.url, JOBDIR=tmp_path)
    run = scrapy(*words, "-L", "INFO")
    assert "'focus/found': 3" in run.err
    assert "Telnet" not in run.err
    assert "RemoteControl" not in run.err
    status = json.loads((tmp_path / "status.json").read_text())
    assert (status["state"], status["spent"], status["found"]) == ("finished", 6, 3)


def test_nothing_relevant_says_what_to_try(serve, crawl):
    shell = '<title>App</title><div id="root"></div><script src="app.js"></script>'
    web = serve({"/": page("cars", 0, ["/app"]), "/app": shell})
    run = crawl(seeds=web.url)
    assert run.items == []
    assert "Nothing was relevant" in run.err
    assert "1 page seemed to need JavaScript" in run.err
