import json

import pytest

from benchmarks.features import MEASURES, RECORDED


@pytest.mark.parametrize("group", MEASURES)
def test_the_shipped_weights_were_fitted_to_today_s_features(group):
    recorded = json.loads(RECORDED.read_text())
    for name, means in MEASURES[group]().items():
        # The sentence model rounds differently on other processors.
        tolerance = 0.002 if group == "pages" else 0.03
        advice = f"The features of {name} have changed: run `make weights-{group}`."
        assert means == pytest.approx(recorded[name], rel=tolerance, abs=tolerance), advice
