import shlex

import pytest

from crawler.utils.command_line import CrawlCommand


def test_a_kept_command_has_no_secrets_and_no_inputs_that_the_job_holds():
    words = shlex.split(
        "/bin/scrapy crawl focused -a topic='birds of prey' -aseeds=seeds.txt -s JOBDIR=jobs/a "
        '-s FOCUS_BUDGET=5 -sDOWNLOAD_DELAY=0.5 -s \'FOCUS_SITE_HEADERS={"a": "hush"}\' '
        "--set=HTTPAUTH_PASS=1234 --set OWN=hush -a token=hush -O ftp://me:h@ush@a.test/out.jsonl"
    )
    line = CrawlCommand.of(words).with_settings({"FOCUS_BUDGET": 105})
    assert line.partition(" && ")[2] == (
        "/bin/scrapy crawl focused -s JOBDIR=jobs/a -s DOWNLOAD_DELAY=0.5 "
        "-s FOCUS_SITE_HEADERS=... -s HTTPAUTH_PASS=... -s OWN=... -a token=... "
        "-O ftp://...@a.test/out.jsonl -s FOCUS_BUDGET=105"
    )


@pytest.mark.parametrize("argv", [[], ["focused"], ["runner.py", "crawl", "focused"]])
def test_a_crawl_that_another_program_runs_has_no_command(argv):
    assert CrawlCommand.of(argv) is None
