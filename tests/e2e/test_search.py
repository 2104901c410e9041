"""Seeds from a search. tests/servers has the tests with a real MediaWiki and a real searx."""

import json
from urllib.parse import parse_qs, urlsplit

from benchmarks.support.pages import page


def test_a_dry_crawl_searches_again_with_learned_words_and_never_twice(serve, crawl, tmp_path):
    private = serve(address="127.0.0.2")
    web = serve(fallback=lambda path: page("birds", path) if "/bird" in path else None)
    queries = []

    def results(target):
        queries.append(parse_qs(urlsplit(target).query)["q"][0])
        urls = [f"{web.url}/bird/{min(len(queries), 2)}/{n}" for n in range(4)]
        return json.dumps({"results": [{"url": url} for url in [*urls, private.url]]})

    options = {"search": serve(fallback=results).url, "JOBDIR": tmp_path, "FOCUS_BUDGET": 100}
    run = crawl(topic="I am collecting pages about birds, but not cars.", **options)
    assert len(run.items) == 8
    assert queries[0] == "birds"
    assert queries[1].startswith("birds ") and "car" not in queries[1]
    assert not private.hits
    crawl(topic=None, **options)
    assert len(queries) == len(set(queries))
    web.pages["/bird/1/0"] = page("birds", "/bird/1/0", ["/bird/new"])
    assert crawl(topic=None, since=tmp_path).paths == ["/bird/new"]


def test_without_a_topic_everything_in_scope_is_taken(serve, crawl):
    links = ["/docs/cars", "/docs/money", "/shop", "/shop/sitemap.xml"]
    web = serve({"/": page("birds", 0, links)}, lambda path: page(path.split("/")[-1], path))
    web.pages |= {
        "/robots.txt": "Sitemap: /maps",
        "/maps": f"<sitemapindex><sitemap><loc>{web.url}/maps/1</loc></sitemap></sitemapindex>",
        "/maps/1": f"<urlset><url><loc>{web.url}/docs/birds</loc></url></urlset>",
    }
    run = crawl(topic=None, seeds=web.url, FOCUS_FILTER="off", FOCUS_ALLOW="/docs/")
    assert run.paths == ["/", "/docs/birds", "/docs/cars", "/docs/money"]
    assert not any("/shop" in target for target in web.fetched)
