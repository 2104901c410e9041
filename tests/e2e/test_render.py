"""Crawls with real Chromium, of a site built with Vue and its router."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest

from benchmarks.support.pages import page, text
from benchmarks.support.web import Answer, redirect
from crawler.storage.sqlite import SqliteStore

pytest.importorskip("playwright")
pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed"),
]

SHELL = """<html><head><title>Loading</title><link rel="stylesheet" href="/style.css"></head><body>
<noscript>Please enable JavaScript.</noscript><div id="app"></div><img src="/logo.png">
<script src="/vue.js"></script><script src="/router.js"></script>
<script type="module" src="/app.js"></script></body></html>"""
APP = """
const Story = {
    data: () => ({story: null}),
    async created() {
        this.story = await (await fetch("/api" + this.$route.path)).json();
        document.title = this.story.title;
    },
    template: `<article v-if="story"><h1>{{ story.title }}</h1><p>{{ story.text }}</p>
        <RouterLink v-for="path in story.links" :to="path">{{ path }} birds</RouterLink></article>`,
};
const routes = [{path: "/:path(.*)", component: Story}];
const router = VueRouter.createRouter({history: VueRouter.createWebHistory(), routes});
Vue.createApp({template: "<RouterView/>"}).use(router).mount("#app");
"""


@pytest.fixture(scope="session")
def vue(tmp_path_factory):
    """The framework's files, by their paths on the site."""
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    folder = tmp_path_factory.mktemp("npm")
    words = ["npm", "install", "--ignore-scripts", "--no-audit", "vue@3.5", "vue-router@4.6"]
    subprocess.run([*words, "--prefix", folder], check=True, capture_output=True)
    names = {"/vue.js": "vue", "/router.js": "vue-router"}
    return {
        path: script((folder / f"node_modules/{name}/dist/{name}.global.prod.js").read_bytes())
        for path, name in names.items()
    }


def script(source):
    return Answer(source, content_type="text/javascript")


def story(name, links=()):
    content = {"title": f"Birds: {name} é", "text": text("birds", name), "links": links}
    return Answer(json.dumps(content), content_type="application/json")


def shell(source):
    """A page that is empty but for a script, which may call `show` with its text."""
    show = "const show = text => document.getElementById('root').innerHTML = `<p>${text}</p>`"
    return f"<div id='root'></div><script type='module'>{show}; {source}</script>"


def test_auto_renders_the_application_and_leaves_the_articles(vue, serve, crawl):
    articles = {
        f"/static/{n}": page("birds", n, head=f"<script src='/ads.js?{n}'></script>") for n in "abc"
    }
    articles = {path: f"{html}<p>{text('birds', path, 150)}" for path, html in articles.items()}
    web = serve(
        vue
        | articles
        | dict.fromkeys(["/", "/owls", "/terns"], SHELL)
        | {
            "/app.js": script(APP),
            "/api/": story("front", ["/owls", "/terns", *articles]),
            "/api/owls": redirect("/api/v2/owls"),
            "/api/v2/owls": story("owls"),
            "/api/terns": [Answer(status=500), story("terns")],
        }
    )
    run = crawl(seeds=web.url, FOCUS_RENDER="auto", DOWNLOAD_DELAY=0.2, FOCUS_BUDGET=7)
    assert run.paths == ["/", "/owls", *articles, "/terns"]
    owls = next(item for item in run.items if item["url"].endswith("/owls"))
    assert owls["title"] == "Birds: owls é" and text("birds", "owls") in owls["text"]
    assert sorted(path for path in web.fetched if "." in path) == ["/app.js", *sorted(vue)]
    assert min(web.gaps()) >= 0.2
    assert len({hit.headers["User-Agent"] for hit in web.hits}) == 1


def test_without_rendering_the_summary_names_the_switch(serve, crawl):
    run = crawl(seeds=serve({"/": SHELL}).url, code=None)
    assert not run.items and "FOCUS_RENDER=auto" in run.err


def test_the_browser_reaches_only_what_the_crawler_may(serve, crawl):
    private = serve(fallback=lambda path: "private", address="127.0.0.2")
    other_origin = serve({"/data": "unshared", "/robots.txt": "Sitemap: /sitemap.xml"})
    web = serve({"/robots.txt": "User-agent: *\nDisallow: /members", "/open": "shared"})
    web.pages |= {"/to-members": redirect("/members/2"), "/to-private": redirect(private.url)}
    web.pages["/to-other"] = redirect(f"{other_origin.url}/data")
    asked = ["/members/1", "/to-members", "/to-private", private.url, "/denied", "/open"]
    asked += ["/to-other", f"{other_origin.url}/data"]
    web.pages["/"] = shell(f"""
        for (const base of ["{web.url}/members", "{private.url}"]) {{
            window.open(base + "/pop-up");
            navigator.sendBeacon(base + "/beacon");
            new WebSocket(base.replace("http", "ws") + "/socket");
            new EventSource(base + "/events");
            new Worker(URL.createObjectURL(new Blob([`fetch("${{base}}/worker")`])));
            document.body.insertAdjacentHTML("beforeend", `<iframe src="${{base}}/frame"></iframe>
                <link rel=prefetch href="${{base}}/next"><link rel=preconnect href="${{base}}">`);
        }}
        navigator.serviceWorker.register("/service.js");
        const read = url => fetch(url).then(response => response.text(), () => "-");
        show("{text("birds", "front")} " + (await Promise.all({asked}.map(read))).join(" "));
    """)
    run = crawl(seeds=web.url, FOCUS_RENDER="always", FOCUS_DENY="/denied*")
    assert run.items[0]["text"].endswith(". - - - - - shared - -")
    assert sorted(web.fetched) == ["/", "/open", "/to-members", "/to-other", "/to-private"]
    assert not private.most_connections
    assert "/sitemap.xml" not in other_origin.fetched


def test_a_page_that_hangs_or_crashes_costs_only_itself(serve, crawl, tmp_path):
    component = f"""document.getElementById("root").attachShadow({{mode: "open"}}).innerHTML =
        "<p>{text("birds", "component")}</p>" """
    pages = {
        "/hang": shell("while (true);"),
        "/crash": shell("const all = []; while (true) all.push(new Array(1e7).fill(0.5));"),
        "/moved": shell("location.replace('/timer')"),
        "/component": shell(component),
    }
    web = serve(pages | {"/timer": shell(f"setTimeout(show, 800, '{text('birds', 'timer')}')")})
    seeds = ",".join(web.url + path for path in pages)
    job = tmp_path / "job"
    run = crawl(seeds=seeds, FOCUS_RENDER="auto", FOCUS_RENDER_TIMEOUT=12, JOBDIR=job)
    assert run.paths == ["/component", "/timer"]
    with closing(SqliteStore(job, writable=False)) as store:
        details = {fetch.url.removeprefix(web.url): fetch.detail for fetch, _ in store.journal()}
    assert details["/hang"] == "rendering: not done within FOCUS_RENDER_TIMEOUT"
    assert details["/crash"].startswith("rendering: ")


def test_a_page_that_stays_empty_after_a_dropped_request_is_tried_again(serve, crawl):
    drop = "fetch('/slow', {signal: AbortSignal.timeout(200)})"
    tries = [shell(drop), shell(f"show('{text('birds', 'app')}')")]
    web = serve({"/": tries, "/slow": Answer("", seconds=1)})
    assert crawl(seeds=web.url, FOCUS_RENDER="auto").paths == ["/"]


@pytest.mark.parametrize(("signal", "paths"), [("KILL", ["/a", "/b"]), ("STOP", ["/b"])])
def test_a_dead_or_frozen_browser_is_replaced(signal, paths, serve, crawl, tmp_path):
    program = tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho $$ > {tmp_path}/pid\nexec chromium "$@"\n')
    program.chmod(0o755)

    def end_browser(path):
        if path == "/fatal" and web.fetched.count(path) == 1:
            subprocess.run(["kill", f"-{signal}", (tmp_path / "pid").read_text().strip()])

    pages = {
        "/a": shell(f"await fetch('/fatal'); show('{text('birds', 'a')}')"),
        "/b": shell(f"show('{text('birds', 'b')}')"),
    }
    web = serve(pages, end_browser)
    options = {"FOCUS_RENDER_BROWSER": program, "FOCUS_RENDER_TIMEOUT": 8}
    run = crawl(seeds=f"{web.url}/a,{web.url}/b", FOCUS_RENDER="auto", **options)
    assert run.paths == paths
    assert "Traceback" not in run.err


def test_a_page_that_waits_for_an_image_is_rendered(serve, crawl):
    source = f"""const image = new Image();
        image.onload = image.onerror = () => show('{text("birds", "image")}');
        image.src = '/heron.png'"""
    web = serve({"/": shell(source)})
    assert crawl(seeds=web.url, FOCUS_RENDER="auto").paths == web.fetched == ["/"]


def test_a_browser_that_does_not_start_uses_up_no_link(serve, crawl, tmp_path):
    web = serve({"/": page("cars", "front", ["/a"]), "/a": shell(f"show('{text('birds', 1)}')")})
    options = {"seeds": web.url, "FOCUS_RENDER": "auto", "JOBDIR": tmp_path / "job"}
    assert crawl(**options, FOCUS_RENDER_BROWSER="false", code=1).refused("does not start")
    assert crawl(**options).paths == ["/a"]
