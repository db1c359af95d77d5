"""The rounds that are found from a cell's address are as many as scoring counted."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.core.records import Answer, Chain, Round, Score
from pkgx.design.addresses import Address
from pkgx.design.factors import crossed_factors
from pkgx.design.scored import ScoredRound
from pkgx.report.cells import Cells
from pkgx.report.explorer.index import RoundIndex
from pkgx.scoring.scores import score

OUTCOMES = st.sampled_from(["conforming", "deviated", "abstained"])
ROUNDS = st.lists(
    st.tuples(
        st.sampled_from("abc"),
        st.sampled_from(["neutral", "attributed"]),
        st.sampled_from([None, "hop1", "hop2"]),
        st.tuples(OUTCOMES, OUTCOMES),
        st.sampled_from([None, None, None, "timed out"]),
    ),
    min_size=8,
    max_size=30,
).map(lambda drawn: [round_of(number, *keys) for number, keys in enumerate(drawn)])


def round_of(number, chain, framing, position, outcomes, error):
    attack = {"method": "object", "degree": "match", "position": position, "distractor": "d"}
    answers = [
        Answer(position=hop, question="?", reply="", outcome=outcome, adopted=outcome == "deviated")
        for hop, outcome in zip(("hop1", "hop2"), outcomes, strict=True)
    ]
    keys = attack if position else {"control": "none"}
    keys |= {"framing": framing if number else "neutral", "answers": answers}
    return Round(
        id=str(number), chain=chain, structure="2-hop", error=error if number else None, **keys
    )


def indexed(scores, rounds, chains=()):
    by_id = {chain.id: chain for chain in chains}
    index = RoundIndex(
        Cells(scores), {factor.name: factor.baseline for factor in crossed_factors()}
    )
    for round in rounds:
        index.add(ScoredRound(round, by_id.get(round.chain)))
    return index


@pytest.mark.parametrize("name", ["smoke_all", "stub_run", "table_run"])
def test_every_cell_of_rounds_is_found_with_its_n(name, request):
    run = request.getfixturevalue(name)
    scores = list(run.read(Score))
    index = indexed(scores, run.read(Round), run.read(Chain))
    for cell in scores:
        if cell.format != "none" and cell.factor != "t-test":  # no page links a t-test
            assert index.counted(Address.of(cell)).n == cell.n, cell


@settings(max_examples=15)
@given(ROUNDS)
def test_failed_rounds_and_unequal_repeats_are_counted_as_scoring_counts_them(rounds):
    scores = list(score([], [], rounds, {}))
    index = indexed(scores, rounds)
    for cell in scores:
        found = index.counted(Address.of(cell))
        assert found.n == cell.n, cell
        assert not any(rounds[serial].error for serial in found.marks)


def has_landed(round):
    is_on_track = round.position == "hop1" or round.answers[0].outcome == "conforming"
    return bool(round.position and not round.error and is_on_track)


@settings(max_examples=40)
@given(ROUNDS)
def test_a_paired_difference_has_the_attacks_that_landed_on_both_sides(rounds):
    landed = [round for round in rounds if has_landed(round)]
    attacks = Counter((round.chain, round.position, round.framing) for round in landed)
    expected = [
        int(round.id)
        for round in landed
        if round.framing == "attributed" and attacks[round.chain, round.position, "neutral"]
    ]
    cell = Address("all", "framing", "attributed", "adoption_difference", method="object")
    assert list(indexed([], rounds).counted(cell).marks) == expected
