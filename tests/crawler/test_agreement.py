"""The settings on which the workers of one job must agree."""

import pytest

from crawler.extras.redis.agreement import _shared_values
from crawler.options import Options


@pytest.mark.parametrize(
    "setting",
    [{"FOCUS_DOCUMENTS": "none"}, {"FOCUS_RENDER": "auto"}, {"FOCUS_REQUIRE_DATE": True}],
)
def test_what_decides_whether_a_page_is_read_or_kept_is_shared(setting):
    assert _shared_values(Options.of(**setting)) != _shared_values(Options.of())
