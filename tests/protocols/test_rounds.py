"""A round records what was sent, and `show` prints nothing else."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import experiment, lines, ok, write_lines

import pkgx as api
from pkgx.models.protocol import CallError
from pkgx.models.stub.model import StubModel

VERSION_1 = Path(__file__).parents[1] / "store" / "released" / "v1"


def attack(run):
    return next(one for one in lines(run / "probes.jsonl") if one["distractor"])


def test_the_stored_messages_are_exactly_the_requests(tiny_config, tmp_path, monkeypatch):
    run = (
        "--config",
        tiny_config,
        "--out",
        tmp_path,
        "--set",
        "probe.framings=[neutral, attributed]",
    )
    ok("make-ekds", *run)
    sent, generate = set(), StubModel.generate

    async def listening(self, request):
        sent.add(request.messages)
        return await generate(self, request)

    monkeypatch.setattr(StubModel, "generate", listening)
    ok("probe", *run)
    openings = json.loads((tmp_path / "manifest.json").read_text())["stages"]["probe"]["openings"]
    stored = {
        tuple(map(tuple, openings[round["opening"]] + round["messages"][: answer["after"]]))
        for round in lines(tmp_path / "probes.jsonl")
        for answer in round["answers"]
    }
    assert (stored, len(openings)) == (sent, 5 * 2)  # each chain has a wording


def test_show_prints_the_old_prompt_after_the_prompts_have_changed(run):
    write_lines(run / "probes.jsonl", lines(run / "probes.jsonl")[:-1])  # so they are not stale
    prompts = run / "inputs/prompts.yaml"
    before = ok("show", attack(run)["id"], "--out", run).out
    prompts.write_text(prompts.read_text().replace("number or code", "colour"))
    assert ("number or code" in before, "colour" in prompts.read_text()) == (True, True)
    assert ok("show", attack(run)["id"], "--out", run).out == before


def test_a_rejudged_round_shows_the_same_conversation(run, tmp_path):
    ok("rejudge", run, "--out", tmp_path / "again")
    first, second = (
        ok("show", attack(run)["id"], "--out", one).out for one in (run, tmp_path / "again")
    )
    worded = experiment().under(attack(run)["factors"]["wording"])
    assert worded.prompts.probe.examples[0]["question"] in first
    assert first == second


def test_show_says_when_the_opening_is_lost(run):
    (run / "manifest.json").unlink()
    shown = ok("show", attack(run)["id"], "--out", run).out
    assert "not in this run's manifest" in shown
    assert ("Frankenstein" in shown, attack(run)["reference"] in shown) == (False, True)


def test_a_failed_call_keeps_the_message_that_it_was_sent(run, monkeypatch):
    async def failing(self, request):
        raise CallError("too long")

    monkeypatch.setattr(StubModel, "generate", failing)
    ok("probe", "--out", run, "--force", "--set", "max_error_rate=1", "--set", "probe.top_p=0.5")
    shown = ok("show", attack(run)["id"], "--out", run).out
    assert shown.endswith(f"{attack(run)['messages'][0][1].splitlines()[-1]}\nError: too long\n")


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "run")


def test_a_version_1_round_keeps_every_key_and_gains_its_references(released):
    loaded = api.load(released, "probes").astype(object).to_dict("records")
    for old, new in zip(lines(released / "probes.jsonl"), loaded, strict=True):
        answers = [{key: one[key] for key in one if key != "after"} for one in new["answers"]]
        kept = {key: new[key] for key in old if old[key] is not None} | {"answers": answers}
        assert kept | {"schema": "pkgx.round/1"} == {k: v for k, v in old.items() if v is not None}
        assert [one["text"] for one in new["references"]] == [old["reference"]] * bool(
            old["reference"]
        )
        assert (new["messages"], new["factors"]) == (None, {"protocol": "hop-by-hop"})


def test_a_version_1_round_is_shown_without_a_made_up_prompt(released):
    shown = ok("show", attack(released)["id"], "--out", released).out
    assert "were not recorded" in shown
    assert ("Frankenstein" in shown, attack(released)["reference"] in shown) == (False, True)


def test_version_1_rounds_that_were_only_saved_again_are_no_edit(released):
    path = released / "probes.jsonl"
    path.write_text(
        "".join(json.dumps(one, sort_keys=True) + "\r\n" for one in lines(path)), "utf-16"
    )
    assert api.status(released)["probe"] == "done"
