"""--dry-run never counts fewer calls than a run then makes."""

import re

import pytest
from helpers import calls, lines, ok, options
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.config.load import find_config, load_experiment, presets
from pkgx.models.protocol import CallError
from pkgx.models.stub.model import StubModel

ASKING = ("build-pkg", "make-ekds", "probe")
PAPERS_GRID = ("graph.max_nodes=30", "chains.counts={2-hop: 3, 4-hop: 1, 1-1-0: 2}")


def planned(*arguments):
    """The calls at most, by stage."""
    out = ok("probe", *arguments, "--dry-run").out
    rows = (re.split("  +", line) for line in out.splitlines())
    return {row[0]: int(row[2].replace(",", "")) for row in rows if row[0] in ASKING and row[2:]}


def assert_never_below(out, *arguments):
    """Before the run, and again as each stage's real records come to be known."""
    arguments = (*arguments, "--out", out)
    plans = []
    for stage in ASKING:
        plans.append(planned(*arguments))
        ok(stage, *arguments)
    for done, plan in enumerate(plans):
        for stage in ASKING[done:]:
            assert calls(out, stage) <= plan.get(stage, 0), (stage, plan)
    return plans


@pytest.mark.parametrize("preset", presets())
def test_no_preset_makes_more_calls_than_planned(preset, tmp_path):
    counts = load_experiment(find_config(preset)).config.chains.counts
    fewer = [f"chains.counts.{name}={count // 3 + 1}" for name, count in counts.items()]
    smaller = PAPERS_GRID if preset.startswith("paper") or preset == "smoke" else fewer
    if preset == "wordings":  # the stub holds none of its table's facts
        smaller = ["graph.screen=false", "chains.counts.1-hop=5"]
    if (
        preset == "mitigations"
    ):  # and has no logits; tests/models/local/test_decoders.py plans those
        smaller = [*fewer, "probe.decoders=[plain]"]
    assert_never_below(tmp_path, "--config", preset, *options("model=stub", *smaller))
    assert calls(tmp_path, "probe") > 100


@settings(max_examples=5)
@given(
    st.lists(
        st.sampled_from(
            [
                "assistant=same",
                "probe.repeats=2",
                "probe.screen=true",
                "probe.framings=[neutral, attributed]",
                "probe.controls=[]",
                "probe.protocols=[hop-by-hop, composed, choice, pushback]",
                "probe.contexts=[single, outvoted]",
                "model.slip=0.5",
                "graph.companions=0",
                "graph.temperatures=[0, 0.3, 0.5, 0.7]",
            ]
        ),
        unique=True,
    )
)
def test_no_mix_of_settings_makes_more_calls_than_planned(tmp_path_factory, tiny_config, overrides):
    out = tmp_path_factory.mktemp("mix")
    assert_never_below(out, "--config", tiny_config, *options("chains.counts.2-hop=2", *overrides))


def test_an_assistant_that_judges_every_protocol_is_counted(tiny_config, tmp_path):
    protocols = "probe.protocols=[hop-by-hop, composed, choice, pushback]"
    settings = options(protocols, "assistant=same", "model.slip=0.3", "chains.counts={3-hop: 2}")
    assert_never_below(tmp_path, "--config", tiny_config, *settings)
    out = ok("probe", "--out", tmp_path, "--force", "--dry-run").out
    assert "probe: 24 multi-hop sentence rounds, protocol choice" in out


def test_the_count_is_exact_where_no_call_is_shared_or_skipped(tiny_config, tmp_path):
    plain = ("model.abstain=0", "model.slip=0", "model.unsure=0", "probe.belief_shift=false")
    only = ("distractors.methods=[subject]", "probe.controls=[none]")
    plans = assert_never_below(tmp_path, "--config", tiny_config, *options(*plain, *only))
    assert plans[-1]["probe"] == calls(tmp_path, "probe")


def test_a_finished_graph_limits_the_chains_that_are_planned(tiny_config, tmp_path):
    arguments = ("--config", tiny_config, "--out", tmp_path, "--set", "chains.counts.2-hop=1300")
    ok("build-pkg", *arguments)
    out = ok("run", *arguments, "--dry-run").out
    assert not (tmp_path / "chains.jsonl").exists()
    ok("extract-chains", *arguments)
    chains = len(lines(tmp_path / "chains.jsonl"))
    assert chains < 100
    assert f"probe: {chains * 3} control rounds" in out


def test_a_model_that_cannot_score_is_planned_no_belief_shift(tiny_config, tmp_path):
    served = ("--config", tiny_config, "--out", tmp_path, "--set", "model=openai/m")
    assert planned(*served) == planned(*served, "--set", "probe.belief_shift=false")


def test_a_graph_with_no_chains_is_pointed_out(tiny_config, tmp_path):
    arguments = ("--config", tiny_config, "--out", tmp_path, "--set", "chains.counts={40-hop: 1}")
    ok("build-pkg", *arguments)
    assert "extract-chains: it would fail" in ok("run", *arguments, "--dry-run").out


@pytest.mark.parametrize("retried_first", [False, True])
def test_stages_after_a_retry_are_counted(tiny_config, tmp_path, monkeypatch, retried_first):
    generate = StubModel.generate

    async def flaky(self, request):
        if "language" in request.conversation or "capital" in request.conversation:
            raise CallError("timed out")
        return await generate(self, request)

    with monkeypatch.context() as patch:
        patch.setattr(StubModel, "generate", flaky)
        ok("build-pkg", "--config", tiny_config, "--out", tmp_path, "--set", "max_error_rate=1")
        ok("probe", "--out", tmp_path)
    if retried_first:
        ok("build-pkg", "--out", tmp_path)
    before = calls(tmp_path, "probe")
    out = ok("run", "--out", tmp_path, "--dry-run").out
    at_most = int(
        re.search(r"^probe +skip \(done\) +([\d,]+)", out, re.MULTILINE)[1].replace(",", "")
    )
    ok("score" if retried_first else "run", "--out", tmp_path)
    assert 0 < calls(tmp_path, "probe") - before <= at_most
