"""The distance above a curve, against geometry that is done another way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pkgx.scoring.stats.distance import Point, distances
from pkgx.scoring.stats.estimates import Estimate

PLACES = st.tuples(*[st.integers(0, 20).map(lambda step: step / 20)] * 2)


def at(x, y):
    return Point(*(Estimate(value, np.zeros(1), np.ones(1), 1, 1) for value in (x, y)))


def distance(place, curve):
    (found,) = distances(at(*place), [at(*own) for own in curve])
    return found


@given(PLACES, st.lists(PLACES, min_size=2, max_size=6))
def test_it_is_the_least_loss_on_both_axes_after_which_some_point_of_the_line_is_as_good(
    place, curve
):
    along = np.linspace(0, len(curve) - 1, 1000 * (len(curve) - 1) + 1)
    line = np.stack(
        [np.interp(along, range(len(curve)), axis) for axis in zip(*curve, strict=True)]
    )
    expected = (np.array(place)[:, None] - line).max(axis=0).min()
    straight, least, most = (estimate.value for estimate in distance(place, curve))
    assert straight == pytest.approx(expected, abs=2e-3)
    assert least - 1e-9 <= straight <= most + 1e-9


def test_a_point_where_the_curve_has_turned_back_lies_below_it():
    curve = [(0.3, 0.9), (0.85, 0.65), (0.78, 0.2)]
    assert distance(curve[-1], curve).straight.value == pytest.approx(-0.07)


def test_nothing_is_assumed_past_the_curves_ends():
    found = distance((0.95, 0.3), [(0.2, 0.9), (0.6, 0.6)])
    assert found.least.value < 0 < found.straight.value
