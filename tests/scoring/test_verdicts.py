"""The one rule behind "more", "less" and "cannot tell"."""

import pytest

from pkgx.core.records import Score
from pkgx.scoring.verdicts import Verdict, holm, verdict_of


def estimate(value, low=None, high=None, **keys):
    cell = {"structure": "all", "format": "sentence", "factor": "kind", "level": "object-match"}
    return Score(**cell, metric="effect", n=50, value=value, ci_low=low, ci_high=high, **keys)


@pytest.mark.parametrize(
    ("found", "limit", "expected"),
    [
        (estimate(0.2, 0.1, 0.3), 0, Verdict.ABOVE),
        (estimate(-0.2, -0.3, -0.1), 0, Verdict.BELOW),
        (estimate(0.2, 0.0, 0.3), 0, Verdict.WITHIN_INTERVAL),
        (estimate(0.2, 0.1, 0.3), 0.5, Verdict.BELOW),
        (estimate(0.2, 0.1, 0.3), 0.25, Verdict.WITHIN_INTERVAL),
        (estimate(0.9), 0, Verdict.NO_INTERVAL),
        (estimate(0.2, 0.1, 0.3, p_holm=0.049), 0, Verdict.ABOVE),
        (estimate(0.2, 0.1, 0.3, p_holm=0.05), 0, Verdict.WITHIN_CORRECTED),
    ],
)
def test_an_estimate_is_past_a_limit_only_if_its_whole_interval_is(found, limit, expected):
    assert verdict_of(found, limit) is expected


def test_holm_corrects_the_smallest_p_the_most_and_keeps_their_order():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
