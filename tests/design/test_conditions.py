"""Passages and options are put in balanced orders."""

from collections import Counter
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from pkgx.design.conditions import balanced


@given(st.integers(1, 7), st.integers(0, 5), st.integers())
def test_each_item_takes_each_place_once_in_every_block_of_chains(size, block, seed):
    orders = [balanced(range(size), block * size + member, seed) for member in range(size)]
    assert all(sorted(place) == list(range(size)) for place in zip(*orders, strict=True))


@given(st.integers())
def test_six_chains_get_the_six_orders_of_three_items(seed):
    orders = [tuple(balanced("abc", serial, seed)) for serial in range(6)]
    assert sorted(orders) == sorted(permutations("abc"))


def test_the_order_is_not_tied_to_the_graph_whose_turn_it_is():
    firsts = Counter(balanced("abc", serial, 0)[0] for serial in range(0, 900, 3))
    assert min(firsts.values()) > 75
