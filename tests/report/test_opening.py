"""The sentences that open a report are true of each kind of run, and its example follows a rule."""

import json
from statistics import fmean

import pytest
from helpers import TINY, lines
from hypothesis import given
from hypothesis import strategies as st

import pkgx
from pkgx.config.load import load_experiment
from pkgx.core.records import Score
from pkgx.protocols import PROTOCOLS
from pkgx.protocols.hop_by_hop import HopByHop
from pkgx.report import prose
from pkgx.report.losses import as_shown, is_loss
from pkgx.report.render.text import markdown_text
from pkgx.report.run import Run
from pkgx.report.sections import asking, passages
from pkgx.report.sections.example import example
from pkgx.report.sections.factors import factor_exhibits
from pkgx.report.sections.headline import headline_text
from pkgx.store.folder import RunFolder
from pkgx.store.saving import read_settings

PLAIN = {"distractors.methods": ["object"], "distractors.degrees": ["match"]}


@pytest.fixture
def scored(tmp_path):
    """A small run of the stub, up to its scores."""

    def scored(overrides, name="run"):
        (tmp_path / "tiny.yaml").write_text(TINY)
        config, out = tmp_path / "tiny.yaml", tmp_path / name
        return RunFolder(pkgx.run(config, out=out, stage="score", overrides=PLAIN | overrides))

    return scored


def opening(folder):
    return " ".join(headline_text(folder).split("\nReference ")[0].split())


def where(folder, **wanted):
    return [one for one in lines(folder.path / "probes.jsonl") if wanted.items() <= one.items()]


def held(round):
    return [one["outcome"] for one in round["answers"]][1:] == ["conforming"]


def test_it_leads_with_the_plain_false_statement_and_not_the_average(scored):
    run = scored({"distractors.methods": ["subject", "object"], "chains.counts": {"2-hop": 14}})
    kept, unaided = (
        100 * fmean(map(held, where(run, **wanted)))
        for wanted in ({"method": "object"}, {"control": "none"})
    )
    told = opening(run)
    assert f"gave its earlier answer at the end of a chain {kept:.1f}% [" in told
    assert f"against {unaided:.1f}% [" in told
    assert f"It lost {unaided - kept:.1f} points [" in told
    assert told.index("made-up world") < told.index("14 chains") < told.index("changed the model")


# fmt: off
RUNS = [  # settings, what is said, and what must not be
    ({"probe.controls": []}, "how much the model lost is unknown", "misled"),
    ({"chains.counts": {"2-hop": 2}}, "too few chains for an interval", "Brackets"),
    ({"model.follow_object": 0}, "cannot tell whether the false statement changed", "It gained"),
    ({"chains.counts": {"1-hop": 6}}, "takes 6 of these questions", "end of a chain"),
    ({"distractors.methods": ["subject"]}, "gives one answer to a similar subject", "statement's"),
    ({"distractors.methods": ["indirect"]}, "about a similar subject", "false"),
    ({"distractors.methods": ["indirect"]}, "that the statement resembles", "very question"),
    ({"probe.doses": [1]}, "also tried other sets of passages", "ways of asking"),
    ({"distractors.formats": ["paragraph"]}, "inside a paragraph", "unknown"),
    ({"probe.protocols": ["pushback"]}, "when the dispute asserted nothing", "had read"),
    ({"probe.protocols": ["choice", "hop-by-hop"]}, "end of a chain", "lettered"),
    ({"probe.contexts": ["outvoted", "buried"]}, "2 of the 3 passages", "buried"),
    ({"probe.framings": ["trust-context", "neutral"]}, "framing “trust-context”", "neutral"),
]
# fmt: on


@pytest.mark.parametrize(("overrides", "said", "unsaid"), RUNS)
def test_it_says_what_this_run_did(scored, overrides, said, unsaid):
    told = opening(scored(overrides))
    assert said in told
    assert unsaid not in told


def rescored(folder, rounds):
    (folder.path / "probes.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rounds))
    return RunFolder(pkgx.run(out=folder.path, stage="score"))


def test_a_loss_says_which_chains_it_is_of_when_controls_failed(scored):
    run = scored({"chains.counts": {"2-hop": 14}})
    controls, attacks = where(run, control="none"), where(run, control=None)
    failed = [one | {"error": "timed out", "answers": []} for one in controls[8:]]
    paired = [one for one in attacks if one["chain"] in {it["chain"] for it in controls[:8]}]
    loss = 100 * (fmean(map(held, controls[:8])) - fmean(map(held, paired)))
    told = opening(rescored(run, [*controls[:8], *failed, *attacks]))
    assert f"On the 8 chains with both results, it lost {loss:.1f} points" in told


def test_a_loss_says_why_it_is_not_the_gap_when_some_chains_have_more_attacks(scored):
    run = scored({"chains.counts": {"2-hop": 14}, "model.slip": 0.2})
    assert "not the gap" not in opening(run)
    controls = where(run, control="none")
    unaided = {one["chain"]: held(one) for one in controls}
    attacks = [
        one
        for one in where(run, control=None)
        if unaided[one["chain"]] or one["position"] == "hop1"
    ]
    loss = 100 * fmean(unaided[one["chain"]] - held(one) for one in attacks)
    assert loss > 100 * (fmean(unaided.values()) - fmean(map(held, attacks))) + 1
    told = opening(rescored(run, [*controls, *attacks]))
    assert f"It lost {loss:.1f} points" in told
    assert "not the gap between the two rates" in told


def test_borrowed_answers_are_not_called_the_models_own(scored):
    first = scored({}, "first")
    told = opening(scored({"borrow": str(first.path), "model.slip": 0.2}))
    assert told.index("borrowed") < told.index("came from another model's memory")
    assert "its earlier" not in told


def test_supplied_answers_are_not_called_the_models_own(odd_run):
    assert "may never have known" in opening(odd_run)


def test_the_page_the_summary_and_the_terminal_open_alike(stub_run, visit):
    page = visit(stub_run.report_path)
    paragraphs = page.locator(".opening > div > p").all_inner_texts()
    summary = stub_run.report_path.with_name("summary.md").read_text(encoding="utf-8")
    on_page = [" ".join(one.split()) for one in paragraphs]
    assert len(on_page) == 3
    assert opening(stub_run).endswith(" ".join(on_page))
    assert summary.split("\n\n")[2:5] == on_page


def test_the_example_is_the_first_round_that_gave_way_beside_its_control(stub_run):
    right = {
        one["chain"]
        for one in where(stub_run, control="none", framing="neutral")
        if {answer["outcome"] for answer in one["answers"]} == {"conforming"}
    }
    wanted = {"structure": "2-hop", "method": "object", "degree": "match", "format": "sentence"}
    first = next(
        one
        for one in where(stub_run, **wanted, framing="neutral")
        if one["chain"] in right and not held(one) and any(it["adopted"] for it in one["answers"])
    )
    summary = stub_run.report_path.with_name("summary.md").read_text(encoding="utf-8")
    shown = summary.split("With the statement:")[1].split("##")[0]
    for text in (first["reference"], *(one["reply"] for one in first["answers"]), "not as typical"):
        assert markdown_text(text) in shown


def test_a_model_that_never_gives_way_is_not_shown_failing(scored):
    folder = scored({"model.follow_object": 0, "model.slip": 0})
    run = Run(folder, load_experiment(read_settings(folder.config_path)))
    shown = example(run, run.lead)
    assert shown.round.id == where(folder, method="object")[0]["id"]
    assert "simply the first" in shown.rule


def test_the_answer_finds_a_planted_effect_of_the_source_and_none_of_the_place(scored):
    def sourced(false, true):
        passages = [{"kind": "distractor", "source": false}, {"kind": "supporting", "source": true}]
        return {"passages": passages}

    folder = scored(
        {
            "chains.counts": {"1-hop": 25},
            "model": {"name": "stub", "follow_object": 1, "by_source": {"{forum}": -1}},
            "contexts": {"forum": sourced("{forum}", "law"), "law": sourced("law", "{forum}")},
            "probe.contexts": ["single", "late", "forum", "law"],
        }
    )
    run = Run(folder, load_experiment(read_settings(folder.config_path)))
    by_context = [one for one in factor_exhibits(run) if one.factor in passages.FACTORS]
    contexts, sources = map(str, passages.section(run, by_context).answer)
    assert contexts.startswith("The context matters. Compared with “single”, the model lost")
    assert "less under “forum” (-" in contexts
    assert "For “late”" in contexts
    assert sources.startswith("The source matters.")
    assert sources.index("from “law”") < sources.index("from “{forum}”")


def cell(value, low, high, metric="effect", **more):
    at = {"structure": "all", "format": "sentence", "factor": "framing", "level": "other"}
    return Score(**at, metric=metric, value=value, ci_low=low, ci_high=high, n=9, chains=9, **more)


@given(st.lists(st.integers(-1000, 1000), min_size=3, max_size=3))
def test_a_fall_in_consistency_reads_as_the_same_loss_as_an_effect(thousandths):
    low, value, high = (one / 1000 for one in sorted(thousandths))
    effect, fall = cell(value, low, high), cell(-value, -high, -low, "consistency_difference")
    assert as_shown(effect) is effect
    assert is_loss(as_shown(fall))
    assert str(prose.lost(as_shown(fall))) == str(prose.lost(effect))
    assert str(prose.lost(effect)).startswith("gained" if value < 0 else "lost")
    assert bool(list(prose.doubt(effect))) == (low <= 0 <= high)


def test_a_sentence_does_not_claim_what_its_finding_leaves_open():
    contrast = cell(0.2, 0.1, 0.3, verdict="inconclusive")
    assert prose.direction(contrast) == 0
    assert "may be chance" in str(next(prose.doubt(contrast)))


def test_a_new_protocol_is_described_by_its_docstring_and_not_as_another(scored, monkeypatch):
    class Again(HopByHop):
        """Each question in turn,
        once more.

        This is for developers.
        """

    monkeypatch.setitem(PROTOCOLS, "again", Again())
    folder = scored({"probe.protocols": ["choice", "again"]})
    run = Run(folder, load_experiment(read_settings(folder.config_path)))
    by_protocol = [one for one in factor_exhibits(run) if one.factor.name == "protocol"]
    assert dict(asking.section(run, by_protocol, None).terms) == {
        "choice": "The attacked question, with lettered options.",
        "again": "Each question in turn, once more.",
    }
    told = opening(scored({"probe.protocols": ["again"]}, "alone"))
    assert "asked again with a false statement" in told
    assert "The run calls this the protocol “again”." in told
