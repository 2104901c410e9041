"""Seeds from Debian's MediaWiki and searx, on loopback: `make test-search`."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from benchmarks.support.pages import page, text

MEDIAWIKI = Path("/usr/share/mediawiki")


def test_a_wiki_s_articles_and_their_outside_links(serve, crawl, start_server, port, tmp_path):
    outside = serve({"/herons": page("birds", "outside"), "/engines": page("cars", "outside")})
    url, env = f"http://127.0.0.1:{port}", os.environ | {"MW_CONFIG_FILE": f"{tmp_path}/wiki.php"}

    def maintain(script, *words, content=""):
        command = ["php", MEDIAWIKI / "maintenance" / script, *words]
        subprocess.run(command, input=content, text=True, env=env, check=True, capture_output=True)

    options = ["--dbtype", "sqlite", "--dbpath", tmp_path, "--confpath", tmp_path, "--server", url]
    maintain("install.php", *options, "--scriptpath", "", "--pass", "a-long-password", "Wiki", "Ad")
    (tmp_path / "LocalSettings.php").rename(tmp_path / "wiki.php")
    for title, topic, path in [("Heron", "birds", "herons"), ("Engine", "cars", "engines")]:
        content = f"All about {topic}. {text(topic, title)} [{outside.url}/{path} More]"
        maintain("edit.php", title, content=content)
    maintain("runJobs.php")
    start_server(["php", "-S", f"127.0.0.1:{port}", "-t", MEDIAWIKI], f"{url}/api.php", env=env)

    run = crawl(search=f"{url}/api.php", topic="I want pages about birds.", FOCUS_BUDGET=2)
    assert sorted(item["title"].split()[0] for item in run.items) == ["Birds:", "Heron"]
    assert outside.fetched == ["/herons"]


def test_the_results_of_searx(serve, crawl, start_server, port, tmp_path):
    web = serve(fallback=lambda path: page("birds", path) if "bird" in path else None)
    hits = [{"url": f"{web.url}/birds/{n}", "title": "Birds", "text": "Birds"} for n in range(3)]
    engine = serve(fallback=lambda target: json.dumps({"hits": hits if "birds" in target else []}))
    only_engine = {"name": "made up", "engine": "json_engine", "shortcut": "m", "timeout": 30}
    only_engine |= {"search_url": f"{engine.url}/?q={{query}}", "enable_http": True}
    only_engine |= {"results_query": "hits", "url_query": "url"}
    only_engine |= {"title_query": "title", "content_query": "text", "categories": "general"}
    settings = yaml.safe_load(Path("/usr/share/doc/searx/examples/settings.yml").read_text())
    settings["server"] |= {"port": port, "bind_address": "127.0.0.1", "secret_key": "for-this-test"}
    settings["engines"] = [only_engine]
    (tmp_path / "settings.yml").write_text(json.dumps(settings))
    env = os.environ | {"SEARX_SETTINGS_PATH": f"{tmp_path}/settings.yml", "PYTHONPATH": ""}
    start_server(["searx-run"], f"http://127.0.0.1:{port}/", env=env, cwd=tmp_path)

    run = crawl(search=f"http://127.0.0.1:{port}")
    assert run.paths == ["/birds/0", "/birds/1", "/birds/2"]
