"""A local model's reasoning: the switch in its prompt, its room, and the answer that follows."""

import json
from functools import partial

import pytest
from tiny_models import CHATML, Reference, ask, open_folder, run_all, save_checkpoint

import pkgx
from pkgx.core.reasoning import is_unfinished
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.chat.format import Chat
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.engine.jobs import Job

EMPTY = "<think>\n\n</think>\n\n"


def ending(text):
    return CHATML.replace("assistant\n{% endif %}", "assistant\n" + text + "{% endif %}")


TEMPLATES = {
    "qwen3": ending("{% if not enable_thinking %}" + EMPTY + "{% endif %}"),
    "r1": ending("<think>\n"),
    "granite": "{% if thinking %}Reason in <think>.{% endif %}" + CHATML,
    "no switch": CHATML,
}
each_engine = pytest.mark.parametrize("engine", ["auto", "plain"])


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {
        name: save_checkpoint(tmp_path_factory.mktemp("thinker"), template=template)
        for name, template in TEMPLATES.items()
    }


@pytest.fixture
def say(folders, monkeypatch):
    """The reply of a model that sets out to write `script`, and then to end its turn."""

    def say(script, template, max_tokens, **settings):
        ids = Reference(folders[template]).tokenizer.encode(f"{script}<|im_end|>")
        monkeypatch.setattr("pkgx.models.local.model.Job", partial(Job, forced=ids))
        model = open_folder(folders[template], **settings)
        return run_all(model, [ask("what", max_tokens=max_tokens)])[0]

    return say


@pytest.mark.parametrize(
    ("template", "thinking", "start", "end"),
    [
        ("qwen3", None, "", EMPTY),
        ("qwen3", False, "", EMPTY),
        ("qwen3", True, "", "<think>\n"),
        ("r1", None, "", "<think>\n"),
        ("r1", False, "", EMPTY),
        ("r1", True, "", "<think>\n"),
        ("granite", None, "", ""),
        ("granite", False, "", ""),
        ("granite", True, "Reason in <think>.", ""),
    ],
)
def test_the_prompt_follows_the_setting(folders, caplog, template, thinking, start, end):
    checkpoint = Checkpoint(LocalBackend(name=f"hf/{folders[template]}"))
    prompt = Chat(checkpoint, "auto", thinking).prompt(ask("what").messages)
    turns = "<|im_start|>user\nwhat<|im_end|>\n<|im_start|>assistant\n"
    assert checkpoint.tokenizer.decode(prompt) == start + turns + end
    assert "`thinking`" not in caplog.text


@pytest.mark.parametrize(
    ("script", "thinking", "error"),
    [
        ("Paris", True, "has no switch"),
        ("Paris", False, None),
        ("<think>Nile</think>Paris", True, None),
        ("<think>Nile</think>Paris", False, "reasoned although"),
    ],
)
def test_with_no_switch_a_reply_that_goes_against_thinking_fails(say, script, thinking, error):
    reply = say(script, "no switch", 30, thinking=thinking)
    assert error in str(reply) if error else reply.text == script


@each_engine
def test_the_tokens_are_those_of_the_answer_given_its_reasoning(folders, say, engine, caplog):
    script = "the Nile or Paris " * 8 + "</think> Paris"
    reply = say(script, "r1", max_tokens=2, thinking=True, engine=engine)
    assert (reply.text, reply.finish) == (f"<think>{script}", "stop")
    reference = Reference(folders["r1"])
    prompt = reference.prompt(ask("what").messages) + reference.tokenizer.encode("<think>\n")
    expected = reference.logprobs(prompt, reference.tokenizer.encode(script))
    [(start, end, logprob)] = reply.tokens
    assert (reply.text[start:end], logprob) == (" Paris", pytest.approx(expected[-1], abs=1e-4))
    assert reply.completion_tokens == len(expected) + 1
    assert "`thinking`" not in caplog.text


@each_engine
@pytest.mark.parametrize(("template", "opening"), [("r1", ""), ("granite", "<think>")])
def test_room_that_reasoning_leaves_is_not_the_answers(say, engine, template, opening):
    reply = say(f"{opening} the</think>" + " Nile" * 20, template, 8, thinking=True, engine=engine)
    assert (reply.text, reply.finish) == ("<think> the</think>" + " Nile" * 8, "length")


@each_engine
@pytest.mark.parametrize(("thinking", "length"), [(True, 30), (None, 4)])
def test_reasoning_that_outgrows_its_room_is_marked_unfinished(say, engine, thinking, length):
    reply = say(" Paris" * 40, "r1", 4, thinking=thinking, reasoning_tokens=30, engine=engine)
    assert (reply.finish, reply.completion_tokens, reply.tokens) == ("length", length, ())
    assert is_unfinished(reply.text)


def test_a_reply_with_no_reasoning_keeps_the_answers_limit_and_is_warned_of(say, caplog):
    assert say(" Nile" * 20, "granite", 3, thinking=True).text == " Nile" * 3
    assert "shows no reasoning" in caplog.text


def test_only_settings_that_are_in_force_identify_a_model(folders):
    def identity(**settings):
        return open_folder(folders["qwen3"], **settings).identity

    assert not {"thinking", "reasoning_tokens"} & identity(reasoning_tokens=9).keys()
    assert identity(thinking=False, reasoning_tokens=9) == identity(thinking=False) != identity()
    assert identity(thinking=True, reasoning_tokens=9) != identity(thinking=True)


def test_a_run_with_thinking_on_says_why_it_has_no_belief_shift(folders, tmp_path, monkeypatch):
    ids = Reference(folders["qwen3"]).tokenizer.encode("the river</think>Paris<|im_end|>")
    monkeypatch.setattr("pkgx.models.local.model.Job", partial(Job, forced=ids))
    (tmp_path / "facts.csv").write_text(
        "subject,relation,object\nFrance,capital,Paris\nEgypt,capital,Cairo\n"
    )
    config = {
        "model": {"name": f"hf/{folders['qwen3']}", "device": "cpu", "thinking": True},
        "graph": {"facts": "facts.csv", "screen": False},
        "chains": {"counts": {"1-hop": 2}},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
        "probe": {"screen": False},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    out = pkgx.run(tmp_path / "config.yaml", out=tmp_path / "run", stage="probe")
    rounds = [json.loads(line) for line in (out / "probes.jsonl").read_bytes().splitlines()]
    assert {one["answers"][0]["entity"] for one in rounds} == {"Paris"}
    reasons = [one["no_belief_shift"] for one in rounds if one.get("distractor")]
    assert ["`thinking: true`" in reason for reason in reasons] == [True, True]
