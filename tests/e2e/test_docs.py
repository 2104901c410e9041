"""The manual says what is so: its commands run, its settings exist and its links lead somewhere."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.support.commands import ROOT, environment
from benchmarks.support.web import redirect
from crawler import settings
from examples import sample_web

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# test_install.py runs the README's commands, test_scrapyd.py those of deploy.md, and CI make's.
NOT_RUN_HERE = re.compile(r"^(make|pip|source) .*$", re.MULTILINE)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["tutorial", "extending", "results", "seeds", "export"])
def test_the_commands_of_a_page_run(name, serve, tmp_path):
    weeks = [(sample_web.pages(), {}), sample_web.a_week_later()]

    def respond(url):
        (town, moved), path = weeks[(tmp_path / "next-week").exists()], urlsplit(url).path
        return redirect(moved[path], 301) if path in moved else town.get(path)

    web = serve(fallback=respond)
    for entry in ("scrapy.cfg", "examples"):
        (tmp_path / entry).symlink_to(ROOT / entry)
    text = (ROOT / "docs" / f"{name}.md").read_text()
    script = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    script = NOT_RUN_HERE.sub("", script)
    script = re.sub(r"(?m)^(?=focused .*--refresh)", "touch next-week\n", script)
    hurried = 'focused() { command focused "$@" -s DOWNLOAD_DELAY=0; }'
    env = environment(web, PYTHONPATH=str(ROOT))
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", f"{hurried}\n{script}"],
        cwd=tmp_path,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    written = re.findall(r"(?:-O|export \S+) (\S+)", script)
    assert written
    for file in written:
        assert (tmp_path / file).stat().st_size, file
    if name == "tutorial":
        assert "The finds have dried up" in done.stderr
        assert "2 new, 1 changed, 1 moved, 1 gone" in done.stderr
        names = " ".join(path.name for path in (tmp_path / "corpus").iterdir())
        assert all(kept in names for kept in ("pea-soup", "pies-onion", "lentil-soup"))
        assert not any(lost in names for lost in ("onion-pie", "barley-stew", "leek-risotto"))


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(
        r"^\| `([A-Z_]+)` \| `?(.*?)`? ?\|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE
    )
    documented = dict(rows)
    assert {name for name in vars(settings) if name.startswith("FOCUS_")} <= documented.keys()
    for name, default in documented.items():
        value = getattr(settings, name)
        assert default == ("" if value in ("", [], {}) else str(value)), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_settings_files_and_headings_that_exist(page):
    text = page.read_text()
    known = {*vars(settings), "FOCUS_LLM_KEY"}  # that one is an environment variable
    assert set(re.findall(r"\bFOCUS_[A-Z_]*[A-Z]\b", text)) <= known
    for path in re.findall(r"`((?:crawler|models|tests)/[a-z_/.]*)`", text):
        assert (ROOT / path).exists(), path
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_public_names_exist():
    section = (ROOT / "docs/reference.md").read_text().split("## Public names")[1].split("##")[0]
    rows = [
        re.findall(r"`([\w.]+)`", line) for line in section.splitlines() if line.startswith("| `")
    ]
    assert rows
    for module_name, *names in rows:
        module = import_module(module_name)
        for name in names:
            assert hasattr(module, name) or hasattr(getattr(module, names[0]), name), name
