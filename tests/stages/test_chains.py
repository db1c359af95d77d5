from collections import Counter
from itertools import permutations

import networkx as nx
import pytest
from helpers import chains_of, fact
from hypothesis import given
from hypothesis import strategies as st

from pkgx.config.settings import ChainSettings
from pkgx.core.structures import structure
from pkgx.core.walks import Paths
from pkgx.stages.chains import extract_chains

NODES = st.sampled_from("ABCDEF")
EDGES = st.sets(st.tuples(NODES, st.sampled_from("rs"), NODES), min_size=1, max_size=14).map(sorted)
PIVOT = [
    fact("Louvre", "city", "Paris"),
    fact("Paris", "country", "France"),
    fact("Ravel", "birth", "1875"),
    fact("France", "leader", "MacMahon", companion="1875"),
    fact("MacMahon", "birthplace", "Sully"),
]


def answers(chain):
    return [hop.object.name for hop in chain.hops]


@given(EDGES, st.integers(1, 4))
def test_the_chains_are_exactly_the_simple_paths_that_networkx_finds(edges, length):
    graph = nx.MultiDiGraph([(source, target, relation) for source, relation, target in edges])
    expected = [
        tuple(path)
        for source, target in permutations(graph, 2)
        for path in nx.all_simple_edge_paths(graph, source, target, cutoff=length)
        if len(path) == length
    ]
    facts = [fact(*edge) for edge in edges]
    found = [
        tuple((hop.subject.name, hop.object.name, hop.relation) for hop in chain.hops)
        for chain in chains_of(facts, f"{length}-hop")
    ]
    assert sorted(found) == sorted(expected)
    assert Paths(facts, True).count(length) == len(expected)


@given(EDGES, st.integers(0, 5))
def test_a_larger_sample_extends_a_smaller_one(edges, seed):
    facts = [fact(*edge) for edge in edges]
    assert chains_of(facts, "2-hop", 8, seed)[:3] == chains_of(facts, "2-hop", 3, seed)


def test_every_path_is_as_likely_as_any_other():
    facts = [fact("A", "r", "B"), fact("B", "r", "C"), fact("X", "r", "Y")]
    facts += [fact("Y", f"r{n}", f"Z{n}") for n in range(3)]
    drawn = Counter(answers(chains_of(facts, "2-hop", 1, seed)[0])[-1] for seed in range(800))
    assert len(drawn) == 4
    assert all(160 < count < 240 for count in drawn.values())


def test_multi_child_facts_are_left_out():
    assert chains_of([fact("A", "r", "B", "C"), fact("B", "r", "D")], "2-hop") == []


def test_the_one_entity_that_differing_lists_share_makes_no_hop():
    shared = fact("France", "colors", "Red").model_copy(update={"from_lists": True})
    assert chains_of([shared], "1-hop") == []


def test_a_multi_dependent_chain_asks_parents_then_pivot_then_child():
    (chain,) = chains_of(PIVOT, "1-2-1")
    assert answers(chain) == ["1875", "Paris", "France", "MacMahon", "Sully"]
    assert chain.positions == (
        "parent1-hop1",
        "parent2-hop1",
        "parent2-hop2",
        "pivot",
        "child-hop1",
    )
    assert chain.hops[3].needs == {"companion": 0, "subject": 2}
    assert len(chains_of(PIVOT, "1-1-0")) == 1


def test_a_pivot_is_an_ordinary_hop_from_either_parent_unless_that_is_off():
    through = [chain for chain in chains_of(PIVOT, "2-hop") if answers(chain)[-1] == "MacMahon"]
    assert {slot for chain in through for slot in chain.hops[1].needs} == {"subject", "companion"}
    assert len(chains_of(PIVOT, "2-hop", pivots_as_hops=False)) == 1


def test_the_ablation_is_the_end_of_the_same_sample():
    whole, cut = chains_of(PIVOT, "3-hop"), chains_of(PIVOT, "3-to-2")
    assert [answers(chain)[1:] for chain in whole] == [answers(chain) for chain in cut] != []
    assert [chain.cut_from for chain in cut] == [chain.id for chain in whole]


def test_graphs_take_turns_and_share_no_chain():
    facts = [fact(f"{g}{n}", "r", "hub", graph=g) for g in "xy" for n in range(9)]
    drawn = chains_of(facts, "1-hop", 6, sampling="uniform")
    assert Counter(chain.graph for chain in drawn) == {"x": 3, "y": 3}
    assert len(chains_of([fact("A", "r", "B", graph=g) for g in "xy"], "1-hop")) == 1


def test_a_shortfall_is_reported_with_both_numbers():
    notes = []
    list(extract_chains(PIVOT, ChainSettings(counts={"1-1-0": 7}), 0, notes))
    assert notes == ["1-1-0: 7 chains were asked for, but 1 exist."]


def test_a_dense_graph_gives_long_chains_and_gives_up_on_impossible_ones(monkeypatch):
    monkeypatch.setattr("pkgx.core.walks._MAX_MISSES", 2000)
    monkeypatch.setattr("pkgx.stages.chains._CANDIDATES", 50)
    facts = [fact(str(a), f"r{b}", str(b)) for a, b in permutations(range(30), 2)]
    assert len(chains_of(facts, "12-hop", 20)) == 20
    notes = []
    assert list(extract_chains(facts, ChainSettings(counts={"30-hop": 1}), 0, notes)) == []
    assert "gave up" in notes[0]


@pytest.mark.parametrize("name", ["0-hop", "2hop", "1-0-1", "2-to-2", "99-hop"])
def test_a_bad_structure_is_refused(name):
    with pytest.raises(ValueError, match=name):
        structure(name)
