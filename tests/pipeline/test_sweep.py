"""`pkgx sweep`: every combination, each call once, and a comparison at the end."""

import csv
import itertools
import json
import multiprocessing
import os
import shutil
import signal
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
from helpers import TINY, artifacts, calls, ok, options, pkgx, snapshot

import pkgx as api
from pkgx.config.settings import Config
from pkgx.models.stub.backend import StubBackend
from pkgx.models.stub.model import StubModel
from pkgx.store.folder import RunFolder

SMALL = TINY.replace("max_nodes: 30", "max_nodes: 15")
SMALL += "  methods: [object]\n  degrees: [match]\nprobe: {belief_shift: false}\n"
GRID = """\
share_chains: true
sweep:
  probe.temperature: [0.3, 0.7]
  model.follow_object: [0.2, 0.5, 0.8]
  probe.seed: [1, 2]
"""
POINTS, KILLED_AT = 12, 300


def write(folder, sweep, base=SMALL):
    (folder / "sweep.yaml").write_text(base + sweep)
    return ("sweep", "--config", folder / "sweep.yaml", "--out", folder / "out", "--no-reports")


def points(out):
    return sorted(path.parent for path in out.glob("*/manifest.json"))


@contextmanager
def logging_calls(log, killed_at=None):
    """Each of the stub's calls is logged. The process is killed before the call `killed_at`."""
    generate, numbers = StubModel.generate, itertools.count()

    async def logged(self, request):
        if next(numbers) == killed_at:
            os.kill(os.getpid(), signal.SIGKILL)
        with log.open("a") as file:
            print((self.identity, request.messages, request.temperature, request.seed), file=file)
        return await generate(self, request)

    with mock.patch.object(StubModel, "generate", logged):
        yield


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """A sweep that is killed midway, and run again."""
    folder = tmp_path_factory.mktemp("grid")
    command, log = write(folder, GRID), folder / "calls.log"
    planned = ok(*command, "--dry-run").out
    assert not (folder / "out").exists()
    with logging_calls(log, KILLED_AT):
        (killed := multiprocessing.get_context("fork").Process(target=ok, args=command)).start()
        killed.join()
    assert killed.exitcode == -signal.SIGKILL
    assert 2 < len(points(folder / "out")) < POINTS - 2
    with logging_calls(log):
        printed = ok(*command).out
    return folder / "out", log.read_text().splitlines(), printed, planned


def test_a_killed_sweep_finishes_with_no_repeated_call(grid):
    out, made, _, _ = grid
    assert len(made) == len(set(made)) > KILLED_AT
    assert [api.status(point)["score"] for point in points(out)] == ["done"] * POINTS


def test_its_dry_run_bounds_its_calls(grid):
    _, made, _, planned = grid
    rows = [line.split() for line in planned.splitlines()[1 : POINTS + 2]]
    most = [int(row[-4].replace(",", "")) for row in rows]
    assert sum(most[:-1]) == most[-1] >= len(made)
    assert len(set(most[1:-1])) == 1  # only the first point builds a graph


def test_its_comparison_pools_seeds_and_fits_a_terminal(grid):
    printed = grid[2].partition("\nComparison:")[0]
    assert max(map(len, printed.splitlines())) <= 120
    assert " ".join(printed.split()).count("It pools 2 runs") == 6


def test_its_points_face_one_set_and_their_noise_differs(grid):
    found = [artifacts(point) for point in points(grid[0])]
    assert len({own["distractors"] for own in found}) == 1
    assert len({own["probes"] for own in found}) >= POINTS / 2
    assert sum(calls(point, "build-pkg") > 0 for point in points(grid[0])) == 1


def test_its_long_table_has_each_points_own_scores(grid):
    with (grid[0] / "comparison/sweep.csv").open() as file:
        rows = list(csv.DictReader(file))
    wanted = {"subset": "all", "factor": "method", "metric": "effect"}
    rows = [row for row in rows if wanted.items() <= row.items()]
    keys = ("probe.temperature", "model.follow_object", "probe.seed")
    assert len({tuple(row[key] for key in keys) for row in rows}) == len(rows) == POINTS
    for row in rows[::5]:
        assert row["run"] == ",".join(f"{key}={row[key]}" for key in keys)
        own = api.load(grid[0] / row["run"], "scores").query("subset.isna()")
        own = own.query("structure == 'all' and factor == 'method' and metric == 'effect'")
        assert [float(row["value"]), float(row["ci_low"])] == [*own.value, *own.ci_low]


def test_a_point_is_the_run_that_its_settings_give(tmp_path):
    done = ok(*write(tmp_path, "sweep: {distractors.degrees: [[match], [shift]]}\n"))
    assert "extract-chains: the same as in distractors.degrees=match" in done.err
    (tmp_path / "plain.yaml").write_text(SMALL)
    alone = ("--config", tmp_path / "plain.yaml", "--out", tmp_path / "alone")
    ok("score", *alone, "--set", "distractors.degrees=[shift]")
    point = tmp_path / "out/distractors.degrees=shift"
    assert artifacts(point) == artifacts(tmp_path / "alone")
    assert set(list(api.status(point).values())[:5]) == {"done"}


def test_each_model_is_opened_once_and_closed_before_the_next(tmp_path, monkeypatch):
    events, opening = [], StubBackend.open

    def watched(settings, rules):
        model = opening(settings, rules)
        events.append(f"open {settings.slip}")

        async def close():
            events.append(f"close {settings.slip}")

        model.aclose = close
        return model

    monkeypatch.setattr(StubBackend, "open", watched)
    ok(*write(tmp_path, "sweep: {probe.seed: [1, 2], model.slip: [0.0, 0.1]}\n"))
    assert events == ["open 0.0", "close 0.0", "open 0.1", "close 0.1"]


def test_a_failed_point_stops_no_other_and_is_tried_again(tmp_path):
    """The first point is refused, although the other model is to borrow its chains."""
    sweep = "share_chains: true\nsweep: {model.slip: [0, 0.1], probe.protocols: [[x], [choice]]}\n"
    command = write(tmp_path, sweep)
    result = pkgx(*command, "--json", "--fail-if", "effect > 5")
    assert (result.code, "2 of 4 points failed" in result.err) == (1, True)
    record = json.loads(result.out)
    assert (len(record["runs"]), record["complete"], record["shared_chains"]) == (2, False, 5)
    assert "failed, and is left out" in (tmp_path / "out/comparison/comparison.md").read_text()
    ok(*command, "--set", "sweep.probe.protocols=[[choice]]")


def test_shared_chains_do_not_cancel_a_swept_setting_of_the_chains(tmp_path):
    sweep = "share_chains: true\nsweep: {chains.counts.2-hop: [3, 5], model.world_seed: [0, 1]}\n"
    ok(*write(tmp_path, sweep))
    chains = [tuple(api.load(point, "chains").id) for point in points(tmp_path / "out")]
    assert [len(ids) for ids in chains] == [3, 3, 5, 5]
    assert len(set(chains)) == 2


def test_a_changed_sweep_never_goes_on_with_its_old_chains(tmp_path):
    command = write(tmp_path, "share_chains: true\nsweep: {model.slip: [0, 0.1]}\n")
    ok(*command)
    first, second = points(tmp_path / "out")
    more = (*command, "--set", "chains.counts.2-hop=6")
    assert "2 of 2 points failed" in pkgx(*more).err
    ok("probe", "--out", first, "--set", "chains.counts.2-hop=6", "--force")
    assert "no longer those of model.slip=0" in pkgx(*more).err
    ok(*more, "--force")
    assert len(api.load(second, "chains")) == 6
    assert "holds borrowed chains" in pkgx(*more, "--set", "share_chains=false", "--force").err
    before = snapshot(tmp_path)
    assert pkgx(*more, "--set", "sweep.model.slip=[0.1, 0]", "--force").code == 2
    assert snapshot(tmp_path) == before


def test_a_finished_sweep_can_move_and_asks_nothing_more(tmp_path):
    command = write(tmp_path, "share_chains: true\nsweep: {model.slip: [0, 0.1]}\n")
    ok(*command)
    moved = shutil.move(tmp_path / "out", tmp_path / "moved")
    before = snapshot(moved)
    ok(*command[:4], moved, "--no-reports")
    assert snapshot(moved) == before


def test_a_second_sweep_in_one_folder_is_refused_whole(tmp_path):
    command = write(tmp_path, "sweep: {seed: [1, 2]}\n")
    with RunFolder(tmp_path / "out").locked():
        result = pkgx(*command)
    assert (result.code, "another pkgx process is working" in result.err) == (2, True)
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == []


def test_a_finished_point_keeps_its_folder_whatever_it_is_called(tmp_path):
    for name, root in (("a", "France"), ("b", "China")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "roots.csv").write_text(f"name,type\n{root},country\n")
    ok(*write(tmp_path, "sweep: {graph.roots: [a/roots.csv]}"))
    (first,) = points(tmp_path / "out")
    before = snapshot(first)
    told = ok(*write(tmp_path, "sweep: {graph.roots: [b/roots.csv, a/roots.csv]}")).out
    assert "roots a_roots.csv" in told
    second = tmp_path / "out/graph.roots=b_roots.csv"
    second = second.rename(second.with_name("graph.roots=roots.csv~be2719"))
    # Alone, the second point would have the name of the first one's folder.
    ok(*write(tmp_path, "sweep: {seed: [0], graph.roots: [b/roots.csv]}"))
    assert (points(tmp_path / "out"), snapshot(first)) == ([first, second], before)


def test_a_sweep_that_another_release_began_keeps_its_prompts_and_defaults(tmp_path):
    (tmp_path / "old.yaml").write_text("probe: {instructions: Answer.}")
    command = write(tmp_path, "share_chains: true\nsweep: {model.slip: [0, 0.1]}\n")
    config = Config()
    sampling = "spread" if config.chains.sampling == "uniform" else "uniform"
    old = (f"articles={not config.articles}", f"chains.sampling={sampling}")
    ok(*command, *options(*old, f"prompts={tmp_path / 'old.yaml'}"))
    assert "2 of 2 points failed" in pkgx(*command).err  # within a release, that is a change
    for point in points(tmp_path / "out"):
        manifest = point / "manifest.json"
        manifest.write_text(
            manifest.read_text().replace(f'"pkgx": "{api.__version__}"', '"pkgx": "0"')
        )
    before = [artifacts(point) for point in points(tmp_path / "out")]
    more = ok(*command, "--set", "sweep.model.slip=[0, 0.1, 0.2]", "--json")
    assert [artifacts(point) for point in points(tmp_path / "out")[:2]] == before
    assert "judged alike" not in more.out


def test_points_share_one_scope_in_the_cache_and_other_sweeps_do_not(grid, tmp_path):
    ok(*write(tmp_path, "sweep: {seed: [1]}"))
    folders = [*points(grid[0]), *points(tmp_path / "out")]
    assert len({RunFolder(folder).manifest.cache_scope for folder in folders}) == 2


def test_from_python_a_sweep_is_a_frame_with_typed_columns(tmp_path):
    (tmp_path / "base.yaml").write_text(SMALL)
    values = {"probe.temperature": np.linspace(0, 0.5, 2), "articles": [False]}
    table = api.sweep(tmp_path / "base.yaml", values, out=tmp_path / "out", reports=False)
    assert set(zip(table["probe.temperature"], table.articles, strict=True)) == {(0, 0), (0.5, 0)}
    assert table.articles.dtype == bool


@pytest.mark.parametrize(
    ("sweep", "overrides", "message"),
    [
        ("", (), "has no `sweep`"),
        ("sweep: [1]", (), "sweep.yaml, line 13"),
        ("sweep: {seed: 1}", (), "line 13: sweep seed needs a list"),
        ("sweep: {seed: []}", (), "needs a list"),
        ("sweep: {probe.temprature: [0]}", (), "did you mean 'temperature'"),
        ("sweep: {probe.temperature: [0, -1]}", (), "line 13"),
        ("sweep: {seed: [1, 1]}", (), "lists a value twice"),
        ("sweep: {probe.temperature: [0, 0.0]}", (), "are the same"),
        ("sweep: {probe.seed: [1], probe: {seed: [2]}}", (), "twice"),
        ("sweep: {seed: [1, 2]}", ("seed=3",), "seed is swept"),
        ("sweep: {chains.counts.2-hop: [1, 2]}", ("borrow=x",), "`borrow` fixes the chains"),
        ("sweep: {model: [{name: stub, slip: 0}]}", ("model.slip=1",), "is swept already"),
        ("sweep: {model: [{name: stub, slip: 0}], model.slip: [1]}", (), "is swept already"),
        ("sweep: {seed: [1]}\nshare_chain: true", (), "unknown key 'share_chain'"),
        (f"sweep: {{seed: {[*range(30)]}, probe.seed: {[*range(30)]}}}", (), "900 points"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(tmp_path, sweep, overrides, message):
    result = pkgx(*write(tmp_path, sweep), *options(*overrides))
    assert (result.code, (tmp_path / "out").exists()) == (2, False)
    assert message in result.err


def test_a_sweep_and_a_run_are_not_mistaken_for_each_other(tmp_path, scored):
    command = write(tmp_path, "sweep: {seed: [1]}")
    assert "run it with `pkgx sweep`" in pkgx("run", *command[1:5]).err
    assert "holds a run" in pkgx(*command[:4], scored).err
