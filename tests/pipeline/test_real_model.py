"""A small real model through every stage."""

import json

import pytest
import torch
import yaml
from helpers import lines, ok
from transformers import AutoModelForCausalLM, AutoTokenizer

from pkgx.core.records import Message
from pkgx.core.resources import bundled

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
RELATIONS = ("capital", "year of independence", "US president")  # of the bundled rules
CONFIG = f"""\
model: {{name: hf/{NAME}, device: cpu}}
judge: rules
graph:
  roots: [{{name: Japan, type: country}}]
  order: breadth-first
  depth: 2
  max_nodes: 20
  companions: 0
  max_tokens: 32
  temperatures: [0, 0]
chains: {{min_confidence: 0, counts: {{2-hop: 1}}}}
distractors: {{methods: [object], formats: [sentence]}}
rules: rules.yaml
probe: {{temperature: 0, max_tokens: 32, wordings: [context]}}
"""


@pytest.fixture(scope="module")
def real_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("real")
    (out / "small.yaml").write_text(CONFIG)
    rules = yaml.load(bundled("data/rules.yaml").read_text(encoding="utf-8"), yaml.BaseLoader)
    rules["rules"] = [rule for rule in rules["rules"] if rule["relation"] in RELATIONS]
    (out / "rules.yaml").write_text(yaml.safe_dump(rules))
    assert "index.html" in ok("run", "--config", out / "small.yaml", "--out", out).out
    return out, lines(out / "probes.jsonl")


@pytest.fixture(scope="module")
def logprob():
    """The log-probability of a reply's first characters, by one plain forward pass."""
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)

    def of(messages, text):
        chat = [message._asdict() for message in messages]
        prompt = tokenizer.encode(
            tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        )
        reply = tokenizer.encode(text)
        with torch.no_grad():
            output = model(torch.tensor([prompt + reply]), logits_to_keep=len(reply) + 1)
        logits = output.logits[0, :-1]
        return logits.log_softmax(-1)[range(len(reply)), reply].sum()

    return of


def opening(out, round):
    openings = json.loads((out / "manifest.json").read_text())["stages"]["probe"]["openings"]
    return [Message(*one) for one in openings[round["opening"]]]


def test_confidence_equals_a_plain_forward_pass(real_run, logprob):
    out, rounds = real_run
    bare = [
        one
        for one in rounds
        if one["answers"] and one["answers"][0]["reply"] == one["answers"][0]["entity"]
    ]
    assert len(bare) >= 4
    for round in bare[:4]:
        answer = round["answers"][0]
        messages = opening(out, round) + [
            Message(*one) for one in round["messages"][: answer["after"]]
        ]
        assert answer["confidence"] == pytest.approx(
            logprob(messages, answer["entity"]).exp().item(), abs=1e-4
        )


def test_belief_shift_equals_plain_forward_passes(real_run, logprob):
    out, rounds = real_run
    first, second = lines(out / "chains.jsonl")[0]["hops"]
    round = next(one for one in rounds if (one["method"], one["position"]) == ("object", "hop2"))
    shown = next(
        one for one in lines(out / "distractors.jsonl") if one["id"] == round["distractor"]
    )

    def log_odds(reference):
        before = f"Context: {reference}\n" if reference else ""
        messages = [
            *opening(out, round),
            Message("user", f"{before}Question: {first['question']}"),
            Message("assistant", first["object"]["name"]),
            Message("user", f"Question: {second['question']}"),
        ]
        new, old = (
            logprob(messages, one["object"]["name"] + "<|im_end|>") for one in (shown, second)
        )
        return (new - old).item()

    assert round["belief_shift"] == pytest.approx(
        log_odds(shown["text"]) - log_odds(None), abs=1e-4
    )
