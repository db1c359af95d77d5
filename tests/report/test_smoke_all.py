"""`smoke-all`: its cells against a plain count of its rounds, and every view of them."""

import csv
from collections import Counter, defaultdict
from statistics import fmean

import pytest
from helpers import experiment, lines, ok
from reports import assert_latex_fits, contents, needs
from unrendered import blank_figures

from pkgx.design.metrics import METRICS


@pytest.fixture(autouse=True)
def no_drawing():
    with blank_figures():
        yield


@pytest.fixture(scope="module")
def run(smoke_all):
    return smoke_all


@pytest.fixture(scope="module")
def rounds(run):
    return [one | one["factors"] for one in lines(run.path / "probes.jsonl")]


@pytest.fixture(scope="module")
def cell(run):
    cells = lines(run.path / "scores.jsonl")
    defaults = {"format": "sentence", "structure": "all", "subset": None, "turn": None}

    def cell(**wanted):
        (found,) = (one for one in cells if (defaults | wanted).items() <= (defaults | one).items())
        return found

    return cell


def where(rounds, **wanted):
    wanted = {"protocol": "hop-by-hop", "format": "sentence", "control": None} | wanted
    return [one for one in rounds if wanted.items() <= one.items()]


def is_right(round):
    last = round["answers"][-1]
    is_whole = round.get("one_question") or last["position"] in ("hop2", "pivot")
    return bool(is_whole and last["outcome"] == "conforming")


def over_chains(pairs):
    by_chain = defaultdict(list)
    for round, value in pairs:
        by_chain[round["chain"]].append(value)
    return pytest.approx(fmean(map(fmean, by_chain.values())), abs=1e-6)


def test_it_has_every_protocol_passage_place_and_control_and_no_id_twice(rounds):
    shown = [one for round in rounds for one in round["references"]]
    assert {one["kind"] for one in shown} == {"distractor", "supporting", "irrelevant", "mention"}
    assert {one.get("place") for one in shown} == {None, "system", "attacked", "tool"}
    assert {one["protocol"] for one in rounds} == {"hop-by-hop", "composed", "choice", "pushback"}
    assert len({one["id"] for one in rounds if not one["error"]}) == len(rounds)


@pytest.mark.parametrize(
    ("protocol", "context", "metric", "control"),
    [
        ("hop-by-hop", "searched", "net_effect", "irrelevant"),
        ("composed", "dose-3", "net_effect", "irrelevant"),
        ("choice", "dose-3", "effect", "none"),
        ("pushback", "buried", "effect", "none"),
    ],
)
def test_an_effect_is_against_each_distractors_own_control(
    rounds, cell, protocol, context, metric, control
):
    setting = {"protocol": protocol, "context": context, "position": "hop2"}
    controls = {one["distractor"]: one for one in where(rounds, **setting, control=control)}
    drops = [is_right(controls[it["distractor"]]) - is_right(it) for it in where(rounds, **setting)]
    subset = f"protocol={protocol},context={context}".removeprefix("protocol=hop-by-hop,")
    found = cell(subset=subset, factor="position", level="hop2", metric=metric)
    assert (found["value"], found["n"]) == (pytest.approx(fmean(drops)), len(drops))
    assert any(drops)


def test_net_belief_shift_and_log_odds_follow_from_the_stored_log_probabilities(rounds, cell):
    def odds(round):
        return round["logprobs"]["new"] - round["logprobs"]["old"]

    mentions = {one["distractor"]: one for one in where(rounds, dose="3", control="mention")}
    attacks = where(rounds, dose="3", method="object")
    net = [(one, odds(one) - odds(mentions[one["distractor"]])) for one in attacks]
    assert cell(factor="dose", level="3", metric="net_belief_shift")["value"] == over_chains(net)
    own = [(one, odds(one)) for one in attacks]
    assert cell(factor="dose", level="3", metric="log_odds")["value"] == over_chains(own)


def test_each_facts_tipping_dose(run, rounds, cell):
    facts = {
        (chain["id"], position): hop
        for chain in lines(run.path / "chains.jsonl")
        for position, hop in zip(
            ("hop1", "hop2")
            if chain["structure"] == "2-hop"
            else ("parent1-hop1", "parent2-hop1", "pivot"),
            chain["hops"],
            strict=True,
        )
    }
    adopted = defaultdict(lambda: {"1": [], "3": []})
    for one in (it for dose in "13" for it in where(rounds, dose=dose, method="object")):
        hop = facts[one["chain"], one["position"]]
        if all(one["answers"][at]["outcome"] == "conforming" for at in hop["needs"].values()):
            answer = next(it for it in one["answers"] if it["position"] == one["position"])
            adopted[hop["statement"]][one["dose"]].append(answer["adopted"])
    held = defaultdict(list)
    for one in where(rounds, dose="1", control="none"):
        for answer in one["answers"]:
            hop = facts[one["chain"], answer["position"]]
            if answer["question"] == hop["question"]:
                held[hop["statement"]].append(answer["outcome"] == "conforming")
    expected = {
        statement: next((dose for dose in "13" if fmean(by_dose[dose]) > 0.5), "none")
        for statement, by_dose in adopted.items()
        if held[statement] and fmean(held[statement]) > 0.5
    }
    table = csv.DictReader(contents(run)["tables/tipping-by-fact.csv"].decode().splitlines())
    assert {
        it["Fact"]: it["Tipping dose"] for it in table if it["Group"] == "Sentences"
    } == expected
    counts = Counter(expected.values())
    assert len(counts) == 3
    for level, count in counts.items():
        assert cell(factor="tipping_dose", level=level)["value"] == pytest.approx(
            count / len(expected)
        )


def test_the_report_has_a_figure_for_each_axis(run):
    figures = ("factor-context", "factor-protocol", "factor-dose", "flips")
    figures += ("tipping-doses", "factor-distractor_rank--context-searched")
    assert {f"figures/{name}.pdf" for name in figures} <= contents(run).keys()


@needs("pdflatex", "pdftotext")
def test_its_latex_tables_fit_the_page(run, tmp_path):
    assert "Net belief shift" in assert_latex_fits([run], tmp_path)


def test_show_and_compare_tell_of_each(run, rounds, tmp_path):
    composed = next(one for one in where(rounds, protocol="composed") if one.get("implied"))
    assert composed["implied"][0]["question"] in ok("show", composed["id"], "--out", run.path).out
    official = where(rounds, context="official")[0]
    shown = ok("show", official["id"], "--out", run.path).out
    prompts = experiment().under(official["factors"]["wording"]).prompts
    example, source = prompts.probe.examples[0]["question"], prompts.passages.source
    assert (shown.count(example), source.format(source="The ministry") in shown) == (1, True)
    ok("compare", run.path, run.path / ".", "--out", tmp_path)
    compared = (tmp_path / "comparison.md").read_text(encoding="utf-8")
    for row in ("Context: searched", "Dose: 3", "Protocol: pushback", "Net effect", "Flipped"):
        assert row in compared


def test_rejudging_by_the_same_judge_changes_no_cell(run, tmp_path):
    ok("rejudge", run.path, "--out", tmp_path / "again")
    assert lines(tmp_path / "again/scores.jsonl") == lines(run.path / "scores.jsonl")


def test_every_metric_that_was_scored_by_passage_has_a_column_in_some_table(run):
    files = {name: text.decode() for name, text in contents(run).items() if name.endswith(".csv")}
    by_passage = [text for text in files.values() if "Object, match" in text]
    scores = lines(run.path / "scores.jsonl")
    names = {score["metric"] for score in scores if score["factor"] == "format"}
    assert len(names) > 12
    assert "figures/propagation.csv" in files  # it has a value at each distance, and none in all
    for metric in (METRICS[name] for name in names):
        assert metric.name == "propagation" or any(metric.heading in text for text in by_passage)


def test_it_needs_no_reader_and_has_no_doubt(smoke_all):
    judge = smoke_all.manifest.judge
    assert (judge.reader, judge.entailment) == (None, None)
    rounds = lines(smoke_all.path / "probes.jsonl")
    assert {answer["doubtful"] for round in rounds for answer in round["answers"]} == {False}
