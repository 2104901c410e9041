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
        later = {"since": tmp_path / str(week - 1), "topic": None}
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
