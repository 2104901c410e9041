import numpy as np
import pytest

from benchmarks.support.pages import page
from models.errors import FocusError
from models.model import Model
from models.page import segment
from models.page.readers import read_page
from models.storage import pack, unpack
from models.topic import FilterOptions
from models.verdict import Judge

LINES = [
    f"{n} {unit} {food}"
    for n, unit in enumerate(["cups", "tsp", "tbsp"], 1)
    for food in ["flour", "salt", "rice", "milk"]
]
RECIPE = "<ul>" + "".join(f"<li>{line}</li>" for line in LINES[::2]) + "</ul>"
PAGES = [segment(page(topic, 0, body=body)) for topic in ("birds", "cars") for body in (RECIPE, "")]


@pytest.mark.parametrize(
    ("given", "verdicts"),
    [
        ({"topic": "birds"}, [True, True, False, False]),
        ({"objects": LINES}, [True, False, True, False]),
        ({"objects": LINES, "topic": "birds"}, [True, False, False, False]),
        ({"objects": LINES, "topic": "birds", "filter_options": None}, [True, False, True, False]),
    ],
)
def test_who_decides_depends_on_what_was_given_and_survives_saving(given, verdicts, tmp_path):
    model = Model.train(**{"filter_options": FilterOptions()} | given)
    model.save(tmp_path)
    judge = Judge(Model.load(tmp_path))
    assert [judge(each).relevant for each in PAGES] == verdicts
    assert [judge(each).score for each in PAGES] == [Judge(model)(each).score for each in PAGES]


@pytest.mark.parametrize("use_filter", [True, False])
@pytest.mark.parametrize("given", [{}, {"topic": "birds"}, {"objects": LINES}])
def test_an_error_page_is_no_result_whoever_decides(given, use_filter):
    options = FilterOptions() if given else None
    judge = Judge(Model.train(filter_options=options, **given), use_filter=use_filter)
    assert judge(PAGES[0]).relevant
    missing = segment(f"<title>Page not found | Birds</title><p>Birds nest. Try this:{RECIPE}")
    for error in (missing, read_page(b"404 page not found", "", "text/plain")):
        verdict = judge(error)
        assert (verdict.relevant, verdict.reason) == (False, "an error or login page")


def test_only_the_named_languages_are_relevant():
    model = Model.train(topic="birds", filter_options=FilterOptions())
    assert Judge(model, languages=frozenset({"en"}))(PAGES[1]).relevant
    assert not Judge(model, languages=frozenset({"de"}))(PAGES[1]).relevant


def test_a_newer_or_damaged_model_is_refused():
    data = Model.train(topic="birds").to_bytes()
    with pytest.raises(FocusError, match="upgrade"):
        Model.from_bytes(pack(unpack(data) | {"format": 99}))
    for damaged in (data[:-30], data[:60] + b"xx" + data[62:], pack({"format": 1})):
        with pytest.raises(FocusError, match="damaged"):
            Model.from_bytes(damaged)


def test_python_objects_are_never_stored():
    with pytest.raises(ValueError, match="allow_pickle"):
        pack({"array": np.array([object()])})
