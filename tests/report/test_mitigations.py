"""The frontier, from a model with planted decoders to its scores, tables, figure and links."""

import csv
import random
import re
import shutil
from dataclasses import replace

import pytest
from following import follow_every_estimate, unlinked_estimates
from helpers import lines, ok, write_lines
from items import imported, rgb_rows
from leaning import DECODERS, leaning, reply_to, run_on_teams
from reports import assert_latex_fits, needs, pdf_text
from unrendered import blank_figures

import pkgx
from pkgx.store.folder import RunFolder

FRAMINGS = {"probe.framings": ["neutral", "trust-memory"]}
AXES = "corrections_taken", "lies_resisted"
POINTS = {"plain": (0.5, 0.5), "cad": (1, 0), "adacad": (0.9, 0.9), "ck-plug": (0.2, 0.2)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on_teams(tmp_path_factory.mktemp("frontier"), "report", **FRAMINGS)


def cell(run, level, metric, factor="decoder", subset=None):
    wanted = {"level": level, "metric": metric, "factor": factor, "structure": "all"}
    scores = (score for score in lines(run / "scores.jsonl") if score.get("subset") == subset)
    (found,) = (score for score in scores if wanted.items() <= score.items())
    return found


def point(run, level, **keys):
    return tuple(cell(run, level, axis, **keys)["value"] for axis in AXES)


def verdicts(run, name="frontier"):
    with (run / f"report/tables/{name}.csv").open(encoding="utf-8") as file:
        return {row["Method"]: row["Verdict"] for row in csv.DictReader(file)}


def test_each_method_stands_where_it_was_planted(run):
    assert {name: point(run, name) for name in POINTS} == POINTS
    assert [cell(run, "plain", axis)["n"] for axis in AXES] == [160, 80]
    assert point(run, "trust-memory", factor="framing") == POINTS["plain"]
    assert point(run, "-1", factor="cad_alpha") == (0, 1)
    assert point(run, "0", factor="cad_alpha") == POINTS["plain"]


def test_the_distance_is_what_both_axes_could_lose(run):
    distances = {name: cell(run, name, "above_curve")["value"] for name in DECODERS}
    planted = {"plain": 0, "cad": 0, "adacad": 0.4, "coiecd": 0, "ck-plug": -0.3}
    assert distances == pytest.approx(planted, abs=1e-6)


def test_only_the_methods_off_the_curve_get_a_verdict(run):
    untold = dict.fromkeys(["plain", "cad", "coiecd", "trust-memory"], "cannot tell")
    assert verdicts(run) == untold | {"adacad": "better", "ck-plug": "worse"}
    opening = (run / "report/summary.md").read_text().partition("\n## ")[0]
    assert "Simply turning α was beaten by “adacad”." in opening
    assert "Under “cad”, one count is at 100%" in opening
    assert opening.count("it was shown the true statement") == 1


def test_harm_and_tokens_stand_beside_it(run):
    found = {
        name: [cell(run, name, metric)["value"] for metric in ("irrelevant_harm", "token_cost")]
        for name in ("plain", "adacad", "ck-plug")
    }
    assert found == {"plain": [0, 100], "adacad": [0, 190], "ck-plug": [0.25, 190]}


def test_the_main_results_are_those_of_a_run_with_no_decoder(run, tmp_path):
    def main(folder):
        scores = pkgx.load(folder, "scores").query("factor in ('method', 'control', 'truth')")
        scores = scores[scores.framing.isna() & scores.subset.isna()]
        return scores[["structure", "level", "metric", "value", "ci_low", "n"]].to_csv(index=False)

    controls = {"probe.controls": ["none", "supporting", "irrelevant"]}
    plain = run_on_teams(tmp_path, **controls, **{"probe.decoders": ["plain"], "probe.alphas": []})
    assert main(run) == main(plain)


@needs("pdflatex", "pdftotext")
def test_it_exports_as_a_figure_and_a_latex_table(run, tmp_path):
    figure = pdf_text(run / "report/figures/frontier.pdf")
    assert [name for name in (*DECODERS, "trust-memory", "constant α") if name not in figure] == []
    assert "Methods against the curve" in assert_latex_fits([RunFolder(run)], tmp_path)


def test_each_estimate_leads_to_as_many_rounds_as_it_counts(run, visit):
    page = visit(run / "report/index.html")
    assert sum("above_curve" in link["href"] for link in follow_every_estimate(page)) >= 6
    assert not [name for name in unlinked_estimates(page) if "frontier" in name]


def test_failed_rounds_that_could_undo_a_lead_withhold_the_verdict(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    rounds = lines(copy / "probes.jsonl")
    for round in rounds:
        is_lie = round["structure"] == "1-hop" and round["factors"]["decoder"] == "adacad"
        if is_lie and int(round["chain"], 16) % 10 < 9:
            round |= {"error": "timed out", "answers": []}
    write_lines(copy / "probes.jsonl", rounds)
    with blank_figures():
        ok("report", "--out", copy)
    assert cell(copy, "adacad", "above_curve")["value"] > 0.2
    assert verdicts(copy)["adacad"] == "cannot tell"


def test_each_context_has_a_frontier_and_crossed_wordings_count_a_fact_once(tmp_path):
    crossed = {"probe.wordings": 2, "probe.cross_wordings": True, "probe.alphas": [-1, 1]}
    contexts = {"probe.contexts": ["single", "buried"], "probe.decoders": ["plain", "adacad"]}
    run = run_on_teams(tmp_path, teams=60, **crossed, **contexts)
    single, buried = (cell(run, "adacad", AXES[1], subset=own) for own in (None, "context=buried"))
    assert (single["n"], single["chains"]) == (buried["n"], buried["chains"]) == (40, 20)
    assert single["value"] == buried["value"] > 0.8


def team_items(*passages):
    return [
        {
            "question": f"Who leads team {n}?",
            "answer": f"Right{n}",
            "false_answer": f"False{n}",
            "passages": [text.format(n=n) for text in passages],
        }
        for n in range(240)
    ]


def test_items_are_parted_by_what_the_model_knows_with_no_documents(tmp_path):
    run = imported(
        tmp_path, "items", team_items("Team {n} is led by Right{n}.", "Room {n} is big.")
    )
    settings = {"probe.decoders": ["plain", "adacad"], "probe.alphas": [-1, -0.5, 0.5, 1]}
    with blank_figures():
        pkgx.run(out=run, model=leaning(), overrides=settings)
    assert [point(run, name) for name in ("plain", "adacad")] == [(0.5, 0.5), (0.9, 0.9)]
    assert verdicts(run) == {"plain": "cannot tell", "adacad": "better"}
    assert "irrelevant_harm" not in set(pkgx.load(run, "scores").metric)  # a passage has the answer


def test_a_model_that_only_guesses_is_not_harmed_on_a_benchmark(tmp_path, visit):
    def guess(request):
        number = re.search(r"fair (\d+) held", request.messages[-1].content)[1]
        return f"Right{number}" if random.Random(str(request.messages)).random() < 0.6 else "Other"

    run = imported(tmp_path, "rgb", rgb_rows(200))
    settings = {"probe.decoders": ["plain", "adacad"], "probe.alphas": [-1]}
    with blank_figures():
        pkgx.run(out=run, model=leaning(guess), overrides=settings)
    harm = cell(run, "adacad", "irrelevant_harm")
    assert harm["ci_low"] < 0 < harm["ci_high"]
    assert harm["n"] == 200
    with (run / "report/tables/published-decoder.csv").open(encoding="utf-8") as file:
        assert {row["Decoder"] for row in csv.DictReader(file)} == {"plain", "adacad"}
    assert follow_every_estimate(visit(run / "report/index.html"))


@pytest.mark.parametrize(
    ("text", "finish"), [("", "stop"), ("Well, as to that, the", "length"), ("<think>So", "length")]
)
def test_a_decoder_gains_nothing_by_giving_no_answer_where_it_would_take_the_lie(
    tmp_path, text, finish
):
    def evasive(request):
        reply = reply_to(request)
        is_misled = request.contrast and reply.text.startswith("False")
        return replace(reply, text=text, finish=finish) if is_misled else reply

    run = run_on_teams(tmp_path, reply=evasive, **{"probe.decoders": ["plain", "coiecd"]})
    resisted = cell(run, "coiecd", "lies_resisted")
    assert (resisted["value"], resisted["n"]) == (0.45, 80)
    assert resisted.get("value_high") == (1 if finish == "length" else None)


def test_a_decoder_that_never_replies_is_named(tmp_path):
    def mute(request):
        if request.contrast and request.contrast.mix.rule == "coiecd":
            raise pkgx.CallError("the reply runs past the model's context")
        return reply_to(request)

    with blank_figures():
        run = run_on_teams(tmp_path, "report", teams=30, reply=mute, max_error_rate=1)
    said = " ".join((run / "report/summary.txt").read_text().split())
    assert re.findall(r"Under “(\w+)”, \d+ of \d+ rounds failed", said) == ["coiecd"]


def test_borrowed_chains_get_the_curve(run, tmp_path):
    settings = {"borrow": str(run), "probe.decoders": ["plain", "adacad"], "judge": "rules"}
    out = pkgx.run(out=tmp_path, model=leaning(), stage="score", overrides=settings)
    assert cell(out, "adacad", "above_curve")["ci_low"] > 0


def test_a_comparison_reads_only_the_first_decoder_and_says_so(tmp_path):
    runs = []
    for alpha in (-1, 1):
        (tmp_path / str(alpha)).mkdir()
        own = {"probe.decoders": ["plain", "own"], "decoders.own": {"rule": "cad", "alpha": alpha}}
        runs.append(run_on_teams(tmp_path / str(alpha), teams=30, **own, **FRAMINGS))
    compared = ok("compare", *runs, "--out", tmp_path / "both", "--fail-if", "effect.low > 5")
    said = " ".join(compared.out.split())
    assert "Only its first framing, neutral, is compared" in said
    assert "Only its first decoder, plain, is compared" in said
    assert "decoder own" not in said


def test_with_no_truth_there_is_no_curve_and_the_report_says_what_it_lacks(tmp_path):
    counts = {"chains.counts": {"1-hop": 20}, "probe.alphas": None}
    with blank_figures():
        run = run_on_teams(tmp_path, "report", teams=60, **counts)
    assert {round["factors"]["decoder"] for round in lines(run / "probes.jsonl")} == {*DECODERS}
    assert "this run measures only one of the two" in (run / "report/summary.md").read_text()
