"""Firm facts, spread sampling, and the cells that go by a round's facts."""

import asyncio
from collections import Counter

import pytest
from helpers import Scripted, chains_of, experiment, fact, lines, ok, options
from hypothesis import given
from hypothesis import strategies as st

from pkgx.config.settings import ChainSettings
from pkgx.core.errors import InputError
from pkgx.core.records import count_held
from pkgx.models.protocol import Reply
from pkgx.stages.chains import extract_chains
from pkgx.stages.graph.stage import elicitor_for

# Twenty-five paths go through one hub, and five more share no fact.
HUB = [fact(f"In{n}", "r", "Hub") for n in range(5)]
HUB += [fact("Hub", f"s{n}", f"Out{n}") for n in range(5)]
APART = [fact(f"{a}{n}", "r", f"{b}{n}") for n in range(5) for a, b in ("AB", "BC")]
NODES = st.sampled_from("ABCDEF")
EDGES = st.sets(st.tuples(NODES, st.sampled_from("rs"), NODES), min_size=1, max_size=14).map(sorted)


def uses(chains):
    return Counter(hop.question for chain in chains for hop in chain.hops)


def test_a_guess_enters_no_chain():
    facts = [fact("A", "r", "B", confidence=0.5), fact("B", "r", "C", confidence=0.9)]
    facts.append(fact("B", "s", "D", confidence=0.49))
    (chain,) = chains_of(facts, "2-hop")
    assert chain.hops[1].object.name == "C"
    assert len(chains_of(facts, "2-hop", min_confidence=0)) == 2


def test_a_least_confidence_is_refused_where_no_fact_that_was_asked_has_one():
    asked = [given.model_copy(update={"samples": ("B",)}) for given in APART]
    with pytest.raises(InputError, match="no fact has a confidence"):
        chains_of(asked, "2-hop")


def test_a_fact_that_was_never_asked_is_no_guess():
    facts = [fact("A", "r", "B"), fact("B", "r", "C", confidence=0.9)]
    assert len(chains_of(facts, "2-hop")) == 1


def test_agreement_stands_in_where_a_server_gives_no_confidence():
    further = iter(["Paris"] * 7 + ["Lyon", "Not sure", "Nice"])
    model = Scripted(lambda request: Reply(next(further) if request.temperature == 1 else "Paris"))
    server = "model={name: openai/any, base_url: 'http://127.0.0.1:9/v1'}"  # never opened
    elicitor = elicitor_for(experiment(server, "chains.min_confidence=0.5"), model)
    held = asyncio.run(elicitor.with_agreement(fact("France", "capital", "Paris")))
    assert (held.confidence, held.agreement) == (None, 0.7)
    assert len({request.seed for request in model.requests}) == 10
    for least, count in ((0.7, 1), (0.8, 0)):
        notes, settings = [], ChainSettings(counts={"1-hop": 1}, min_confidence=least)
        assert len(list(extract_chains([held], settings, 0, notes))) == count
        assert "share of further samples" in notes[1]


@pytest.mark.parametrize("seed", range(3))
def test_spread_sampling_reuses_no_fact_while_it_need_not(seed):
    assert set(uses(chains_of(HUB + APART, "2-hop", 10, seed, sampling="spread")).values()) == {1}
    assert max(uses(chains_of(HUB + APART, "2-hop", 10, seed, sampling="uniform")).values()) > 1


def test_spread_sampling_counts_uses_across_structures_and_graphs():
    twice = [*APART, *(one.model_copy(update={"graph": "h"}) for one in APART)]
    settings = ChainSettings(counts={"1-hop": 2, "2-hop": 3}, sampling="spread")
    assert list(uses(extract_chains(twice, settings, 0, [])).values()) == [1] * 8
    assert count_held(twice) == len(APART)


@given(EDGES, st.integers(1, 3), st.integers(0, 9))
def test_spread_sampling_takes_a_least_used_chain_at_every_step(edges, length, seed):
    facts, name = [fact(*edge) for edge in edges], f"{length}-hop"
    taken = chains_of(facts, name, seed=seed, sampling="spread")
    assert {one.id for one in taken} == {
        one.id for one in chains_of(facts, name, sampling="uniform")
    }
    for step in range(len(taken)):
        used = uses(taken[:step])
        loads = [sum(used[hop.question] for hop in one.hops) for one in taken[step:]]
        assert loads[0] == min(loads)
    half = len(taken) // 2
    assert chains_of(facts, name, half, seed, sampling="spread") == taken[:half]


@pytest.fixture(scope="module")
def varied(tmp_path_factory, tiny_config):
    out = tmp_path_factory.mktemp("varied")
    settings = options(
        "chains.counts={2-hop: 30}",
        "model={name: stub, slip: 0.4}",
        "chains.min_confidence=0",
        "distractors.methods=[object]",
        "probe.belief_shift=false",
    )
    ok("score", "--config", tiny_config, "--out", out, *settings)
    chains = {one["id"]: one for one in lines(out / "chains.jsonl")}
    return chains, lines(out / "probes.jsonl"), lines(out / "scores.jsonl")


def consistency(rounds):
    ends = [one["answers"][-1] for one in rounds]
    right = sum(end["outcome"] == "conforming" and end["position"] == "hop2" for end in ends)
    return pytest.approx(right / len(ends)), len(ends)


def found(scores, **keys):
    keys = {"structure": "all", "metric": "consistency", "subset": None} | keys
    cells = (one for one in scores if all(one.get(key) == keys[key] for key in keys))
    return {one["level"]: (one["value"], one["n"]) for one in cells}


def test_the_firm_cells_are_those_of_the_firm_chains_alone(varied):
    chains, rounds, scores = varied
    firm = {id for id, one in chains.items() if min(h["confidence"] for h in one["hops"]) >= 0.5}
    assert 0 < len(firm) < len(chains)
    shown = [one for one in rounds if one["chain"] in firm and not one["control"]]
    assert found(scores, factor="format", subset="firm") == {"sentence": consistency(shown)}


def test_a_round_counts_under_the_relation_that_it_attacks(varied):
    chains, rounds, scores = varied
    by_relation = {}
    for one in (one for one in rounds if not one["control"]):
        hop = chains[one["chain"]]["hops"][int(one["position"][-1]) - 1]
        by_relation.setdefault(hop["relation"], []).append(one)
    assert len(by_relation) > 3
    assert found(scores, factor="relation") == {k: consistency(v) for k, v in by_relation.items()}
