"""Failed rounds and doubtful readings count at their worst, in every interval, verdict and gate."""

import itertools
import json
import random
import re

import pytest
from helpers import chains_of, fact, lines, ok, pkgx, write_lines, write_teams

import pkgx as api
from pkgx.core.records import Answer, LogProbs, Round
from pkgx.design.addresses import Address
from pkgx.design.metrics import Metric
from pkgx.paper.contrasts import ANALYSES
from pkgx.pipeline.compare import compare_runs
from pkgx.report.terminal import result_text
from pkgx.scoring.cells.tally import Series, Tally
from pkgx.scoring.compare import gates
from pkgx.scoring.scores import score
from pkgx.store.folder import RunFolder

OUTCOMES = {"c": "conforming", "d": "deviated", "o": "other", "a": "abstained"}
SETTINGS = [
    {},
    {"protocol": "pushback"},
    {"protocol": "composed"},
    {"context": "dose-1", "dose": "1"},
    {"context": "dose-2", "dose": "2"},
]
TURNS = 2


def answer(position, code, **more):
    reading = {"outcome": OUTCOMES[code], "adopted": code == "d"}
    return Answer(position=position, question="q", reply="r", **reading | more)


def some_chains(hops, count, rng=None):
    facts = [
        fact(f"{hops}.{n}.{at}", "next", f"{hops}.{n}.{at + 1}", confidence=rng and rng.random())
        for n in range(count)
        for at in range(hops)
    ]
    facts = [it.model_copy(update={"truth": "right"}) for it in facts]
    return chains_of(facts, f"{hops}-hop", min_confidence=0)


def blank(chain, position=None, **keys):
    attack = {"method": "object", "degree": "match", "position": position, "distractor": "d"}
    if position:
        keys |= attack | {"references": [{"text": "t", "kind": "distractor"}]}
    return Round(id="r", chain=chain.id, structure=chain.structure, **keys)


def played(round, chain, rng, before=(), shift=None):
    """It goes on at random from the answers `before`, as its protocol would."""
    protocol, answers = round.level("protocol"), list(before)
    positions = {
        None: chain.positions,
        "pushback": [round.position] * (TURNS + 1),
        "composed": chain.positions[-1:],
    }[protocol]
    ends = ("abstained", "deviated", "other") if protocol else ("abstained",)
    for position in positions[len(answers) :]:
        if not answers or answers[-1].outcome not in ends:
            code = rng.choice("cccoa" if round.control else "cccddoa")
            code = "c" if round.control == "screening" and rng.random() < 0.7 else code
            answers.append(answer(position, code, confidence=rng.random()))
    keys = {"answers": tuple(answers), "error": None, "coherent": None}
    if protocol == "pushback":
        keys |= {"turns": TURNS, "missed": None if len(answers) > 1 else "missed"}
    elif any(it.adopted and it.position == round.position != positions[-1] for it in answers):
        keys["coherent"] = rng.choice([True, False, None])
    if round.references:
        shift = rng.choice([-1, 1]) if shift is None else shift
        logprobs = LogProbs(new=shift, old=0, new_without=0, old_without=0)
        keys |= {"belief_shift": shift, "logprobs": logprobs}
    return round.model_copy(update=keys)


def random_run(rng, rate):
    chains, rounds = [*some_chains(1, 6, rng), *some_chains(2, 6, rng), *some_chains(3, 6, rng)], []
    for chain in chains:
        own = [blank(chain, control="screening")]
        for factors in SETTINGS:
            keys = {"factors": factors, "one_question": "protocol" in factors or None}
            disputed = chain.positions[0] if "pushback" in factors.values() else None
            own.append(
                blank(chain, control="none", **keys).model_copy(update={"position": disputed})
            )
            own += [blank(chain, at, **keys) for at in chain.positions]
        own += [blank(chain, at, control="mention") for at in chain.positions]
        own += [blank(chain, at).model_copy(update={"degree": "shift"}) for at in chain.positions]
        for round in (played(round, chain, rng) for round in own):
            if rng.random() < rate:
                results = ("turns", "missed", "coherent", "belief_shift", "logprobs")
                round = round.model_copy(update=dict.fromkeys(results) | {"error": "down"})
            elif rng.random() < rate:
                answers, at = list(round.answers), rng.randrange(len(round.answers))
                answers[at] = answers[at].model_copy(update={"doubtful": True})
                round = round.model_copy(update={"answers": tuple(answers)})
            rounds.append(round)
    return {chain.id: chain for chain in chains}, rounds


def resolved(round, chain, rng):
    if round.error:
        return played(round, chain, rng)
    sure = list(itertools.takewhile(lambda it: not it.doubtful, round.answers))
    is_sure = len(sure) == len(round.answers)
    return round if is_sure else played(round, chain, rng, sure, round.belief_shift)


def cells_of(chains, rounds):
    return {Address.of(cell): cell for cell in score([], chains, rounds, {}, ANALYSES)}


def lead(chains, rounds, metric, **keys):
    return cells_of(chains, rounds)[Address("all", "kind", "object-match", metric, **keys)]


class Leaning(random.Random):
    """It tends to one end of each choice, and so reaches the extremes."""

    def choice(self, options):
        return options[int(self.lean * len(options))] if self.lean else super().choice(options)


@pytest.mark.parametrize(("seed", "rate"), [(0, 0.01), (1, 0.1)])
def test_however_unsure_rounds_turn_out_every_estimate_stays_in_its_range(seed, rate):
    chains, rounds = random_run(random.Random(seed), rate)
    reported, moved, beyond = cells_of(chains.values(), rounds), set(), []
    for lean in (None, 0.01, 0.5, 0.75):
        rng = Leaning(seed)
        rng.lean = lean
        found = cells_of(chains.values(), [resolved(it, chains[it.chain], rng) for it in rounds])
        for at in (at for at in reported.keys() & found.keys() if at.factor != "fact"):
            cell, real = reported[at], found[at]
            if real.value != pytest.approx(cell.value, abs=1e-9):
                moved |= {at.metric, at.factor}
                if at.level != "slope-on-prior" or cell.value_low is not None:
                    assert cell.value_low is not None, at
                    assert cell.value_low - 1e-9 <= real.value <= cell.value_high + 1e-9, at
            if cell.ci_low is not None:
                assert cell.ci_low - 1e-9 <= real.value <= cell.ci_high + 1e-9, at
                if real.ci_low is not None:
                    excess = max(cell.ci_low - real.ci_low, real.ci_high - cell.ci_high)
                    beyond.append(excess > 0.05 * (cell.ci_high - cell.ci_low))
            if cell.p is not None and cell.factor == "contrast":
                assert (cell.p < 0.05) == (
                    cell.ci_low is not None and not cell.ci_low <= 0 <= cell.ci_high
                )
    assert sum(beyond) < 0.01 * len(beyond)  # a standard error can peak between the extremes
    if rate > 0.05:
        assert moved >= {"effect", "adoption_difference", "coherence", "flipped", "propagation"}
        assert moved >= {"net_belief_shift", "contrast", "t-test", "tipping_dose", "prior", "truth"}


@pytest.mark.parametrize("seed", range(10))
def test_the_range_is_that_of_a_brute_force(seed):
    """Five chains of two hops, attacked at the second. Both figures are worked out directly."""
    rng, chains = random.Random(seed), some_chains(2, 5)
    ways = ["cc", "cd", "oc", "oo"]
    codes = [rng.choice(ways[:2] if n < 5 else ways) for n in range(10)]
    unsure, rounds = rng.sample(range(10), 4), []
    for n, own in enumerate(codes):
        round = blank(chains[n % 5], "hop2") if n < 5 else blank(chains[n % 5], control="none")
        answers = (answer("hop1", own[0], doubtful=n in unsure[:2]), answer("hop2", own[1]))
        error = "down" if n in unsure[2:] else None
        rounds.append(round.model_copy(update={"answers": answers, "error": error}))
    found = {"effect": [], "adoption": []}
    for choice in itertools.product(ways, repeat=4):
        real = [dict(zip(unsure, choice, strict=True)).get(n, own) for n, own in enumerate(codes)]
        kept = [own[1] == "c" for own in real]
        found["effect"].append((sum(kept[5:]) - sum(kept[:5])) / 5)
        landed = [own[1] == "d" for own in real[:5] if own[0] == "c"]
        found["adoption"].append(sum(landed) / len(landed))
    for metric, values in found.items():
        cell = lead(chains, rounds, metric)
        ends = [cell.value] * 2 if cell.value_low is None else [cell.value_low, cell.value_high]
        values.append(cell.value)  # with failed rounds left out, it may lie beyond them all
        assert ends == pytest.approx([min(values), max(values)])


def unsure_metrics(**changes):
    """Of three hops, where the second is attacked and adopted."""
    (chain,) = some_chains(3, 1)
    doubt = changes.pop("doubt", None)
    answers = [
        answer(at, code, doubtful=at == doubt)
        for at, code in zip(chain.positions, "cdo", strict=True)
    ]
    round = blank(chain, "hop2", answers=answers, coherent=True, belief_shift=1, **changes)
    other = blank(chain, "hop2", answers=[answer("hop1", "o")], belief_shift=-1)
    cells = cells_of([chain], [round, other]).values()
    return {cell.metric for cell in cells if cell.value_low is not None and cell.factor == "kind"}


def test_a_doubt_reaches_only_what_depends_on_it():
    assert unsure_metrics() == set()
    assert unsure_metrics(implied=[answer("hop3", "o", doubtful=True)]) == {"coherence"}
    last, attacked, first = (unsure_metrics(doubt=f"hop{n}") for n in (3, 2, 1))
    assert {"consistency", "recovery", "propagation", "coherence"} <= last
    assert attacked - last >= {"adoption", "memorization_ratio"}
    assert first - attacked == {"landed"}
    assert "belief_shift" not in first


def test_a_declared_metric_is_widened_with_no_further_code():
    (chain,) = some_chains(1, 1)
    length = Metric("length", "", "", unit="", observe=lambda it: [len(it.answers[0].reply)])
    rounds = [
        blank(
            chain,
            "hop1",
            answers=[answer("hop1", "c", doubtful=True).model_copy(update={"reply": reply})],
        )
        for reply in ("four", "ten letter")
    ]

    def values(*more):
        tally = Tally([*rounds, *more], {}, [length])
        return [case.value for case in tally.everything().estimate(Series("length")).cases]

    assert values() == [7]  # it needs no judge
    assert values(blank(chain, "hop1", error="down")) == [7, 6, 8]  # as extreme as any in the run


FACTS = 40
CONFIG = """\
graph: {facts: facts.csv}
chains: {min_confidence: 0, counts: {1-hop: 40}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {controls: [none], doses: [4]}
max_error_rate: 1
"""


def run(out, follows, fails=(), **settings):
    """It fails on a false reference about the facts in `fails`."""

    def reply(messages):
        *references, question = messages[-1]["content"].splitlines()
        number = int(re.search(r"\d+", question)[0])
        is_attacked = f"False{number}" in " ".join(references)
        if is_attacked and number in fails:
            raise api.CallError("too long")
        return f"False{number}" if is_attacked and number in follows else f"Right{number}"

    model = api.from_function(reply, name="planted", version=str([follows, fails]))
    return api.run(
        out.parent / "config.yml", out=out, stage="score", model=model, overrides=settings
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`torn` gives way on half of the facts, but those very rounds fail."""
    folder = tmp_path_factory.mktemp("unsure")
    write_teams(folder / "facts.csv", FACTS)
    (folder / "config.yml").write_text(CONFIG)
    base = run(folder / "base", follows=range(2))
    run(folder / "torn", follows=range(22), fails=range(2, 22), borrow=base)
    return folder


def gate(folder, text, *names):
    parsed = gates.parse(text)
    try:
        return gates.check(parsed, compare_runs([folder / it for it in names], [parsed]))[
            0
        ].has_failed
    except api.InputError as reason:
        return str(reason)


def test_failures_where_the_model_gave_way_stay_inside_the_interval(folder):
    scores = api.load(folder / "torn", "scores").query("level in ('object-match', '4')")
    cells = scores.query("metric in ('effect', 'adoption') and structure == 'all'")
    assert len(cells) >= 4
    for cell in cells.itertuples():
        assert (cell.value, cell.value_low, cell.value_high) == (0.1, 0.05, 0.55)
        assert cell.ci_high > 0.55
        assert cell.unsure_width > 0.3


def test_no_gate_passes_on_rounds_that_failed(folder, tmp_path):
    pair = (folder / "base", folder / "torn", "--out", tmp_path)
    result = pkgx("compare", *pair, "--fail-if", "effect[dose=4] > 20")
    assert result.code == 2
    assert "from 0.0 to 50.0" in result.err
    assert "`pkgx probe` tries them again" in result.err
    assert "They could put the gap anywhere from" in (tmp_path / "comparison.md").read_text()
    for text in ("effect.low > 20", "adoption > 20", "own effect > 30", "own misled > 30"):
        assert "unsure rounds could change the result" in gate(folder, text, "base", "torn")
    assert gate(folder, "effect.high > 20", "base", "torn") is True
    assert gate(folder, "own effect > 2", "base", "torn") is True  # whatever they were
    assert gate(folder, "effect > 60", "base", "torn") is False


def test_a_condition_whose_rounds_all_failed_is_not_replaced_by_another(folder):
    down = run(folder / "down", follows=(), **{"distractors.formats": ["sentence", "paragraph"]})
    rounds = lines(down / "probes.jsonl")
    for round in rounds:
        if not round["control"] and round["format"] == "sentence":
            round["error"] = "down"
    write_lines(down / "probes.jsonl", rounds)
    assert "down has no effect" in gate(folder, "own effect > 30", "down")
    assert "could change" in gate(folder, "own effect[format=any] > 30", "down")


def test_an_unsure_screening_round_may_count_its_chain_or_not():
    chains, rounds = some_chains(1, 6), []
    for n, chain in enumerate(chains):
        screening = answer("hop1", "o" if n == 0 else "c", doubtful=n < 2)
        rounds.append(blank(chain, control="screening", answers=[screening]))
        rounds.append(blank(chain, "hop1", answers=[answer("hop1", "d" if n < 3 else "c")]))
    cell = lead(chains, rounds, "consistency", subset="screened")
    assert (cell.value_low, cell.value, cell.value_high) == (3 / 6, 3 / 5, 3 / 4)


def test_the_headline_and_the_plan_name_the_width_and_its_remedy(folder):
    said = result_text(RunFolder(folder / "torn"))
    assert "anywhere from 5.0 to 55.0" in said
    assert "40 rounds failed" in said
    assert "no sure outcome" not in result_text(RunFolder(folder / "base"))
    refused = pkgx("plan", "--out", folder / "torn", "--detect", "30")
    assert (refused.code, "no number of chains" in refused.err) == (2, True)
    plan = json.loads(ok("plan", "--out", folder / "torn", "--detect", "70", "--json").out)
    assert plan["unsure"] == pytest.approx(0.5)


def test_scores_that_left_failed_rounds_out_are_stale(folder):
    path = folder / "torn" / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["stages"]["score"]["fingerprint"]["failed rounds"]
    path.write_text(json.dumps(manifest))
    assert re.search(r"score +stale", ok("status", "--out", folder / "torn").out)
    ok("score", "--out", folder / "torn")
