"""`make demo`: a real crawl, with every stage on, over a made-up web served on loopback."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from examples.sample_web import pages, serving

_BUDGET = 50


def focused(*words: str) -> None:
    print(f"\n$ focused {shlex.join(words)}", flush=True)
    program = Path(sys.executable).with_name("focused")
    if code := subprocess.call([program, *words], env=os.environ | {"no_proxy": "127.0.0.1"}):
        sys.exit(code)


def main(output: Path) -> None:
    job, feed = output / "job", output / "recipes.jsonl"
    shutil.rmtree(job, ignore_errors=True)
    web = pages()
    recipes = sum(path.endswith("-recipe") for path in web)
    print(f"The sample web is made up. It has {len(web)} pages, and {recipes} of them are recipes.")
    with serving() as address:
        focused(
            *("crawl", address, "--topic", "cooking recipes", "--budget", str(_BUDGET)),
            *("--objects", "examples/ingredients.txt"),
            *("-s", "FOCUS_LANGUAGES=en"),  # which spares the download of the multilingual model
            *("-s", "DOWNLOAD_DELAY=0.1", "--job", str(job), "-O", str(feed)),
        )
    items = [json.loads(line) for line in feed.read_text("utf-8").splitlines()]
    print(f"\n{len(items)} pages found with {_BUDGET} requests. The first of them:")
    for item in items[:5]:
        lines = [line["text"] for line in item["objects"]]
        print(f"  {item['score']:.2f}  {item['title']}: {', '.join(lines[:3])}, ...")
    focused("report", str(job))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "demo-output"))
