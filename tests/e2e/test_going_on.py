"""The report's command for going on."""

import html
import re
import shutil
import subprocess

from benchmarks.support.commands import crawl_words, environment, scrapy
from benchmarks.support.pages import site
from crawler.workflows.jobs import stored_settings
from tests.support.jobs import opened


def command_of(job, in_process):
    in_process("report", job)
    report = (job / "report.html").read_text()
    return html.unescape(re.search(r'id="outlook".*?<code>(.*?)</code>', report, re.DOTALL)[1])


def test_it_continues_a_copy_with_its_scope_and_the_threshold_of_a_rejudge(
    serve, in_process, tmp_path
):
    web, job, copy = serve(site(20, fan=20)), tmp_path / "first", tmp_path / "my copy"
    given = {"FOCUS_BUDGET": 4, "FOCUS_THRESHOLD": 0.4, "FOCUS_DENY": "/cars/"}
    scrapy(*crawl_words(seeds=web.url, JOBDIR=job, **given), "-O", job / "pages.csv")
    assert f"-O {job / 'pages.csv'}" in command_of(job, in_process)
    in_process("rejudge", shutil.copytree(job, copy), "-s", "FOCUS_THRESHOLD=0.7")

    command = command_of(copy, in_process)
    assert str(job) not in command
    subprocess.run(command, shell=True, cwd=tmp_path, env=environment(), check=True)
    with opened(job) as original, opened(copy) as continued:
        assert original.progress().spent == 4 < continued.progress().spent
        assert stored_settings(continued)["FOCUS_THRESHOLD"] == 0.7
    assert not [path for path in web.fetched if "/cars/" in path]


def test_it_has_dots_for_whatever_may_be_secret(serve, in_process, tmp_path):
    web = serve(site(5))
    given = {"FOCUS_SITE_HEADERS": '{"a.test": {"Key": "hush"}}', "OWN_PIN": "hush"}
    seed = web.url.replace("//", "//ann:hush@")
    scrapy(*crawl_words(seeds=seed, JOBDIR=tmp_path, FOCUS_BUDGET=2, FOCUS_ALLOW=seed, **given))
    assert len(web.fetched) == 2
    command = command_of(tmp_path, in_process)
    assert all(f"-s {name}=..." in command for name in [*given, "FOCUS_SEEDS"])
    assert not [file for file in tmp_path.iterdir() if b"hush" in file.read_bytes()]
