import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from benchmarks.support.commands import ROOT, environment, read_json_lines
from benchmarks.support.pages import site


def run(*words, cwd=None):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_crawls_outside_the_checkout(source, serve, tmp_path):
    checkout = tmp_path / "checkout"
    for package in ("crawler", "models"):
        shutil.copytree(
            ROOT / package, checkout / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "requirements.txt", "README.md", "setup.py"):
        shutil.copy(ROOT / name, checkout)
    pip = [sys.executable, "-m", "pip"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, checkout)
        requirement = next(tmp_path.glob("*.whl"))
    else:
        git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
            run(*git, *step)
        requirement = f"git+{checkout.as_uri()}"

    # A new environment that borrows our dependencies. Their editable link to us is not followed.
    home = tmp_path / "venv"
    venv.create(home)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(
        home / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "-I",
        requirement,
        cwd=home,
    )
    shutil.rmtree(checkout)

    web = serve(site(5, topics=["birds"]))
    words = [
        "-a",
        f"seeds={web.url}",
        "-a",
        "topic=birds",
        "-s",
        "DOWNLOAD_DELAY=0",
        "-s",
        "JOBDIR=job",
    ]
    run(home / "bin/focused", "crawl", *words, "-O", "birds.jsonl", cwd=tmp_path)
    assert len(read_json_lines((tmp_path / "birds.jsonl").read_text())) == 5
    if source == "wheel":
        run(home / "bin/focused", "report", "job", cwd=tmp_path)
        assert (tmp_path / "job/report.html").is_file()
    assert (packages / "crawler/scheduler.py").is_file()
