"""Which pages are fetched and exported, and what their requests carry."""

import json

from benchmarks.support.pages import page
from benchmarks.support.web import redirect

SECRET = "s3cret-value"


def test_only_allowed_urls_are_fetched_and_a_path_in_a_domain_is_pointed_out(serve, crawl):
    links = ["/docs/1", "/blog/1", "http://b.test/docs/1"]
    web = serve({"http://a.test/": page("birds", 0, links)}, lambda url: page("birds", url))
    run = crawl(
        proxy=web,
        seeds="http://a.test/",
        FOCUS_ALLOW="/docs/",
        FOCUS_ALLOWED_DOMAINS="a.test/docs/",
    )
    assert web.fetched == ["http://a.test/", "http://a.test/docs/1"]
    assert "ignores the path in a.test/docs/" in run.err


def test_credentials_reach_their_host_alone_and_neither_the_job_nor_the_log(serve, crawl, tmp_path):
    pages = {
        "http://a.test/": page("birds", 0, ["/away", "http://b.test/", "http://sub.a.test/"]),
        "http://a.test/away": redirect("http://c.test/"),
        "http://a.test/robots.txt": redirect("http://c.test/rules"),
    }
    web = serve(pages, lambda url: page("birds", url))
    (tmp_path / "cookies.txt").write_text(f"a.test\tFALSE\t/\tFALSE\t0\tsession\t{SECRET}\n")
    run = crawl(
        proxy=web,
        seeds="http://a.test/",
        FOCUS_SITE_HEADERS=json.dumps({"a.test": {"X-Key": SECRET}}),
        FOCUS_COOKIES_FILE=tmp_path / "cookies.txt",
        DEFAULT_REQUEST_HEADERS='{"Authorization": "Bearer 7"}',
        FOCUS_KEEP_RESPONSES=True,
        JOBDIR=tmp_path / "job",
        LOG_LEVEL="DEBUG",
    )
    assert {"http://c.test/", "http://c.test/rules", "http://sub.a.test/"} <= set(web.fetched)
    for hit in web.hits:
        assert str(hit.headers).count(SECRET) == 2 * hit.target.startswith("http://a.test/"), hit
        assert "a.test/" in hit.target or "Authorization" not in hit.headers
    assert web.hits[0].headers["Authorization"] == "Bearer 7"
    assert SECRET not in run.err
    assert not any(SECRET.encode() in file.read_bytes() for file in (tmp_path / "job").iterdir())
