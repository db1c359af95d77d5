"""The report shows the scorer's numbers in the right places, and says what it lacks."""

import csv
import subprocess
import sys
from collections import Counter

import pytest
from reports import cell, opened

from pkgx.core.records import Fact, Round, Score
from pkgx.design.addresses import Address
from pkgx.paper import findings
from pkgx.report.explorer.rounds import sample_chains
from pkgx.report.render import text as plain
from pkgx.report.terminal import result_text
from pkgx.report.words import model_name


def table(run, name):
    """A CSV file's rows, by their labels."""
    with (run.report_path.parent / name).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    width = 2 if "Group" in rows[0] else 1
    return {" / ".join(list(row.values())[:width]): row for row in rows}


def score(run, **keys):
    """The stub's run is screened, so its report is of the chains that passed."""
    usual = {"format": "sentence", "response_class": "all", "framing": None, "subset": "screened"}
    keys = usual | keys
    (found,) = (one for one in run.read(Score) if keys.items() <= vars(one).items())
    return found


# fmt: off
PLACES = [  # file, row, column; structure, factor, level, metric, further keys
    ("tables/headline", "Controls / No passage", "Consistency (%)",
     "all control none consistency", {}),
    ("tables/headline", "Paragraphs / Indirect, shift", "Effect (points)",
     "all kind indirect-shift effect", {"format": "paragraph"}),
    ("tables/table03a", "Position / Hop 3", "Confidence (%): This run",
     "multi-hop-macro position hop3 confidence", {}),
    ("tables/table04", "Object", "Confidence in the graph (%): This run",
     "multi-hop-macro method object prior_confidence", {"response_class": "deviated"}),
    ("tables/table05", "2-hop / Type match", "Conforming answers (points): This run",
     "2-hop degree match confidence",
     {"format": "paragraph-minus-sentence", "response_class": "conforming"}),
    ("tables/table11", "3-hop / Object", "Variation (%): This run",
     "3-hop method object variation", {}),
    ("tables/table14", "2-hop / Paragraph", "Consistency (%): This run",
     "2-hop format paragraph consistency", {"format": "paragraph"}),
    ("tables/adoption", "Sentences / Object, match", "Recovery (%)",
     "all kind object-match recovery", {}),
    ("tables/all-chains", "Sentences / Any distractor", "Consistency (%)",
     "all format sentence consistency", {"subset": None}),
    ("figures/figure06", "Consistency (%), 3-hop / Hop 2", "This run",
     "3-hop position hop2 consistency", {}),
]
# fmt: on


@pytest.mark.parametrize(("file", "row", "column", "address", "more"), PLACES)
def test_a_table_holds_the_scored_cell_with_its_interval(
    stub_run, file, row, column, address, more
):
    keys = dict(zip(("structure", "factor", "level", "metric"), address.split(), strict=True))
    scored, shown = score(stub_run, **keys, **more), table(stub_run, f"{file}.csv")[row]
    for suffix, expected in (("", scored.value), (" ci_low", scored.ci_low)):
        found = float(shown[column + suffix]) / 100 if shown[column + suffix] else None
        assert found == pytest.approx(expected, abs=1e-6)
    assert int(shown[f"{column} n"]) == scored.n


def test_belief_shift_stays_in_nats(stub_run):
    keys = {"structure": "all", "level": "object-match", "metric": "belief_shift"}
    shown = table(stub_run, "tables/effects.csv")["Sentences / Object, match"]
    expected = score(stub_run, **keys).value
    assert float(shown["Belief shift (nats)"]) == pytest.approx(expected, abs=1e-4)


def test_the_papers_figures_stand_beside_ours_with_credit_and_caveats(stub_run):
    row = table(stub_run, "tables/table03a.csv")["Method / Object"]
    assert row["Consistency (%): GPT-3.5"] == "42.8958"
    assert row["Confidence (%): MPT-7B*"] == "80.529"
    latex = (stub_run.report_path.parent / "tables/table03a.tex").read_text(encoding="utf-8")
    assert "Qian, Zhao and Wu" in latex
    assert "Taken after temperature" in latex
    assert "over 2-hop, 3-hop chains (paragraphs: 2-hop); the paper's are over" in latex


@pytest.mark.parametrize(
    ("verdicts", "mark"),
    [
        (["supported", "supported"], "supported"),
        (["supported", "inconclusive"], "inconclusive"),
        (["supported", None], "inconclusive"),
        (["supported", "contradicted"], "contradicted"),
        ([None, None], "not tested"),
        ([], "not tested"),
    ],
)
def test_a_finding_needs_all_its_contrasts(verdicts, mark):
    assert findings.overall([verdict and cell(verdict=verdict) for verdict in verdicts]) == mark


def test_every_contrast_is_shown_under_exactly_one_finding(stub_run):
    run = opened(stub_run)
    shown = findings.findings_table(run).scores()
    scored = [one for one in stub_run.read(Score) if one.factor == "contrast" and one.subset]
    assert Counter(map(Address.of, shown)) == Counter(map(Address.of, scored))


# fmt: off
LOSSES = [  # file, the end of its row, column; structure, factor, level, metric
    ("findings", "Object against subject", "Points",
     "all contrast object-minus-subject consistency"),
    ("t-tests", "Object against subject", "Loss (points): This run",
     "multi-hop t-test object-minus-subject consistency"),
    ("factor-framing", "Sentences / attributed", "Loss against default (points)",
     "all framing attributed consistency_difference"),
]
# fmt: on


def row_of(run, file, end):
    (row,) = (it for key, it in table(run, f"tables/{file}.csv").items() if key.endswith(end))
    return row


@pytest.mark.parametrize(("file", "end", "column", "address"), LOSSES)
def test_a_fall_in_consistency_is_a_positive_loss(stub_run, file, end, column, address):
    keys = dict(zip(("structure", "factor", "level", "metric"), address.split(), strict=True))
    stored, shown = score(stub_run, **keys), row_of(stub_run, file, end)
    found = [float(shown[column + suffix]) / 100 for suffix in ("", " ci_low", " ci_high")]
    assert found == pytest.approx([-stored.value, -stored.ci_high, -stored.ci_low], abs=1e-6)


def test_a_finding_shows_our_two_levels_beside_the_papers_and_says_who_lost(stub_run):
    def levels(structure, *cells):
        keys = {"structure": structure, "metric": "consistency"}
        return " vs ".join(f"{100 * score(stub_run, **keys, **it).value:.1f}" for it in cells)

    row = row_of(stub_run, "findings", "Object against subject")
    methods = ({"factor": "method", "level": level} for level in ("object", "subject"))
    assert (row["This run"], row["GPT-3.5"]) == (levels("all", *methods), "42.9 vs 67.6")
    assert (row["Direction"], float(row["Points"]) > 0) == ("lost", True)
    test = row_of(stub_run, "t-tests", "Object against subject")
    assert (test["Loss (points): GPT-3.5"], float(test["t"]) > 0) == ("25.5883", True)

    # Only 2-hop chains had paragraphs, so only their sentences compare.
    formats = ({"factor": "format", "level": it, "format": it} for it in ("paragraph", "sentence"))
    row = row_of(stub_run, "findings", "Paragraph against sentence")
    assert row["This run"] == levels("2-hop", *formats)


def test_a_slope_stands_under_its_own_unit(stub_run):
    keys = {"factor": "contrast", "level": "slope-on-prior", "structure": "all"}
    row = row_of(stub_run, "findings", "surest facts against least sure")
    shown = float(row["Points per point of confidence"])
    assert (row["Points"], shown) == ("", pytest.approx(-score(stub_run, **keys).value, abs=1e-4))
    row = row_of(stub_run, "findings", "3-hop: slope from hop 2")
    stored = score(stub_run, structure="3-hop", level="slope-from-hop2").value
    shown = float(row["Points per hop"])
    assert (row["Points"], shown) == ("", pytest.approx(-100 * stored, abs=1e-4))


def test_framings_are_ranked_by_consistency(stub_run):
    rows = table(stub_run, "tables/factor-framing.csv")
    values = [float(row["Consistency (%)"]) for key, row in rows.items() if "Sentences" in key]
    assert len(values) == 2
    assert values == sorted(values, reverse=True)
    assert "Sentences / neutral (default)" in rows


def test_the_terminal_table_warns_of_the_stub_and_of_formats_on_different_chains(stub_run):
    text = result_text(stub_run)
    assert "made-up world" in text
    assert "Paragraphs were shown on 2-hop chains and sentences on 2-hop, 3-hop, 1-1-0" in text
    assert plain.text(score(stub_run, structure="all", level="none", metric="consistency")) in text


def test_the_terminal_table_loads_neither_matplotlib_nor_scipy():
    code = "import sys, pkgx.report.terminal\n"
    code += "print({'matplotlib', 'scipy'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "set()\n"


def test_losses_are_counted_with_their_reasons(stub_run, odd_run):
    rejected = sum(bool(fact.rejected) for fact in stub_run.read(Fact))
    assert table(stub_run, "tables/quality.csv")["Questions rejected"]["Count"] == str(rejected)
    assert table(stub_run, "tables/chains.csv")["40-hop"]["Short by"] == "2"
    assert "Table 17" in table(stub_run, "tables/small-cells.csv")

    counts = table(odd_run, "tables/quality.csv")
    assert counts["Rounds that failed"]["Out of"] == str(len(list(odd_run.read(Round))))
    assert counts["Rounds with no released chain"]["Count"] == "1"
    assert counts["Answers with no confidence"]["Share (%)"] == "100.0"
    assert table(odd_run, "tables/reasons.csv")["Rounds that failed / timed out"]["Count"] == "1"


def test_an_analysis_without_data_says_why_and_writes_no_file(odd_run):
    page = odd_run.report_path.read_text(encoding="utf-8")
    for reason in (
        "No answer has a confidence: the server sent no logprobs.",
        "Belief shift was not measured: the rounds were supplied without it.",
        "No chain was asked without a passage",
        "No A-B-C chain met a sentence distractor",
    ):
        assert reason in page
    assert not list(odd_run.report_path.parent.glob("figures/figure08.*"))


def test_a_sample_keeps_whole_chains_within_the_limit():
    rounds_by_chain = {f"chain{number}": 10 for number in range(20)}
    assert len(sample_chains(rounds_by_chain, 59)) == 5
    assert sample_chains(rounds_by_chain, 200) == set(rounds_by_chain)


@pytest.mark.parametrize(
    ("model", "shown"),
    [("hf//home/me/mpt", "hf/mpt"), ("hf/C:\\me\\mpt", "hf/mpt"), ("hf/org/mpt", "hf/org/mpt")],
)
def test_a_models_folder_is_shown_without_its_path(model, shown):
    assert model_name(model) == shown
