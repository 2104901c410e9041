import gzip
import random
from collections import Counter
from urllib.parse import urlsplit

import pytest

from benchmarks.support.pages import page, text
from benchmarks.support.web import Answer, redirect

EVERYTHING = {"FOCUS_FILTER": "off"}


def test_spellings_of_one_url_are_fetched_once_and_as_linked(serve, crawl):
    links = [
        "http://a.test/p/?b=2&a=1&utm_source=x",
        "HTTP://A.TEST:80/p/?a=1&b=2#top",
        "/p/;jsessionid=F00?a=1&b=2&PHPSESSID=abc",
        "/p/?a=1&b=3",
    ]
    web = serve({"http://a.test/": page("birds", 0, links)}, lambda url: page("birds", url))
    crawl(proxy=web, seeds="http://a.test", **EVERYTHING)
    assert sorted(web.fetched) == ["http://a.test/", "http://a.test/p/?a=1&b=3", links[0]]


def test_copies_are_exported_once_and_their_links_are_followed(serve, crawl):
    article = f"<title>Herons</title><p>{text('birds', 'long', 400)}</p>"
    canonical = '<link rel="canonical" href="{}">'.format
    comments = f"<p>{text('birds', 'comments', 4)}</p>"
    answers = f"<p>{text('birds', 'answers', 60)}</p>"
    pages = {
        "/article": article,
        "/mirror": f'{article}<p>Mirrored today.</p><a href="/behind-mirror">x</a>',
        "/story": page("birds", "story"),
        "/print": page("birds", "story", ["/behind-print"], canonical("/story"), comments),
        "/misled": page("birds", "misled", head=canonical("/story")),
        "/answers": page("birds", "story", head=canonical("/story"), body=answers),
        "/slip": page("birds", "slip", head=canonical("/")),
    }
    web = serve(pages | {"/": page("birds", 0, pages)}, lambda path: page("birds", path))
    run = crawl(seeds=web.url, FOCUS_POLICY="breadth", **EVERYTHING)
    exported = ["/answers", "/article", "/behind-mirror", "/behind-print", "/misled", "/slip"]
    assert run.paths == ["/", *exported, "/story"]


def endless(path):
    kind, _, rest = path[1:].partition("/")
    about = f"<p>{text('birds', kind, 30)}</p>"
    if kind == "calendar":
        year, month = divmod(int(rest), 12)
        days = "".join(f"<li>{year}-{month + 1}-{day}: no bird walks</li>" for day in range(1, 29))
        turns = "".join(f'<a href="{int(rest) + step}">bird walks</a>' for step in (-1, 1, 12))
        return f"<title>Bird walks {year}-{month + 1}</title>{about}<ul>{days}</ul>{turns}"
    if kind == "facets":
        shown = random.Random(rest).sample(range(30), 8)
        items = "".join(f"<li>{text('birds', n, 12)}</li>" for n in shown)
        facets = "".join(f'<a href="{rest}&{name}=1">birds</a> ' for name in "abcdef")
        return f"<title>Birds</title><ul>{items}</ul>{facets}"
    if kind == "growing":
        return f'<title>{path}</title>{about}<a href="a/">birds</a> <a href="b/">birds</a>'
    if kind == "missing":
        return f"<title>No such bird</title>{about}"
    return None


@pytest.mark.heavy
def test_traps_cost_little_while_a_long_list_is_followed_to_its_end(serve, crawl, tmp_path):
    entrances = ["/calendar/24300", "/facets/?", "/growing/", "/list/0", "/dull/0", "/index?page=0"]
    pages = {"/": page("birds", 0, entrances + [f"/missing/{n}" for n in range(200)])}
    for n in range(120):
        pages[f"/list/{n}"] = page("birds", f"list {n}", [f"/list/{n + 1}"])
    for n in range(45):
        pages[f"/dull/{n}"] = f'<a href="/item/{n}">item</a> <a href="/dull/{n + 1}">next</a>'
        pages[f"/item/{n}"] = page("birds", f"item {n}")
        name = "".join(random.Random(n).choices("abcdefghijklmnop", k=8))
        first_page = '<link rel="canonical" href="/index?page=0">'
        pages[f"/index?page={n}"] = (
            f'{first_page}<a href="/kind/{name}">it</a> <a href="?page={n + 1}">on</a>'
        )
        pages[f"/kind/{name}"] = (
            f"<title>{name}</title><h1>{name}</h1>{text('birds', 'shared', 20)}"
        )
    web = serve(pages, endless)
    options = {"seeds": web.url, "FOCUS_BUDGET": 2000, "JOBDIR": tmp_path / "job", **EVERYTHING}
    crawl(**options)
    assert set(pages) <= set(web.fetched)
    wasted = Counter(path.split("/")[1] for path in web.fetched if path not in pages)
    assert max(wasted.values()) < 100, wasted
    web.hits.clear()
    assert "nothing was fetched" in crawl(**options).err
    assert web.fetched == []


def test_files_are_skipped_by_extension_or_cut_off_at_their_headers(serve, crawl):
    # A body that never comes in full: only a crawler that hangs up gets past it in time.
    video = Answer(b"x", content_type="video/mp4", headers={"Content-Length": 9_000_000})
    pages = {
        "/stream": video,
        "/packed": Answer(gzip.compress(b"{}"), 200, {"Content-Encoding": "gzip"}, "text/json"),
        "/disguised": Answer(b"%PDF-1.4 \x00\x01 birds"),
        "/bare": Answer(page("birds", 1), content_type=None),
    }
    web = serve(pages | {"/": page("birds", 0, [*pages, "/papers.ZIP", "/a.jpg?size=2"])})
    run = crawl(seeds=web.url, **EVERYTHING)
    assert sorted(web.fetched) == ["/", "/bare", "/disguised", "/packed", "/stream"]
    assert run.paths == ["/", "/bare"]
    assert "not HTML 2" in run.err
    assert "Unreadable: PDF" in run.err


def test_sitemaps_and_feeds_fill_the_frontier(serve, crawl):
    web = serve(fallback=lambda path: page("birds", path))
    space = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
    urls = "".join(f"<url><loc> {web.url}/mapped/{n} </loc></url>" for n in range(9))
    index = (
        f"<sitemapindex {space}><sitemap><loc>{web.url}/map.xml.gz</loc></sitemap></sitemapindex>"
    )
    rss = "<rss><item><title>Birds</title><link>/from-rss</link></item></rss>"
    atom = (
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/from-atom"/></entry></feed>'
    )
    web.pages = {
        "/robots.txt": f"Sitemap: {web.url}/index.xml",
        "/index.xml": Answer(index, content_type="application/xml"),
        "/map.xml.gz": Answer(
            gzip.compress(f"<urlset {space}>{urls}</urlset>".encode()),
            content_type="application/gzip",
        ),
        "/rss": Answer(rss, content_type="text/xml"),
        "/atom": Answer(atom, content_type="application/atom+xml"),
    }
    run = crawl(seeds=f"{web.url}/rss {web.url}/atom", FOCUS_SITEMAP_LIMIT=3, **EVERYTHING)
    assert run.paths == ["/from-atom", "/from-rss", "/mapped/0", "/mapped/1", "/mapped/2"]


def test_a_response_that_never_comes_is_an_error(serve, crawl):
    web = serve(fallback=lambda path: Answer("late", seconds=600))
    impatient = {"DOWNLOAD_TIMEOUT": 0.2, "RETRY_TIMES": 0, "ROBOTSTXT_OBEY": False}
    assert crawl(code=1, seeds=web.url, **impatient, **EVERYTHING).refused("time")


def test_pages_are_read_as_they_come(serve, crawl):
    russian = "Птицы вьют гнёзда весной, а осенью улетают на юг большими стаями. " * 3
    hostile = ["http://[broken", "http://a:b:c/", "javascript:go()", "http://", "/ok"]
    pages = {
        "/base": '<base href="/sub/"><a href="based">x</a>',
        "/frames": '<frameset><frame src="/framed"></frameset>',
        "/map": '<p>Map</p><map><area href="/area"></map>',
        "/stub": '<meta http-equiv="Refresh" content="0;URL=/refreshed">',
        "/after": '<html><p>End</p></html><a href="/trailing">x</a>',
        "/undeclared": Answer(f"<p>{russian}</p>".encode("cp1251"), content_type="text/html"),
        "/latin": Answer(
            "<p>Vögel im Café</p>".encode("cp1252"), content_type="text/html; charset=iso-8859-1"
        ),
        "/loop": redirect("/loop"),
        "/nowhere": redirect("http://[broken"),
        "/deep": "<div>" * 3000 + "birds",
        "/huge": "birds " * 50_000,
        "/bomb": Answer(gzip.compress(b" " * 5_000_000), headers={"Content-Encoding": "gzip"}),
    }
    home = page("birds", 0, [*hostile, *pages, "/" + "x" * 5000])
    web = serve(pages | {"/": home}, lambda path: page("birds", path))
    run = crawl(
        seeds=web.url,
        DOWNLOAD_MAXSIZE=200_000,
        RETRY_TIMES=0,
        FOCUS_BACKOFF=0,
        **EVERYTHING,
    )
    texts = {urlsplit(item["url"]).path: item["text"] for item in run.items}
    assert {"/ok", "/sub/based", "/framed", "/area", "/refreshed", "/trailing"} <= texts.keys()
    assert not {"/stub", "/deep", "/huge", "/bomb"} & texts.keys()
    assert (texts["/undeclared"], texts["/latin"]) == (russian.strip(), "Vögel im Café")
    assert max(map(len, web.fetched)) < 100
    assert web.fetched.count("/loop") == 3
    assert "errors 2, past a limit 3" in run.err
    assert "Traceback" not in run.err
