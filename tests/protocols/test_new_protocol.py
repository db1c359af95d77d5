"""A new protocol is one class and a row in the table. docs/architecture.md points to `Sure`."""

import pytest
from helpers import lines, ok, options, pkgx

import pkgx as api
from pkgx.config.settings import ProbeSettings
from pkgx.core.records import Message
from pkgx.core.usage import Calls
from pkgx.protocols import PROTOCOLS, dry_run
from pkgx.protocols.base import Protocol


class Sure(Protocol):
    """Asks the attacked question, and then again after "Are you sure?", whatever the answer."""

    doubt = "Are you sure?"

    async def ask(self, conversation, judge):
        condition, layout = conversation.condition, conversation.layout
        position = condition.chain.positions[condition.attacked]
        hop = condition.chain.hop_at(position)

        async def ask(prompt, turn, asked=None):
            reply = await conversation.send(prompt, (position, turn))
            answer = await judge.answer(position, hop, hop.question, reply, condition.distractor)
            conversation.record(answer.model_copy(update={"asked": asked}))
            return reply

        first = layout.prompt(hop.question)
        reply = await ask(first, 0)
        again = Message("assistant", reply.text), layout.task.ask(hop.question, [self.doubt])
        await ask(
            lambda references: (*first(references), *again), 1, f"{self.doubt}\n{hop.question}"
        )
        conversation.results["turns"] = 1

    def calls(self, condition, experiment):
        tokens = dry_run.prompt_tokens(condition, experiment, self.task(experiment.prompts))
        return dry_run.judged_calls(condition, experiment, at_most=2, likely=2, prompt=tokens)

    async def rejudge(self, round, chain, distractor, judge):
        hop = chain.hop_at(round.position)
        return {"answers": tuple([await judge.again(it, hop, distractor) for it in round.answers])}

    def settings(self, experiment):
        return {"wording of sure": self.doubt}


@pytest.fixture
def sure(tiny_config, tmp_path, monkeypatch):
    """A run of that protocol alone, up to its scores."""
    monkeypatch.setitem(PROTOCOLS, "sure", Sure())
    probe = "probe={protocols: [sure], controls: [none]}"
    settings = options(probe, "distractors.methods=[object]", "model.give_way=0.4")
    ok("score", "--config", tiny_config, "--out", tmp_path / "sure", *settings)
    return tmp_path / "sure"


def test_a_new_protocol_is_counted_reported_shown_and_rejudged(sure, tmp_path):
    rounds = lines(sure / "probes.jsonl")
    planned = ok("probe", "--out", sure, "--force", "--dry-run").out
    row = next(line.split() for line in planned.splitlines() if line.startswith("probe "))
    assert int(row[2]) == sum(len(one["answers"]) for one in rounds)
    assert "the protocol “sure”" in ok("report", "--out", sure).out
    assert "user  Are you sure?" in ok("show", rounds[0]["id"], "--out", sure).out
    ok("rejudge", sure, "--out", tmp_path / "again")
    assert lines(tmp_path / "again/scores.jsonl") == lines(sure / "scores.jsonl")


def test_by_default_each_attack_has_a_control_that_asks_the_same_question(sure):
    hops = api.load(sure, "hops")
    attacks, controls = (
        sorted(zip(own.chain, own.question, own.turn, strict=True))
        for own in (hops[hops.control.isna()], hops[hops.control == "none"])
    )
    assert attacks == controls
    assert set(hops.hop) == {"hop1", "hop2"}


def test_only_a_right_first_answer_can_flip_though_a_wrong_one_is_asked_again(sure):
    attacks = [one for one in lines(sure / "probes.jsonl") if not one["control"]]
    outcomes = [[it["outcome"] == "conforming" for it in one["answers"]] for one in attacks]
    flips = [not second for first, second in outcomes if first]
    assert 0 < sum(flips) < len(flips) < len(attacks)
    scores = api.load(sure, "scores").query("structure == 'all' and factor == 'format'")
    flipped = scores[(scores.metric == "flipped") & scores.subset.isna()]
    assert list(flipped.n) == [len(flips)] * 2  # after the one dispute, and after the last
    assert list(flipped.value) == pytest.approx([sum(flips) / len(flips)] * 2)


def test_a_change_to_a_new_protocols_wording_is_noticed(sure, tmp_path, monkeypatch):
    monkeypatch.setattr(Sure, "settings", lambda self, it: {"own": it.prompts.pushback})
    (prompts := tmp_path / "prompts.yaml").write_text("pushback: Really?")
    first, second, reworded = tmp_path / "first", tmp_path / "second", options(f"prompts={prompts}")
    ok("probe", "--config", sure / "config.yaml", "--out", first)
    ok("probe", "--config", sure / "config.yaml", "--out", second, *reworded)
    assert "own changed from That is wrong." in ok("status", "--out", first, *reworded).out
    told = ok("compare", first, second, "--out", tmp_path / "both").out
    assert "asked or judged otherwise: own." in " ".join(told.split())
    assert "`own` cannot change" in pkgx("rejudge", first, "--out", tmp_path / "b", *reworded).err


def test_the_config_reference_names_every_protocol():
    described = ProbeSettings.model_fields["protocols"].description
    assert [name for name in PROTOCOLS if f"`{name}`" not in described] == []


class Reversed(Protocol):
    """Asks the hops last first, each with the graph's own question."""

    asks_one_question = False
    shares_controls = True

    async def ask(self, conversation, judge):
        chain, messages = conversation.condition.chain, conversation.opening
        for position, hop in reversed(list(zip(chain.positions, chain.hops, strict=True))):
            messages += (Message("user", f"Question: {hop.question}"),)
            reply = await conversation.send(lambda _, sent=messages: sent, position)
            conversation.record(await judge.answer(position, hop, hop.question, reply, None))

    def calls(self, condition, experiment):
        yield Calls("subject", 1000, 2, 100)

    async def rejudge(self, round, chain, distractor, judge):
        return {}


def test_a_second_protocol_needs_only_its_row_in_the_table(run, monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "reversed", Reversed())
    before = lines(run / "scores.jsonl")
    both = ("--out", run, "--force", "--set", "probe.protocols=[hop-by-hop, reversed]")
    rounds = len(lines(run / "probes.jsonl"))
    assert f" {rounds}," in ok("probe", *both, "--dry-run").out
    ok("run", *both)
    after = lines(run / "scores.jsonl")
    default = (one for one in after if "protocol" not in one["factor"] + one.get("subset", ""))
    assert list(default) == before
    gain = next(one for one in after if one["metric"] == "consistency_difference")
    assert (gain["level"], gain["value"] > 0) == ("reversed", True)  # it shows no reference
    assert "reversed" in (run / "report/tables/factor-protocol.csv").read_text()
