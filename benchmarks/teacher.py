"""Score real crawls from a topic alone, with a simulated language model as teacher.

    python -m benchmarks.teacher wikipedia [--only birds,war] [--error-rate 0.1]

The teacher gives the data's own labels, and errs at random. It imagines the web's imagined.json.
Other options go to score.py.
"""

import argparse
import json
import random
import subprocess
import sys
from contextlib import closing
from urllib.parse import unquote

from benchmarks.data import DATA
from benchmarks.support.teacher import SimulatedTeacher


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("web")
    parser.add_argument("--error-rate", type=float, default=0.1)
    args, others = parser.parse_known_args()
    tasks = json.loads((DATA / "webs" / args.web / "tasks.json").read_text())
    wanted = {task["description"]: set(map(unquote, task["relevant"])) for task in tasks}

    stand_ins = DATA / "webs" / args.web / "imagined.json"
    imagined = json.loads(stand_ins.read_text()) if stand_ins.exists() else {}

    def topic_of(instruction: str) -> str:
        return max((topic for topic in wanted if f"Wanted: {topic}" in instruction), key=len)

    def imagine(instruction: str) -> dict:
        name = next(task["name"] for task in tasks if task["description"] == topic_of(instruction))
        return imagined.get(name, {})

    def reply(page: dict[str, str]) -> str:
        topic = topic_of(json.loads(teacher.hits[-1].body)["messages"][0]["content"])
        errs = random.Random(topic + page["url"]).random() < args.error_rate
        return "Yes" if (unquote(page["url"]) in wanted[topic]) != errs else "No"

    with closing(SimulatedTeacher(reply, imagine)) as teacher:
        score = [sys.executable, DATA / "tools/score.py", "harvest", args.web, "--given", "topic"]
        subprocess.run([*score, "-s", f"FOCUS_LLM_URL={teacher.base_url}", *others], check=True)
        print(f"{len(teacher.asked):,} calls in all")


if __name__ == "__main__":
    main()
