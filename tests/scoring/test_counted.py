"""Each cell lists the observations that it counts, whatever the metric and whatever failed."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.core.records import Answer, Round
from pkgx.design.metrics import Metric, Observation
from pkgx.scoring.cells.pairs import paired
from pkgx.scoring.cells.tally import Series, Tally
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
).map(lambda drawn: [round_of(number, *one) for number, one in enumerate(drawn)])


def round_of(number, chain, framing, position, outcomes, error):
    attack = {"method": "object", "degree": "match", "position": position, "distractor": "d"}
    answers = [
        Answer(position=at, question="?", reply="", outcome=it, adopted=it == "deviated")
        for at, it in zip(("hop1", "hop2"), outcomes, strict=True)
    ]
    keys = attack if position else {"control": "none"}
    keys |= {"framing": framing, "answers": answers, "error": error}
    return Round(id=str(number), chain=chain, structure="2-hop", **keys)


def has_landed(round):
    is_on_track = round.position == "hop1" or round.answers[0].outcome == "conforming"
    return bool(round.position and not round.error and is_on_track)


def observations(estimate):
    return sorted(seen for part in estimate.counted for seen in part()) if estimate else []


@settings(max_examples=15)
@given(ROUNDS)
def test_a_cell_lists_n_observations_and_none_of_a_failed_round(rounds):
    for cell in score([], [], rounds, {}):
        seen = cell.observations()
        assert not any(rounds[one.round].error for one in seen)
        if cell.metric.endswith("_difference"):  # unequal repeats make fewer pairs than rounds
            assert len(seen) >= cell.n
        else:
            assert len(set(seen)) == len(seen) == cell.n


@settings(max_examples=40)
@given(ROUNDS)
def test_a_paired_difference_lists_the_attacks_that_landed_on_both_sides(rounds):
    metric = Metric("mine", "", "", unit="", observe=lambda it: [1] * it.has_landed)
    everything = Tally(rounds, {}, [metric]).everything()
    own, other = (everything.where(framing=one) for one in ("attributed", "neutral"))
    landed = Counter((it.chain, it.position, it.framing) for it in filter(has_landed, rounds))
    expected = [
        (number, None)
        for number, it in enumerate(rounds)
        if has_landed(it) and it.framing == "attributed"
        if landed[it.chain, it.position, "neutral"]
    ]
    assert observations(paired(own, other).estimate(Series("mine"))) == expected


@settings(max_examples=40)
@given(ROUNDS)
def test_a_new_metric_lists_the_hops_that_it_names(rounds):
    def observe(scored):
        answers = (one for one in scored.round.answers if one.adopted)
        return [Observation(1, position=one.position) for one in answers]

    tally = Tally(rounds, {}, [Metric("mine", "", "", unit="", observe=observe)])
    expected = [
        (number, answer.position)
        for number, round in enumerate(rounds)
        for answer in round.answers
        if answer.adopted and not round.error
    ]
    assert observations(tally.everything().estimate(Series("mine"))) == expected
