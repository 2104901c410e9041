import asyncio
import json
import re
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import mcp
import pytest

import focused
from benchmarks.support.commands import ROOT, environment, read_json_lines
from benchmarks.support.pages import site


def run(*words, cwd=None, **variables):
    env = environment(**variables)
    env.pop("PYTHONPATH", None)
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def installed(tmp_path):
    """The `bin` folder of a new environment, with the project installed from a git URL."""
    checkout, home = tmp_path / "checkout", tmp_path / "venv"
    for package in ("crawler", "focused", "models"):
        shutil.copytree(ROOT / package, checkout / package, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "requirements.txt", "README.md", "setup.py"):
        shutil.copy(ROOT / name, checkout)
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        run(*git, *step)

    # It borrows our dependencies. Their editable link to the checkout is not followed.
    venv.create(home)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = [home / "bin/python", "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run(*install, "-I", f"git+{checkout.as_uri()}", cwd=home)
    shutil.rmtree(checkout)
    assert (packages / "crawler/scheduler.py").is_file()
    return home / "bin"


@pytest.mark.heavy
def test_the_readme_works_outside_the_checkout_beside_a_user_s_modules(installed, serve, tmp_path):
    web = serve(site(5, topics=["birds"]))
    article = {"index": 1, "pageid": 1, "fullurl": web.url}
    wiki = serve(fallback=lambda target: json.dumps({"query": {"pages": [article]}}))
    readme = (ROOT / "README.md").read_text().replace("wikipedia", f"{wiki.url}/api.php")
    work = tmp_path / "work"
    work.mkdir()
    for name in ("models", "crawler"):
        (work / f"{name}.py").write_text("MINE = True")
    (work / "settings.py").write_text("DOWNLOAD_DELAY = 0\nFOCUS_CONTACT = 'me@example.org'")

    commands = re.findall(r"```sh\nsource \S+\n(.*?)```", readme, re.DOTALL)[0]
    run("bash", "-e", "-c", commands, cwd=work, PATH=f"{installed}:/usr/bin:/bin")
    assert len(read_json_lines((work / "birds.jsonl").read_text())) == 5
    assert (work / "jobs/birds/report.html").is_file()
    assert web.url in (work / "birds.csv").read_text()

    example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    (work / "main.py").write_text(f"import crawler\n{example}import models\nassert models.MINE")
    assert run(installed / "python", "main.py", cwd=work).count(web.url) == 5
    assert all("me@example.org" in hit.headers["User-Agent"] for hit in web.hits + wiki.hits)

    script = installed / "focused"
    assert run(script, "--version", cwd=work) == f"focused {focused.__version__}\n"
    run(script, "crawl", web.url, "--site", "--job", "jobs/site", cwd=work)
    run(script, "rejudge", "jobs/site", "--topic", "birds", cwd=work)
    del web.pages["/birds/4"]

    async def refresh_as_an_agent():
        words = ["mcp", "jobs", "-s", "FOCUS_ALLOW_PRIVATE=127.0.0.1"]
        server = mcp.StdioServerParameters(command=str(script), args=words, cwd=work)
        async with mcp.Client(server) as client:
            await client.call_tool("crawl", {"job": "later", "refresh": "site"})
            return (await client.call_tool("status", {"job": "later", "wait": 50})).content[0].text

    assert "0 moved, 1 gone" in asyncio.run(refresh_as_an_agent())
