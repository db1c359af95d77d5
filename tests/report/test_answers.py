"""A section's answer claims no more than the run shows."""

from collections import defaultdict

import numpy as np
import pytest
from helpers import TINY, lines
from scipy.stats import binomtest

import pkgx
from pkgx.config.load import load_experiment
from pkgx.core.records import Score
from pkgx.paper.sections import paper_sections
from pkgx.report.explorer.links import Links
from pkgx.report.run import Run
from pkgx.report.sections import about
from pkgx.report.sections.levels import extremes
from pkgx.report.sections.order import sections
from pkgx.store.folder import RunFolder
from pkgx.store.saving import read_settings


@pytest.fixture
def scored(tmp_path):
    def scored(overrides):
        (tmp_path / "tiny.yaml").write_text(TINY)
        out = pkgx.run(
            tmp_path / "tiny.yaml", out=tmp_path / "run", stage="score", overrides=overrides
        )
        return opened(RunFolder(out))

    return scored


def opened(folder):
    return Run(folder, load_experiment(read_settings(folder.config_path)))


def section(run, title):
    explorer = Links(run).explorer
    return next(one for one in sections(run, explorer, None, []) if title in one.title)


def share(count, n=100):
    low, high = binomtest(count, n).proportion_ci(method="wilson")
    at = {"structure": "all", "format": "sentence", "factor": "field", "level": "any"}
    return Score(**at, metric="adoption", value=count / n, ci_low=low, ci_high=high, n=n, chains=n)


def test_the_extremes_of_many_equal_levels_seldom_matter():
    shares = {count: ("there", share(count)) for count in range(20, 81)}

    def matters(counts):
        return str(next(extremes("it", [shares[one] for one in counts]))) == "It matters."

    draws = np.random.default_rng(0).binomial(100, 0.5, (200, 20))
    assert np.mean([*map(matters, draws)]) <= 0.05
    assert matters([38, 62])
    assert matters([25, *[50] * 18, 75])


def test_kinds_that_tie_have_no_extremes(scored):
    never = dict.fromkeys(("follow_object", "follow_indirect", "abstain", "slip"), 0)
    told = str(section(scored({"model": {"name": "stub", **never}}), "kind").answer[0])
    assert told.startswith("This run shows no clear loss under any kind. On average")


def test_a_fact_tested_once_does_not_count_as_giving_way_every_time(scored):
    plain = {"distractors.methods": ["object"], "distractors.degrees": ["match"]}
    run = scored(plain | {"distractors.formats": ["sentence"], "chains.counts": {"2-hop": 14}})
    taken = defaultdict(list)
    for round in lines(run.folder.path / "probes.jsonl"):
        first, last = round["answers"][0], round["answers"][-1]
        if not round["control"] and (
            round["position"] == "hop1" or first["outcome"] == "conforming"
        ):
            answer = first if round["position"] == "hop1" else last
            taken[answer["question"]].append(answer["adopted"])
    again = [all(one) for one in taken.values() if len(one) > 1]
    assert [True] in taken.values()
    told = str(section(run, "gave way").answer[0])
    assert f"more than once, {sum(again)} of {len(again)} gave way every time" in told


def test_a_run_of_single_questions_does_not_deny_its_adoptions(scored):
    run = scored({"probe.protocols": ["choice", "composed"], "model.follow_object": 1})
    assert run.lead.cell("adoption").value
    assert "asks one question" in section(run, "spread").unasked
    assert about.setup(run)["Protocol"] == "choice (default), composed"


def test_the_papers_figures_are_not_passed_off_as_of_the_same_distractors(scored, stub_run):
    def notes(run):
        findings, tables, figures = paper_sections(run)
        return findings.exhibits[0].note, tables.exhibits[1].note, figures.introduction

    plain = scored({"distractors.methods": ["object"], "distractors.degrees": ["match"]})
    assert all("has only “object, match”" in note for note in notes(plain))
    assert not any("has only" in note for note in notes(opened(stub_run)))
