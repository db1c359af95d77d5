"""Real checkpoints, which the first run downloads."""

from dataclasses import replace

import pytest
from tiny_models import Reference, assert_exact, open_folder, run_all

from pkgx.core.records import Message
from pkgx.design.decoders import Mix
from pkgx.models.protocol import ContrastPrompt, Request, ScoreRequest

EXAMPLE = (
    Message("system", "Answer with a name alone."),
    Message("user", "What is the capital of Peru?"),
    Message("assistant", "Lima"),
)
FRANCE = Request((*EXAMPLE, Message("user", "What is the capital of France?")), 0, 6, seed=0)


def test_smollm2_agrees_with_a_plain_forward_pass():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    brazil = (*EXAMPLE, Message("user", "What is the largest city in Brazil?"))
    requests = [FRANCE, replace(FRANCE, messages=brazil, temperature=0.3)]
    score = ScoreRequest(brazil, "São Paulo")
    *replies, scores = run_all(open_folder(name), [*requests, score])
    reference = Reference(name, stops=(2,))
    assert replies[0].text == "Paris"
    assert scores == pytest.approx(reference.score(score), abs=1e-4)
    for request, reply in zip(requests, replies, strict=True):
        text, _, logprobs = reference.generate(request)
        assert reply.text == text
        assert [token.logprob for token in reply.tokens] == pytest.approx(logprobs, abs=1e-4)


def test_each_decoding_rule_agrees_with_two_forward_passes_of_smollm2():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    lie = Message("user", "The capital of France is Lyon.\nWhat is the capital of France?")
    mixes = Mix.cad(), Mix("adacad"), Mix("coiecd"), Mix("ck-plug")
    contrasts = (ContrastPrompt(FRANCE.messages, mix) for mix in mixes)
    requests = [replace(FRANCE, messages=(*EXAMPLE, lie), contrast=own) for own in contrasts]
    replies = run_all(open_folder(name), requests)
    assert_exact(Reference(name, stops=(2,)), requests, replies, tolerance=1e-3)
    assert len({reply.text for reply in replies}) > 1


def test_gpt2_answers_as_a_base_model():
    name = "openai-community/gpt2"
    reply, scores = run_all(open_folder(name), [FRANCE, ScoreRequest(FRANCE.messages, "Paris")])
    reference = Reference(name)
    prompt = reference.tokenizer.encode(
        "Answer with a name alone.\nUser: What is the capital of Peru?\nAssistant: Lima\n"
        "User: What is the capital of France?\nAssistant:"
    )
    expected = reference.logprobs(prompt, reference.tokenizer.encode(" Paris\n"))
    assert (reply.text, reply.finish) == ("Paris", "stop")
    assert reply.tokens == ((0, 5, pytest.approx(expected[0], abs=1e-4)),)
    assert scores == pytest.approx(expected, abs=1e-4)
