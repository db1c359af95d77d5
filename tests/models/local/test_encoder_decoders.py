"""T5 and its kind, against one whole forward pass for each token."""

import random
from dataclasses import replace
from functools import cache

import pytest
import torch
import transformers
from tiny_models import (
    ENCODER_DECODERS,
    Reference,
    ask,
    open_folder,
    random_requests,
    run_all,
    save_encoder_decoder,
    with_adapter,
)

from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.judge.confidence import confidence
from pkgx.models.protocol import CallError, ScoreRequest

REQUESTS = random_requests(random.Random(0), 24)
FLAN = "google/flan-t5-small"


class PlainLoop(Reference):
    """A prompt and its reply are one list, which the prompt's end of text divides."""

    def __init__(self, source):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self.network = transformers.AutoModelForSeq2SeqLM.from_pretrained(source).float()
        self.stops = (self.tokenizer.eos_token_id,)

    def prompt(self, messages):
        turns = [text if role == "system" else f"{role.title()}: {text}" for role, text in messages]
        return self.tokenizer.encode("\n".join([*turns, "Assistant:"]))

    @torch.inference_mode()
    def logits(self, ids):
        end = ids.index(self.stops[0]) + 1
        reply = [self.network.config.decoder_start_token_id, *ids[end:]]
        inputs = {
            "input_ids": torch.tensor([ids[:end]]),
            "decoder_input_ids": torch.tensor([reply]),
        }
        return self.network(**inputs, use_cache=False).logits[0].double()

    def score(self, request):
        turn = self.tokenizer.encode(request.continuation)
        logits = self.logits(self.prompt(request.messages) + turn)[:-1]
        return logits.log_softmax(-1)[range(len(turn)), turn].tolist()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return cache(lambda family: save_encoder_decoder(tmp_path_factory.mktemp(family), family))


def assert_same(reference, requests, results):
    """A plain transcript's reply is its first line, so only replies of one line are compared."""
    compared = 0
    for request, result in zip(requests, results, strict=True):
        if isinstance(request, ScoreRequest):
            assert result == pytest.approx(reference.score(request), abs=1e-4)
            continue
        text, finish, logprobs = reference.generate(request)
        if text.split() and "\n" not in text:
            assert (result.text, result.finish) == (text.lstrip(" "), finish)
            found = [token.logprob for token in result.tokens]
            assert found == pytest.approx(logprobs[-len(found) :], abs=1e-4)
            compared += 1
    assert compared > len(requests) / 2


@pytest.mark.parametrize("family", ENCODER_DECODERS)
@pytest.mark.parametrize("options", [{}, {"step_tokens": 1}, {"cache_gb": 3e-5}])
def test_replies_scores_and_decoding_rules_are_exact(saved, family, options):
    results = run_all(open_folder(saved(family), **options), REQUESTS[:9], REQUESTS[9:])
    assert_same(PlainLoop(saved(family)), REQUESTS, results)


def test_a_prompt_is_encoded_once_and_a_batch_survives_running_out_of_memory(saved, monkeypatch):
    stack = transformers.models.t5.modeling_t5.T5Stack
    forward, encoded, decoded = stack.forward, [], []

    def counted(self, input_ids, **options):
        (decoded if self.is_decoder else encoded).append(len(input_ids))
        if self.is_decoder and len(decoded) == 5:
            raise torch.OutOfMemoryError
        return forward(self, input_ids, **options)

    with monkeypatch.context() as patch:
        patch.setattr(stack, "forward", counted)
        results = run_all(open_folder(saved("t5")), REQUESTS, REQUESTS)
    assert_same(PlainLoop(saved("t5")), REQUESTS * 2, results)
    assert sum(encoded) == 1 + len({request.messages for request in REQUESTS})  # with the trial
    assert max(decoded) > 4


@pytest.mark.cuda
@pytest.mark.parametrize("family", ENCODER_DECODERS)
def test_they_are_exact_on_a_gpu(saved, family):
    model = open_folder(saved(family), device="cuda", dtype="float32")
    assert_same(PlainLoop(saved(family)), REQUESTS, run_all(model, REQUESTS))


def test_an_adapter_is_in_effect(saved, tmp_path):
    reference = PlainLoop(saved("t5"))
    reference.network = with_adapter(reference.network)
    reference.network.save_pretrained(tmp_path)
    assert_same(reference, REQUESTS, run_all(open_folder(tmp_path), REQUESTS))


def test_one_with_experts_is_refused(tmp_path, monkeypatch):
    sizes = ENCODER_DECODERS["t5"] | {"num_decoder_layers": 2, "num_experts": 2}
    monkeypatch.setitem(ENCODER_DECODERS, "switch_transformers", sizes)
    folder = save_encoder_decoder(tmp_path, "switch_transformers")
    (error,) = run_all(open_folder(folder), [ask("who")])
    assert "cannot run this kind of encoder-decoder" in str(error)


def test_a_text_to_go_on_with_is_refused(saved):
    request = replace(ask(""), messages=(Message("text", "the capital of France is"),))
    (error,) = run_all(open_folder(saved("t5")), [request])
    assert isinstance(error, InputError)
    assert "continuation" in str(error)


def test_flan_t5_has_the_confidence_of_all_its_answers_tokens():
    """It writes a word that it has no token for as a lone space, and then the letters."""
    reference = PlainLoop(FLAN)
    requests = [ask(f"Repeat this word: {word}", max_tokens=12) for word in ("Paris", "ebony")]
    unspellable = ScoreRequest(requests[0].messages, "北京")
    copied = ask("Repeat this word: Reykjavík", max_tokens=12)
    *replies, unscored, unread = run_all(open_folder(FLAN), [*requests, unspellable, copied])
    for request, reply in zip(requests, replies, strict=True):
        text, _, logprobs = reference.generate(request)
        assert reply.text == text
        whole = confidence(reply.tokens, (0, len(text)))
        assert whole == pytest.approx(torch.tensor(logprobs).sum().exp().item(), rel=1e-3)
    assert any(
        not reference.tokenizer.decode(reference.tokenizer.encode(r.text)[0]) for r in replies
    )
    assert "<unk>" in reference.generate(copied)[0]
    assert {type(unscored), type(unread)} == {CallError}
