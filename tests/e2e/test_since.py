import zlib
from datetime import UTC, datetime, timedelta

from benchmarks.support.pages import page
from benchmarks.support.web import Answer


def dated(topic, name, days_ago, links=()):
    day = (datetime.now(UTC) - timedelta(days_ago)).isoformat()
    return page(topic, name, links, f'<meta property="article:published_time" content="{day}">')


def news_site(week):
    """Sections list their last two weeks; the feed has a story that no page links to."""
    pages = {
        "/": page("money", "home", ["/nature/", "/motoring/", "/about"]),
        "/about": page("money", 0),
    }
    for section, topic in (("nature", "birds"), ("motoring", "cars")):
        stories = [f"/{section}/{w}-{n}" for w in range(week + 1) for n in range(6)]
        pages |= {path: page(topic, path, ["/"]) for path in stories}
        pages[f"/{section}/"] = page("money", section, stories[-12:])
    entries = "".join(f"<item><link>/wire/{w}</link></item>" for w in range(week + 1))
    pages["/feed"] = Answer(f"<rss><channel>{entries}</channel></rss>", content_type="text/xml")
    return pages | {f"/wire/{w}": page("birds", f"wire {w}") for w in range(week + 1)}


def test_three_weeks_of_news_each_give_only_what_is_new(serve, crawl, tmp_path):
    web = serve()
    for week in range(3):
        web.pages, web.hits = news_site(week), []
        first = {"seeds": f"{web.url},{web.url}/feed"}
        later = {"since": tmp_path / str(week - 1), "topic": None, "FOCUS_SINCE_CHECK": False}
        run = crawl(JOBDIR=tmp_path / str(week), **(later if week else first))
        new = [f"/nature/{week}-{n}" for n in range(6)] + [f"/wire/{week}"]
        assert run.paths == new
        if week:
            assert sorted(web.fetched) == sorted(["/", "/feed", "/nature/", *new])


def test_older_pages_are_not_exported_but_lead_on(serve, crawl):
    pages = {
        "/": dated("birds", 0, 30, ["/fresh", "/undated"]),
        "/fresh": dated("birds", 1, 2),
        "/undated": page("birds", 2),
    }
    run = crawl(seeds=serve(pages).url, FOCUS_PUBLISHED_AFTER="7d")
    assert run.paths == ["/fresh", "/undated"]


def test_a_recrawl_asks_conditionally_and_can_export_what_changed(serve, crawl, tmp_path):
    date = "Mon, 05 Jan 2026 10:00:00 GMT"
    names = ["tagged", "dated", "edited", "restyled"]
    site = {f"/{name}": page("birds", name) for name in names}
    site["/"] = page("money", "home", list(site))
    sent = []

    def respond(path):
        if path not in site:
            return None
        validator, condition = ("ETag", "If-None-Match")
        value = f'W/"{zlib.crc32(site[path].encode())}"'
        if path == "/dated":
            validator, condition, value = "Last-Modified", "If-Modified-Since", date
        if web.hits[-1].headers.get(condition) == value:
            return Answer(status=304)
        sent.append(path)
        return Answer(site[path], headers={validator: value})

    web = serve(fallback=respond)

    def recrawl(week, **settings):
        sent.clear()
        job = {"JOBDIR": tmp_path / str(week), "since": tmp_path / str(week - 1), "topic": None}
        return crawl(FOCUS_SINCE_CHANGED=True, **job, **settings)

    assert len(crawl(seeds=web.url, JOBDIR=tmp_path / "0").items) == 4
    site["/edited"] += "<p>The herons have since moved their nests to the reeds by the lake.</p>"
    site["/restyled"] += "<!-- served in 3 ms -->"
    run = recrawl(1)
    assert (run.paths, sorted(sent)) == (["/edited"], ["/edited", "/restyled"])
    assert "moved their nests" in run.items[0]["text"]
    assert "unchanged 3" in run.err
    web.hits.clear()
    run = recrawl(2, FOCUS_BUDGET=6)
    assert (run.paths, sent, len(web.fetched)) == ([], [], 5)  # more than half is for results
    web.hits.clear()
    assert "unchecked: 2" in recrawl(3, FOCUS_BUDGET=3).err
    assert "unchecked" not in recrawl(3, FOCUS_BUDGET=9).err
    again = crawl(since=tmp_path / "0", JOBDIR=tmp_path / "0", code=1)
    assert again.refused("a job of its own")
