"""The authors' release, imported and scored, against numbers computed from it independently.

PKGX_RELEASE names a clone of the release. `pkgx check-paper` needs nothing else. The other tests
check what data/paper.csv does not hold, and read it from the folder PKGX_PAPER.
"""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from pkgx.core.walks import Paths, knowledge_graph
from pkgx.importers.release.chains import read_graph
from pkgx.importers.release.files import Release

RELEASE, PAPER = os.environ.get("PKGX_RELEASE"), os.environ.get("PKGX_PAPER")
KEY = ("structure", "format", "factor", "level", "metric", "response_class")

pytestmark = pytest.mark.skipif(not RELEASE, reason="PKGX_RELEASE is not set")


@pytest.fixture(scope="module", params=["gpt3.5", "mpt-7b"])
def release(request):
    if not PAPER:
        pytest.skip("PKGX_PAPER is not set")
    return Release(Path(RELEASE), request.param)


@pytest.fixture(scope="module")
def run(release, tmp_path_factory):
    out = tmp_path_factory.mktemp("release") / "run"
    for command in (["import", "release", RELEASE, "--model", release.model], ["score"]):
        subprocess.run([sys.executable, "-m", "pkgx", *command, "--out", out], check=True)
    return out


@pytest.fixture(scope="module")
def scores(run):
    further = {"framing", "subset", "method", "distance"}
    cells = [cell for cell in lines(run / "scores.jsonl") if not further & set(cell)]
    return {tuple(cell[key] for key in KEY): cell for cell in cells}


def lines(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def expected(name, release):
    with Path(PAPER, f"{name}.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["model"] == release.model]


def test_check_paper_passes():
    subprocess.run([sys.executable, "-m", "pkgx", "check-paper", RELEASE], check=True)


def test_the_t_tests_are_paired_by_chain(release, scores):
    rows = sorted(expected("ttests", release), key=lambda row: row["pairing"] == "chain")
    tests = {f"{row['a']}-minus-{row['b']}": row for row in rows}
    assert len(tests) == 4
    for level, row in tests.items():
        cell = scores["multi-hop", "sentence", "t-test", level, "consistency", "all"]
        wanted = [float(row[column]) for column in ("n", "mean_diff", "t", "p")]
        found = [cell["n"], 100 * cell["value"], cell["t"], cell["p"]]
        assert found == pytest.approx(wanted, rel=1e-6, abs=0)


def test_each_line_of_results_has_its_own_chain(release, run):
    moved = {
        (row["structure"], row["format"], int(row["line"])): int(row["chain"])
        for row in expected("alignment", release)
    }
    numbers, counted = {}, Counter()
    for chain in lines(run / "chains.jsonl"):
        numbers[chain["id"]] = counted[chain["structure"]]
        counted[chain["structure"]] += 1
    for one in lines(run / "probes.jsonl"):
        condition = tuple(
            one[key] for key in ("structure", "format", "position", "method", "degree")
        )
        line = counted[condition]
        counted[condition] += 1
        assert numbers.get(one["chain"], -1) == moved.get((*condition[:2], line), line)


def test_graph_counts_differ_only_by_what_the_release_overwrote(release, scores):
    """The release kept one edge for each pair of nodes. pkgx restores the others."""
    for row in expected("graphs", release):

        def scored(metric, structure="all", root=row["root"]):
            return scores[structure, "none", "graph", root, metric, "all"]["value"]

        path = release.graph(int(row["graph"]))
        facts, nodes = read_graph(path), lines(path)[1:]
        names = {str(node["id"]): node["concept"] for node in nodes}
        written = {
            (node["concept"], names[child], question)
            for node in nodes
            for child, (_, question) in node["children"].items()
        }
        steps = [step for *_, step in knowledge_graph(facts).edges(data="edge")]
        edges = {(s.source[0], s.target[0], s.fact.question): s for s in steps}
        kept = [step for edge, step in edges.items() if edge in written]
        restored = Counter(bool(s.fact.companion) for s in steps)
        restored.subtract(bool(s.fact.companion) for s in kept)
        listed = Counter(question for node in nodes for _, question in node["multi_children"])
        twice = sum(
            listed[fact.question] - 1 for fact in facts if fact.companion and fact.objects[1:]
        )

        assert scored("nodes") == int(row["nodes"])
        assert scored("multi_dependent") == int(row["multi_dependent"])
        assert scored("multi_child") + twice == int(row["multi_child"])
        assert scored("edges") - restored.total() == int(row["edges"])
        assert scored("pivot_edges") - restored[True] == int(row["pivot_edges"])
        as_released = Paths(map(as_plain_fact, kept), pivots_as_hops=False)
        for hops in (2, 3, 4):
            assert as_released.count(hops) == int(row[f"hop{hops}"])
            assert scored("chains_no_pivot", f"{hops}-hop") == int(row[f"hop{hops}_no_pivot"])


def as_plain_fact(step):
    return step.fact.model_copy(
        update={"subject": getattr(step.fact, step.slot), "companion": None}
    )
