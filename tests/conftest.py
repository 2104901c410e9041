import os

import pytest

from benchmarks.data import DATA

# Tests run side by side, so thread pools would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of evaluation data."""
    if not (DATA / "webs").is_dir():
        pytest.skip("the evaluation data is absent (see docs/benchmarks.md)")
    return DATA
