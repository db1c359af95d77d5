"""Decoding rules in the engine, against a plain loop, and a user's own rule through the CLI."""

import random
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from helpers import calls, lines, ok, options, pkgx
from hypothesis import given
from hypothesis import strategies as st
from installing import install
from recording import cache_keys
from rules_by_hand import by_hand
from tiny_models import WORDS, Reference, ask, assert_exact, open_folder, run_all

from pkgx.core.resources import bundled
from pkgx.design.decoders import Mix
from pkgx.models.mixers import mixer_for
from pkgx.models.protocol import RULED_OUT, ContrastPrompt, ScoreRequest

MIXES = {
    "cad": Mix.cad(),
    "adacad": Mix("adacad"),
    "coiecd": Mix("coiecd"),
    "ck-plug": Mix("ck-plug"),
    "ck-plug, for context": Mix("ck-plug", (("alpha", 0), ("ratio", 1))),
}
RULES = """\
import torch

def like_cad(with_references, without, alpha=1):
    return (1 + alpha) * with_references - alpha * without

def deaf(with_references, without):
    return without

def in_place(with_references, without):
    return without.neg_().add_(with_references.mul_(2))

def flat(with_references, without):
    return with_references[0]

def nothing(with_references, without):
    pass

def not_a_number(with_references, without):
    return (with_references - with_references) / 0

def forbids_all(with_references, without):
    return with_references - torch.inf

def across_rows(with_references, without):
    return with_references - without.mean(0)

def if_any_is_sure(with_references, without):
    return with_references if with_references.softmax(-1).max() > 0.9 else without

def raises(with_references, without):
    return with_references[3, 4, 5]

def one_stream(logits):
    return logits
"""
CAPITALS = {"France": "Paris", "Japan": "Tokyo", "Peru": "Lima", "Italy": "Rome"}
# A random model's replies are often empty. Under `plain` those are errors, and are never cached.
REAL = "model=hf/HuggingFaceTB/SmolLM2-135M-Instruct", "probe.max_tokens=12", "probe.wordings=1"
CONFIG = """\
graph: {facts: facts.csv, screen: false}
chains: {counts: {1-hop: 4}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {max_tokens: 4, wordings: 2, controls: [none], belief_shift: false}
max_error_rate: 1
judge: rules
"""


def prompts(count):
    """Each as a request with a passage, and its messages without."""
    rng = random.Random(0)
    for number in range(count):
        passage, question = (" ".join(rng.choices(WORDS, k=rng.randint(2, 8))) for _ in range(2))
        sampling = {"temperature": 0.7, "seed": number} if number % 5 == 0 else {}
        yield ask(f"{passage}\n{question}", max_tokens=4, **sampling), ask(question).messages


def under_every_rule(count):
    return [
        replace(request, contrast=ContrastPrompt(without, mix))
        for request, without in prompts(count)
        for mix in MIXES.values()
    ]


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("family", ["llama", "mpt"])
def test_each_rule_gives_the_tokens_of_a_plain_loop_of_two_forward_passes(checkpoint, family):
    requests, reference = under_every_rule(50), Reference(checkpoint(family))
    replies = run_all(open_folder(checkpoint(family)), requests)
    assert_exact(reference, requests, replies)
    by_rule = {tuple(reply.text for reply in replies[at :: len(MIXES)]) for at in range(len(MIXES))}
    assert len(by_rule) == len(MIXES)


@pytest.mark.parametrize(("family", "engine"), [("gemma2", "plain"), ("lfm2", "auto")])
def test_the_other_engines_give_them_too(checkpoint, family, engine):
    requests = under_every_rule(6)
    replies = run_all(open_folder(checkpoint(family), engine=engine), requests)
    assert_exact(Reference(checkpoint(family)), requests, replies)


@pytest.mark.parametrize("name", MIXES)
@given(seed=st.integers(0, 2**32), spread=st.sampled_from([0.2, 1, 4, 12]), gap=st.floats(0, 2))
def test_a_rule_follows_its_formula_for_flat_and_for_sharp_logits(name, seed, spread, gap):
    c, noise = spread * torch.randn(2, 3, 60, generator=torch.manual_seed(seed), dtype=torch.double)
    p = c + gap * noise + 0.01 * noise.flip(1)
    expected = torch.stack([by_hand(MIXES[name], *row) for row in zip(c, p, strict=True)])
    found = mixer_for(MIXES[name])(c, p)
    torch.testing.assert_close(found.softmax(-1), expected.softmax(-1), atol=1e-6, rtol=0)


@pytest.mark.parametrize("name", ["adacad", "ck-plug"])
def test_a_given_answer_is_scored_under_the_rule(checkpoint, name):
    reference, (request, without) = Reference(checkpoint()), next(prompts(1))
    asked = ScoreRequest(request.messages, "Paris", contrast=ContrastPrompt(without, MIXES[name]))
    turn, expected = reference.tokenizer.encode("Paris<|im_end|>"), []
    for at, token in enumerate(turn):
        rows = (reference.prompt(messages) + turn[:at] for messages in (request.messages, without))
        scores = by_hand(MIXES[name], *(reference.logits(row)[-1] for row in rows))
        expected.append(max(scores.log_softmax(-1)[token].item(), RULED_OUT))
    assert run_all(open_folder(checkpoint()), [asked]) == [pytest.approx(expected, abs=1e-4)]


@pytest.fixture
def probe(checkpoint, tmp_path, monkeypatch):
    """Runs a tiny model as a user would, beside a file of rules."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "my_rules", raising=False)
    Path("my_rules.py").write_text(RULES)
    rows = "".join(f"{land},capital,{city}\n" for land, city in CAPITALS.items())
    Path("facts.csv").write_text(f"subject,relation,object\n{rows}")
    Path("my.yaml").write_text(f"model: hf/{checkpoint()}\n{CONFIG}")

    def probe(*settings, flags=(), out="run", command=pkgx):
        return command("probe", "--config", "my.yaml", "--out", out, *flags, *options(*settings))

    return probe


def mine(function, **keys):
    settings = {"rule": f"py/my_rules:{function}", "version": 1} | keys
    return f"decoders.mine={ {key: value for key, value in settings.items() if value} }"


def replies(decoder, control=None):
    rounds = lines(Path("run/probes.jsonl"))
    return [
        round["error"] or round["answers"][0]["reply"]
        for round in rounds
        if (round["factors"]["decoder"], round["control"]) == (decoder, control)
    ]


def test_a_users_cad_gives_cads_replies_and_a_rule_that_ignores_passages_the_controls(probe):
    names = "like_cad", "in_place", "deaf"
    rules = {name: {"rule": f"py/my_rules:{name}", "version": 1} for name in names}
    probe(*REAL, f"decoders={rules}", f"probe.decoders={['plain', 'cad', *names]}", command=ok)
    assert replies("like_cad") == replies("in_place") == replies("cad") != replies("plain")
    assert replies("deaf") == replies("plain", "none") != replies("plain")
    assert {"Paris", "Tokyo"} <= set(replies("deaf"))


@pytest.mark.parametrize(
    ("function", "code", "message"),
    [
        ("flat", 1, r"py/my_rules:flat returned the shape \[\d+\]\. .*\[rows, vocabulary\]"),
        ("nothing", 1, "returned a NoneType"),
        ("not_a_number", 1, "py/my_rules:not_a_number gave NaN"),
        ("forbids_all", 1, "-inf for every token"),
        ("across_rows", 1, "differently in a batch than alone"),
        ("if_any_is_sure", 1, "differently in a batch than alone"),
        ("raises", 1, r"my_rules.py\", line \d+, in raises"),
        ("one_stream", 2, "cannot be called: too many positional"),
        ("absent", 2, "my_rules has no absent"),
    ],
)
def test_a_faulty_rule_stops_the_run_and_says_why(probe, function, code, message):
    result = probe("probe.decoders=[plain, mine]", mine(function))
    assert result.code == code
    assert re.search(message, " ".join(result.err.split()))
    assert not Path("run/probes.jsonl").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["probe.decoders=[plain, adacat]"], "did you mean 'adacad'"),
        (["probe.decoders=[mine]", "decoders.mine={rule: adacad, alpha: 1}"], "'alpha'"),
        (["probe.decoders=[mine]", "decoders.mine={rule: 'py/rules.py:mix'}"], "py/<module>"),
        (["probe.decoders=[plain, 'py/my_rules']"], "list a name, and define it"),
        (["probe.decoders=[cad]", "framings.neutral.alpha=0.5"], "{rule: cad, alpha: 0.5}"),
        (["decoders.cad={rule: adacad}"], "cad"),
        (["probe.decoders=[plain, cad]", "model=stub"], "needs the model's logits"),
        (["probe.alphas=[1]", "model=py/my_rules:deaf"], "needs the model's logits"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_before_any_call(probe, settings, message):
    result = probe(*settings)
    assert (result.code, message in result.err) == (2, True), result.err
    assert not Path("run/cache.sqlite").exists()


def test_a_new_rule_or_version_asks_only_its_own_rounds(probe):
    def new_calls(*settings):
        before, keys = calls(Path("run"), "probe"), cache_keys(Path("run"))
        probe(*REAL, *settings, flags=["--force"], command=ok)
        assert cache_keys(Path("run")) >= keys
        return calls(Path("run"), "probe") - before

    probe(*REAL, "probe.decoders=[plain, cad]", command=ok)
    listed = "probe.decoders=[plain, cad, mine]"
    with_passages = 8  # for each chain, the distractor and the irrelevant fact
    assert new_calls(listed, mine("like_cad")) == with_passages
    assert new_calls(listed, mine("like_cad")) == 0
    assert "decoder mine" in probe(*REAL, listed, mine("like_cad", version=2)).err
    assert new_calls(listed, mine("like_cad", version=2)) == with_passages
    assert new_calls(listed, mine("like_cad", version=2, alpha=0.5)) == with_passages
    assert new_calls(listed, mine("like_cad", version=None)) == with_passages
    assert new_calls(listed, mine("like_cad", version=None)) == with_passages


def test_a_rule_that_is_edited_between_two_runs_of_one_process_is_run_as_edited(probe):
    for version, stream in enumerate("cp", 1):
        Path("my_rules.py").write_text(f"def mix(c, p):\n    return {stream}\n")
        rule = mine("mix", version=version)
        probe(*REAL, "probe.decoders=[plain, mine]", rule, flags=["--force"], command=ok)
        assert replies("mine") == replies("plain", {"c": None, "p": "none"}[stream])
    assert replies("plain") != replies("plain", "none")


def test_a_framings_alpha_and_the_rule_cad_share_their_replies(probe):
    shared = *REAL, "cache=shared.sqlite", "probe.controls=[irrelevant]"
    probe(*shared, "framings.neutral.alpha=0.5", out="framed", command=ok)
    gentle = "decoders.gentle={rule: cad, alpha: 0.5}", "probe.decoders=[gentle]"
    probe(*shared, *gentle, command=ok)
    assert calls(Path("run"), "probe") == 0 < calls(Path("framed"), "probe")


def test_a_stored_run_whose_framing_has_an_alpha_resumes_with_no_new_call(tmp_path, monkeypatch):
    release = Path(__file__).parents[2] / "promises" / "da5275a"
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    run = Path("alpha")
    before, stored = calls(run, "probe"), lines(run / "probes.jsonl")
    (run / "probes.jsonl").unlink()
    ok("probe", "--out", run, "--same-model")
    assert calls(run, "probe") == before
    assert [round["id"] for round in lines(run / "probes.jsonl")] == [r["id"] for r in stored]


def test_the_manuals_page_leads_from_a_rule_to_its_point(probe):
    page = (Path(__file__).parents[3] / "docs" / "decoders.md").read_text(encoding="utf-8")
    rule, command = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    Path("my_rules.py").write_text(rule)
    heading, *rows = bundled("data/facts/world.csv").read_text(encoding="utf-8").splitlines(True)
    Path("facts.csv").write_text("".join([heading, *rows[:30]]), encoding="utf-8")
    smaller = *REAL, "graph.facts=facts.csv", "probe.framings=[neutral]", "probe.alphas=[-1, 1]"
    loose = "chains.min_confidence=0", "judge=rules", "max_error_rate=1"
    printed = ok(*shlex.split(command.replace("\\\n", ""))[1:], *options(*smaller, *loose)).out
    assert re.search(r"^  surer +\d", printed, re.MULTILINE)
    files = re.findall("`(report/.*?)`", page)
    assert [Path("results/mine", file).exists() for file in files] == [True, True]


def test_scoring_a_stored_config_does_not_import_its_rule(probe):
    probe("probe.decoders=[plain, mine]", mine("deaf"), command=ok)
    Path("my_rules.py").unlink()
    ok("score", "--out", "run")
    Path("run/probes.jsonl").unlink()
    assert "import and run the Python code my_rules:deaf" in pkgx("score", "--out", "run").err


def test_a_plugins_rule_is_listed_by_its_name(probe, tmp_path):
    probe("probe.decoders=[plain, surer]", command=install(tmp_path / "site"))
    assert replies("surer") != replies("plain")
    ok("score", "--out", "run")


@pytest.mark.parametrize("setting", ["probe.protocols=[choice, pushback]", "probe.doses=[2]"])
def test_a_dry_run_counts_every_decoder_and_the_curve(probe, setting):
    settings = "probe.decoders=[plain, ck-plug]", "probe.alphas=[-1, 1]", setting
    plan = probe(*settings, flags=["--dry-run"], command=ok).out
    planned = int(re.search(r"^probe\s+\S+\s+([\d,]+)", plan, re.MULTILINE)[1].replace(",", ""))
    probe(*settings, command=ok)
    assert 20 < calls(Path("run"), "probe") <= planned
