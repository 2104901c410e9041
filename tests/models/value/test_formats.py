"""Stored data of every format stays readable.

format1.npz was written by the last release of format 1, and must never be regenerated. For each
policy it holds a checkpoint after 30 fetches of `tangled_web`, the next six transitions, some
waiting links, and the values that the release then gave them.
"""

from pathlib import Path

import numpy as np
import pytest

from models.errors import FocusError
from models.migrations.policy import FORMAT_VERSION, TAG
from models.migrations.td import Layout
from models.storage import unpack
from models.value.options import METHODS
from models.value.td.record import FIELDS
from models.value.td.replay import ROW
from models.value.td.statistics import STATISTICS
from tests.models.value.test_policy import tangled_web
from tests.models.value.toy import Crawl, policy_for

RELEASED = unpack(Path(__file__).with_name("format1.npz").read_bytes())


def resumed(method):
    old, policy = RELEASED[method], policy_for(method, replay_size=20)
    policy.load_weights(old["weights"])
    policy.load_memory(old["memory"])
    for transition in old["transitions"]:
        policy.observe(transition.tobytes())
    return policy, policy.decode([record.tobytes() for record in old["records"]])


@pytest.mark.parametrize("method", METHODS)
def test_format_1_keeps_what_it_had_learned_and_crawls_on(method):
    (policy, link_features), old = resumed(method), RELEASED[method]
    if method != "td":  # which takes today's dense layers
        assert policy.values(link_features) == pytest.approx(old["values"], rel=1e-3)
    assert [weight for _, weight in policy.preferences(3)] == pytest.approx(
        [weight for _, weight in old["preferences"]]
    )
    assert len(Crawl(tangled_web(), policy).run(20).fetched) == 20


def test_format_1_of_td_keeps_each_feature_under_its_name():
    policy, link_features = resumed("td")
    statistics = policy.statistics.features(link_features).statistics
    old, today = (
        dict(zip(STATISTICS, statistics.T, strict=True)),
        policy.blank(RELEASED["td"]["urls"]),
    )
    assert np.array_equal(link_features["keys"][:, :11], today["keys"][:, :11])
    assert np.array_equal(link_features["url"][:, :8], today["url"][:, :8])
    assert (old["place: listed"] == 1).all()
    assert (old["total: in-links"] > 0).all()
    assert not old["place: next page"].any()
    assert (old["reward: folder"] < 0).all()  # only links into misc/ are left
    assert policy.statistics.fetches == 36


@pytest.mark.parametrize("method", METHODS)
def test_records_of_mixed_formats_decode_together(method):
    policy, link_features = resumed(method)
    old, new = RELEASED[method]["records"][0].tobytes(), policy.encode(link_features)[1]
    decoded = policy.decode([old, b"", new])
    assert decoded[::2].tobytes() == link_features[:2].tobytes()
    assert not any(decoded[1].tobytes())


def test_weights_are_matched_by_name_and_new_ones_start_at_zero():
    policy = policy_for("td")
    weights = policy.weights()
    first, *others = weights["layers"]
    names = ["no longer used", *STATISTICS[:0:-1]]
    policy.load_weights(
        weights | {"statistics": names, "layers": [np.vstack([first[:1], first[:0:-1]]), *others]}
    )
    assert not policy.network.layers[0][0].any()
    assert np.array_equal(policy.network.layers[0][1:], first[1:])


def test_data_of_a_later_release_is_refused():
    policy, later = policy_for("td"), TAG[:-1] + bytes([FORMAT_VERSION + 1])
    for load in (
        lambda: policy.decode([later]),
        lambda: policy.observe(later),
        lambda: policy.load_weights({"format": FORMAT_VERSION + 1}),
        lambda: policy.load_memory({"format": FORMAT_VERSION + 1}),
    ):
        with pytest.raises(FocusError, match="upgrade the crawler"):
            load()


def test_a_change_of_layout_comes_with_a_new_format():
    """If this fails, raise FORMAT_VERSION and add the new layout to td_formats.json."""
    layout = Layout(FORMAT_VERSION)
    assert (layout.fields, layout.statistics) == (FIELDS, STATISTICS)
    assert layout.numbers == ROW["step"].names[1:-2]
    assert layout.row.itemsize == ROW.itemsize
