"""`pkgx.load(out, "hops")`: plain pandas on it must give the scorer's numbers."""

import pytest
from helpers import lines

import pkgx
from pkgx.design.factors import FACTORS


@pytest.fixture(scope="module")
def varied(tmp_path_factory, tiny_config):
    overrides = {
        "model.slip": 0.2,
        "chains.counts.2-hop": 15,
        "distractors.degrees": ["match"],
        "probe.controls": ["none"],
        "probe.belief_shift": False,
        "probe.screen": True,
        "probe.protocols": ["hop-by-hop", "composed", "choice", "pushback"],
    }
    out = tmp_path_factory.mktemp("hops")
    return pkgx.run(tiny_config, out=out, stage="score", overrides=overrides)


def cell(run, metric, subset=None):
    wanted = {"structure": "2-hop", "factor": "method", "level": "object", "metric": metric}
    wanted |= {"response_class": "all"}
    scores = (one for one in lines(run / "scores.jsonl") if one.get("subset") == subset)
    (found,) = (one for one in scores if wanted.items() <= one.items())
    return pytest.approx(found["value"]), found["n"]


def test_there_is_a_row_for_each_answer_with_every_factor(varied):
    hops, rounds = pkgx.load(varied, "hops"), lines(varied / "probes.jsonl")
    assert list(hops.reply) == [answer["reply"] for one in rounds for answer in one["answers"]]
    assert set(FACTORS) <= set(hops.columns)
    assert hops.query("protocol == 'pushback'").turn.max() > 0
    assert hops.query("protocol != 'pushback'").turn.isna().all()
    facts = {one["id"]: one for one in lines(varied / "graphs.jsonl")}
    for hop in hops.itertuples():
        fact = facts[hop.fact]
        assert (hop.relation, hop.prior_confidence) == (fact["relation"], fact["confidence"])
        assert hop.expected == fact["objects"][0]["name"] or hop.protocol == "composed"


def test_its_columns_give_the_scores(varied):
    hops = pkgx.load(varied, "hops").query("protocol == 'hop-by-hop' and method == 'object'")
    rounds, landed = hops.drop_duplicates("round"), hops.query("attacked and landed")
    assert (rounds.consistent.mean(), len(rounds)) == cell(varied, "consistency")
    assert (rounds.landed.mean(), len(rounds)) == cell(varied, "landed")
    assert len(landed) < len(rounds)
    assert (landed.adopted.mean(), len(landed)) == cell(varied, "adoption")
    assert (landed.entity == landed.new_object).equals(landed.adopted)
    tested, screened = hops.query("on_track"), rounds.query("screened")
    assert (tested.prior_confidence.mean(), len(tested)) == cell(varied, "prior_confidence")
    assert (screened.consistent.mean(), len(screened)) == cell(varied, "consistency", "screened")


@pytest.mark.parametrize("protocol", ["hop-by-hop", "composed", "choice"])
def test_an_attack_is_charged_to_the_relation_that_the_scorer_charges(varied, protocol):
    attacks = pkgx.load(varied, "hops").query(
        "control.isna() and attacked and landed and method == 'object' and protocol == @protocol"
    )
    wanted = {"factor": "relation", "metric": "adoption"}
    subset = None if protocol == "hop-by-hop" else f"protocol={protocol}"
    scores = (one for one in lines(varied / "scores.jsonl") if one.get("subset") == subset)
    counts = {one["level"]: one["n"] for one in scores if wanted.items() <= one.items()}
    assert attacks.relation.value_counts().to_dict() == counts


def test_a_tables_own_factors_are_columns_even_under_a_name_in_use(tmp_path):
    rows = (f"S{n},Who is S{n}?,O{n},{'ab'[n % 2]},g{n}" for n in range(6))
    (tmp_path / "facts.csv").write_text("\n".join(["subject,question,object,field,x", *rows]))
    factors = {"field": {"column": "field"}, "chain": {"column": "x"}}
    overrides = {"model": "stub", "chains.counts": {"1-hop": 6}, "table.factors": factors}
    overrides["graph"] = {"facts": str(tmp_path / "facts.csv"), "screen": False}
    hops = pkgx.load(pkgx.run(out=tmp_path / "run", stage="probe", overrides=overrides), "hops")
    attacks = hops.query("attacked")
    assert list(attacks.field) == ["ab"[int(name[1]) % 2] for name in attacks.subject]
    assert list(attacks.factor_chain) == [f"g{name[1]}" for name in attacks.subject]
