"""Quality floors on the stored webs, a little under the measured figures."""

from dataclasses import replace

import pytest

from benchmarks.replay import crawl, harvest
from benchmarks.webs import tasks_of
from models.value import PolicyOptions


@pytest.mark.heavy
@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("web", "name", "budget", "floor"),
    [
        ("blogs", "security", 300, 0.35),
        ("wikipedia", "dinosaurs", 120, 0.55),
        ("universities", "courses", 150, 0.3),
    ],
)
def test_td_keeps_its_harvest_on_a_stored_web(web, name, budget, floor):
    task = replace(next(task for task in tasks_of(web) if task.name == name), budget=budget)
    assert harvest(task, crawl(task, PolicyOptions()))[-1] >= floor
