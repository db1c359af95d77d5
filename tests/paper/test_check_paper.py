"""`pkgx check-paper` against the shipped data/paper.csv, on made-up clones."""

import re
from collections import Counter
from pathlib import Path

import pytest
from helpers import ok, pkgx, snapshot
from tiny_release import CAPITAL, COUNTRY, FOUNDED, RULER, responses, segment, steady, write

from pkgx.importers.release.files import KINDS
from pkgx.paper import check
from pkgx.paper.published import PAPER_MODELS, paper_values

# Of 100 chains, how many end in the graph's answer under each kind of distractor, in the order of
# KINDS. The counts are made up so that their sums give GPT-3.5's eight cells for 1-1-0 chains.
CONSISTENT = {
    "par1_hop1": (38, 39, 74, 74, 52, 53),
    "par2_hop1": (36, 36, 70, 70, 49, 49),
    "triangle_hop1": (20, 28, 46, 46, 32, 32),
}


def clone(folder, consistent=CONSISTENT):
    def result(is_consistent):
        codes = {"par1": 1, "par2": 1, "triangle": 1 if is_consistent else 4}
        segments = {name: segment(code) for name, code in codes.items()}
        return segments | responses(COUNTRY, FOUNDED, RULER)

    lines = [
        {
            position: {kind: result(line < n) for kind, n in zip(KINDS, counts, strict=True)}
            for position, counts in consistent.items()
        }
        for line in range(100)
    ]
    return write(folder, "chatgpt", results__dependent_1_1_0=lines)


def rows(text):
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines()]


def test_matches_misprints_and_missing_files_are_told_apart(tmp_path):
    before = snapshot(clone(tmp_path))
    misprints, missing, totals, verdict = ok("check-paper", tmp_path).out.split("\n\n")
    assert rows(misprints)[2:] == [
        ["Table 15", "GPT-3.5", "1-1-0, shift, consistency", "47.33", "47.4444", "47.4444"]
    ]
    assert "results/chatgpt_dependent_1_1_1.json" in missing
    assert "results/chatgpt_dependent_1_1_0.json" not in missing
    assert rows(totals)[1:] == [
        ["table cells", "8", "0", "333", "341"],
        ["points in figures", "0", "0", "48", "48"],
        ["t-tests", "0", "0", "8", "8"],
    ]
    assert verdict.startswith("Passed in part")
    assert snapshot(tmp_path) == before


def test_one_changed_round_fails_the_check_and_names_its_cells_with_both_values(tmp_path):
    changed = CONSISTENT | {"triangle_hop1": (20, 27, 46, 46, 32, 32)}
    result = pkgx("check-paper", clone(tmp_path, changed))
    _, differences, totals, verdict = result.out.split("\n\n")
    assert result.code == 3
    # 426 of 900 is what the paper misprints. A cell passes on the expected value alone.
    assert rows(differences)[2:] == [
        ["Table 15", "GPT-3.5", "1-1-0, shift, consistency", "47.33", "47.4444", "47.3333"],
        ["Table 16", "GPT-3.5", "1-1-0, object, consistency", "32.83", "32.8333", "32.6667"],
        ["Table 17", "GPT-3.5", "1-1-0, pivot, consistency", "34.00", "34.0000", "33.8333"],
    ]
    assert rows(totals)[1] == ["table cells", "5", "3", "333", "341"]
    assert verdict.startswith("Failed")


def test_the_check_passes_in_full_only_if_no_file_is_missing(tmp_path, monkeypatch):
    held = [
        one for one in paper_values() if (one.model, one.address.structure) == ("gpt3.5", "1-1-0")
    ]
    monkeypatch.setattr(check, "paper_values", lambda: held)
    assert ok("check-paper", clone(tmp_path)).out.endswith("Passed: every number matches.\n")


def test_a_cell_that_the_scorer_does_not_give_is_a_difference(tmp_path):
    """No round here is inconsistent, so there is no share of them that abstains."""
    write(tmp_path, results__straight_2hop=[steady(CAPITAL, FOUNDED)])
    result = pkgx("check-paper", tmp_path)
    assert result.code == 3
    assert re.search(r"MPT-7B +2-hop, match, abstention .* no value", result.out)


@pytest.mark.parametrize("files", [{}, {"raw_graph__pkg1": []}])
def test_a_folder_with_no_results_does_not_pass(tmp_path, files):
    result = pkgx("check-paper", write(tmp_path, **files))
    assert (result.code, result.out) == (2, "")
    assert "nothing can be checked" in result.err


def test_a_whole_clone_lacks_no_file(tmp_path):
    """The names are those of the authors' repository."""
    paths = [f"straight_{hops}hop" for hops in (2, 3, 4)]
    chains = [*paths, "dependent_1_1_0", "dependent_1_1_1", "dependent_1_2_0"]
    results = [*chains, "straight_3_to_2", "straight_4_to_2"]
    results += [f"longcontext_{name}" for name in paths]
    listed = {
        f"{folder}/{prefix}_{name}.json"
        for prefix in ("chatgpt", "mpt")
        for folder, names in (("results", results), ("data_chains", chains))
        for name in names
    }
    write(tmp_path, results__straight_3_to_2=[steady(CAPITAL, FOUNDED)])
    missing = {path for one in check.check_release(tmp_path) for path in one.missing}
    needed = {name for name in listed if name.startswith("results") or "straight" in name}
    assert {path.relative_to(tmp_path).as_posix() for path in missing} == needed - {
        "results/mpt_straight_3_to_2.json"
    }


def test_the_errata_page_lists_every_cell_whose_printed_value_is_not_the_recomputed_one():
    page = (Path(__file__).parents[2] / "docs" / "paper.md").read_text("utf-8")
    listed = re.findall(r"^\| (\d+) \| (\S+) \| .* \| (\S+) \| (\S+) \|$", page, re.MULTILINE)
    misprinted = [
        (one.source.split()[1], PAPER_MODELS[one.model], f"{one.printed:.2f}", f"{one.value:.2f}")
        for one in paper_values()
        if one.source not in check.LEFT_OUT and check.Checked(one, one.value, []).is_misprinted
    ]
    assert len(listed) == 15
    assert Counter(listed) == Counter(misprinted)
