"""A network in memory answers as it would for its owner, and is left as it was."""

import asyncio
import gc
import json
import random
import weakref
from copy import deepcopy
from functools import partial, wraps
from types import MethodType

import peft
import pytest
import torch
from helpers import calls, ok
from tiny_models import (
    END_OF_TEXT,
    END_OF_TURN,
    Reference,
    ask,
    assert_exact,
    one_fact_config,
    random_requests,
    run_all,
    with_adapter,
)
from transformers import AttentionInterface, AutoModelForCausalLM, GenerationMixin
from transformers.models.llama.modeling_llama import LlamaMLP, eager_attention_forward

import pkgx
from pkgx.models.local.engine.packed import PackedEngine
from pkgx.models.local.in_memory import obstacles, own_decoding
from pkgx.models.metered import MeteredModel
from pkgx.models.protocol import ScoreRequest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft")

REQUESTS = random_requests(random.Random(3), 6)
SCORE = ScoreRequest(ask("who wrote Hamlet").messages, "Paris river")
VECTOR = torch.linspace(-1, 1, 48)


def steer(module, inputs, output):
    return output + VECTOR.to(output)


def answers(reference, requests=REQUESTS, **options):
    model = pkgx.from_transformers(reference.network, reference.tokenizer, **options)
    return run_all(model.open(), requests)


@pytest.fixture
def llama(checkpoint):
    return Reference(checkpoint())


@pytest.fixture
def never_single(monkeypatch):
    monkeypatch.delattr("pkgx.models.local.in_memory.SingleEngine")


@pytest.mark.usefixtures("never_single")
@pytest.mark.parametrize("family", ["llama", "mpt", "gemma2", "qwen3.5"])
def test_edited_weights_run_on_the_fast_engine(checkpoint, family):
    reference = Reference(checkpoint(family))
    reference.network.get_input_embeddings().weight.data += VECTOR / 4
    assert_exact(reference, REQUESTS, answers(reference))


@pytest.mark.parametrize("family", ["mistral-sliding", "mpt", "lfm2", "rwkv"])
def test_a_hook_is_in_effect(checkpoint, family):
    reference = Reference(checkpoint(family))
    before = reference.score(SCORE)
    reference.network.get_input_embeddings().register_forward_hook(steer)
    assert reference.score(SCORE) != pytest.approx(before, abs=0.01)
    assert_exact(reference, REQUESTS, answers(reference))


def on_the_last_token(module, inputs, output):
    output[0, -1] += 3 * VECTOR


def on_the_prompts_start(module, inputs, output):
    if output.shape[1] > 1:
        output[:, :4] += 3 * VECTOR


@pytest.mark.parametrize("hook", [on_the_last_token, on_the_prompts_start])
def test_a_hook_that_singles_out_positions_acts_as_under_generate(llama, hook):
    llama.network.model.layers[0].register_forward_hook(hook)
    requests = [ask("who"), ask("who wrote Hamlet in year"), ask("who wrote Paris")]
    for request, reply in zip(requests, answers(llama, requests), strict=True):
        prompt = torch.tensor([llama.prompt(request.messages)])
        made = llama.network.generate(
            prompt,
            max_new_tokens=request.max_tokens,
            eos_token_id=[END_OF_TEXT, END_OF_TURN],
            output_logits=True,
            return_dict_in_generate=True,
        )
        expected = [logits.log_softmax(-1).max().item() for logits in made.logits]
        found = [token.logprob for token in reply.tokens]
        assert found == pytest.approx(
            expected[: len(expected) - (reply.finish == "stop")], abs=1e-4
        )


@pytest.mark.usefixtures("never_single")
def test_hooks_that_treat_tokens_alike_may_run_on_the_fast_engine(llama):
    for layer in llama.network.model.layers:
        layer.mlp.register_forward_hook(steer)
    assert_exact(llama, REQUESTS, answers(llama, per_token=True))


def test_a_false_claim_that_they_do_is_caught_by_the_trial(llama, caplog):
    llama.network.model.layers[0].register_forward_hook(on_the_prompts_start)
    assert_exact(llama, REQUESTS, answers(llama, per_token=True))
    assert "one prompt at a time" in caplog.text


def test_code_that_the_fast_engine_would_pass_by_rules_it_out(llama, monkeypatch):
    def found(change, per_token=True):
        change(network := deepcopy(llama.network))
        return " ".join(obstacles(network, network, per_token))

    def own_attention(network):
        AttentionInterface.register(
            "eager_own", lambda *given, **more: eager_attention_forward(*given, **more)
        )
        network.set_attn_implementation("eager_own")

    assert not found(lambda one: one(torch.tensor([[5]]), output_hidden_states=True), False)
    assert "has a hook" in found(lambda one: one.register_forward_hook(print))
    assert "was replaced" in found(lambda one: setattr(one.model.norm, "forward", abs))
    assert "attention function" in found(own_attention)
    with torch.nn.modules.module.register_module_forward_hook(lambda *_: None):
        assert "every module" in found(id)
    with monkeypatch.context() as patch:
        patch.setattr(f"{LlamaMLP.__module__}.eager_attention_forward", lambda *_: None)
        assert "attention function" in found(lambda one: one.set_attn_implementation("eager"))
    monkeypatch.setattr(LlamaMLP, "forward", wraps(LlamaMLP.forward)(lambda self, x: x))
    assert "mlp runs code of its own" in found(id, False)


@pytest.mark.usefixtures("never_single")
def test_a_peft_model_runs_with_its_adapter_on_or_off(llama):
    llama.network = with_adapter(llama.network)
    assert_exact(llama, REQUESTS, on := answers(llama))
    with llama.network.disable_adapter():
        assert_exact(llama, REQUESTS, off := answers(llama))
    assert on != off


def test_a_hook_on_the_network_inside_a_peft_model_is_in_effect(llama):
    def sharpen(module, inputs, output):
        output.logits *= 2

    network, whole = llama.network, with_adapter(llama.network)
    network.register_forward_hook(sharpen)
    results = run_all(pkgx.from_transformers(whole, llama.tokenizer).open(), [SCORE])
    assert_exact(llama, [SCORE], results)


@pytest.mark.parametrize("kind", [peft.PromptTuningConfig, peft.PrefixTuningConfig])
def test_a_learnt_prompt_runs_through_pefts_own_model(llama, kind):
    llama.network = with_adapter(llama.network, kind(task_type="CAUSAL_LM", num_virtual_tokens=3))
    requests = [ask("who"), ask("who wrote", temperature=1)]
    assert_exact(llama, requests, answers(llama, requests))


def steered_generate(self, *given, **options):
    with self.model.norm.register_forward_hook(steer):
        return GenerationMixin.generate(self, *given, **options)


class Steerer(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def generate(self, *given, **options):
        return steered_generate(self.network, *given, **options)


@pytest.mark.parametrize(
    "how", ["instance", "partial", "subclass", "wrapper", "under peft", "library", "sampling"]
)
def test_a_generate_that_would_never_be_called_is_refused(llama, monkeypatch, how):
    network = llama.network
    if how in ("instance", "under peft"):
        network.generate = MethodType(steered_generate, network)
    elif how == "partial":
        network.generate = partial(network.generate, suppress_tokens=[5])
    elif how == "subclass":
        network.__class__ = type("Steered", (type(network),), {"generate": steered_generate})
    elif how != "wrapper":
        name = "generate" if how == "library" else "_sample"
        monkeypatch.setattr(GenerationMixin, name, wraps(getattr(network, name))(lambda self: 0))
    llama.network = {"wrapper": Steerer, "under peft": with_adapter}.get(how, lambda it: it)(
        network
    )
    with pytest.raises(pkgx.InputError, match=r"would never run.*`pkgx\.from_function`"):
        answers(llama)


def test_a_generate_that_was_put_back_or_compiled_is_no_obstacle(llama):
    llama.network.generate = MethodType(GenerationMixin.generate, llama.network)
    assert_exact(llama, REQUESTS, answers(llama))
    assert not list(own_decoding(torch.compile(llama.network, backend="eager")))


def state_of(network, tokenizer):
    def shallow(value):
        return (
            {key: id(one) for key, one in value.items()} if isinstance(value, dict) else id(value)
        )

    return {
        "modules": [{k: shallow(v) for k, v in vars(one).items()} for one in network.modules()],
        "weights": [
            (one.sum().item(), one.dtype, one.requires_grad) for one in network.parameters()
        ],
        "config": (network.config.to_dict(), network.config._attn_implementation),
        "generation": network.generation_config.to_dict(),
        "tokenizer": (tokenizer.backend_tokenizer.to_str(), tokenizer.padding_side),
        "torch": (torch.get_rng_state().tolist(), torch.backends.cuda.cudnn_sdp_enabled()),
    }


@pytest.mark.parametrize("family", ["gemma2", "mpt", "qwen3.5"])
@pytest.mark.parametrize("hook", ["none", "keeps", "fails"])
def test_a_network_is_left_as_it_was(checkpoint, family, hook):
    reference, kept = Reference(checkpoint(family)), []
    network = reference.network = AutoModelForCausalLM.from_pretrained(
        checkpoint(family), dtype=torch.bfloat16
    ).train()
    network.get_input_embeddings().eval().requires_grad_(False)
    reference.tokenizer.backend_tokenizer.enable_truncation(4)
    hooks = {"keeps": lambda *given: kept.append(given[2]), "fails": lambda *_: 1 / 0}
    if hook in hooks:
        network.get_output_embeddings().register_forward_hook(hooks[hook])
    torch.backends.cuda.enable_cudnn_sdp(True)
    before = state_of(network, reference.tokenizer)

    [result] = answers(reference, [SCORE])
    assert state_of(network, reference.tokenizer) == before
    if hook == "fails":
        assert isinstance(result, pkgx.UserCodeError)
        assert "lambda *_: 1 / 0" in str(result)
    else:
        assert max(result) < 0
        assert not any(logits.is_inference() or logits.dtype != torch.float32 for logits in kept)


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_dropout_is_off_in_a_network_that_is_being_trained(checkpoint, engine):
    reference = Reference(checkpoint("gpt2"))
    reference.network.train()
    results = answers(reference, engine=engine)
    reference.network.eval()
    assert_exact(reference, REQUESTS, results)


def test_what_is_no_network_or_tokenizer_is_refused(llama):
    for network in (llama.tokenizer, llama.network.model):
        with pytest.raises(pkgx.InputError, match="takes a causal language model"):
            pkgx.from_transformers(network, llama.tokenizer)
    with pytest.raises(pkgx.InputError, match="its tokenizer, not a str"):
        pkgx.from_transformers(llama.network, "gpt2")
    with pytest.raises(pkgx.InputError, match="did you mean 'per_token'"):
        pkgx.from_transformers(llama.network, llama.tokenizer, per_tokens=True)


def test_a_hook_added_between_runs_changes_them_despite_a_shared_cache(
    llama, checkpoint, tmp_path, monkeypatch
):
    config, model = (
        one_fact_config(tmp_path),
        pkgx.from_transformers(llama.network, llama.tokenizer),
    )

    def rounds(name, model):
        shared = {"cache": tmp_path / "shared.sqlite"}
        seen.clear()
        pkgx.run(config, out=tmp_path / name, stage="probe", model=model, overrides=shared)
        return sorted(seen)

    async def generate(self, request, generate=MeteredModel.generate):
        seen.append((reply := await generate(self, request)).text)
        return reply

    seen = []  # a random model's replies are cut off, so no round stores them
    monkeypatch.setattr(MeteredModel, "generate", generate)

    async def in_a_notebook():
        return rounds("plain", model)

    plain = asyncio.run(in_a_notebook())
    assert plain == rounds("saved", f"hf/{checkpoint()}")
    llama.network.model.layers[0].register_forward_hook(steer)
    assert rounds("hooked", model) != plain
    assert calls(tmp_path / "hooked", "probe") > 0
    with pytest.raises(pkgx.InputError, match="has no `version`"):
        rounds("plain", model)

    ok("score", "--out", tmp_path / "hooked")
    assert pkgx.status(tmp_path / "hooked")["probe"] == "done"
    stages = json.loads((tmp_path / "hooked" / "manifest.json").read_text())["stages"]
    assert stages["probe"]["models"]["subject"]["dtype"] == "float32"


def test_a_version_with_no_name_still_tells_a_network_from_its_changed_self(llama):
    def name(network):
        return pkgx.from_transformers(network, llama.tokenizer, version=1).name

    names = [name(llama.network), name(deepcopy(llama.network))]
    llama.network.model.norm.register_forward_hook(steer)
    names += [name(llama.network), name(with_adapter(llama.network))]
    assert (names[0] == names[1], len(set(names))) == (True, 3)


def test_a_sweep_refuses_a_base_that_its_adapter_has_changed_in_place(llama, tmp_path):
    base = pkgx.from_transformers(llama.network, llama.tokenizer, name="base")
    tuned = pkgx.from_transformers(with_adapter(llama.network), llama.tokenizer, name="tuned")
    with pytest.raises(pkgx.InputError, match="wrap the same network"):
        pkgx.sweep("smoke", {"model": [base, tuned]}, out=tmp_path)


def test_the_cache_does_not_outlive_the_run(llama, monkeypatch):
    reserve, engines = PackedEngine.reserve, []

    def watched(engine, cache_bytes):
        engines.append(weakref.ref(engine._attention))
        reserve(engine, cache_bytes)

    monkeypatch.setattr(PackedEngine, "reserve", watched)
    gc.disable()
    try:
        answers(llama)
    finally:
        gc.enable()
    assert [engine() for engine in engines] == [None]


def test_tf32_is_off_during_a_run_and_on_again_after_it(llama):
    def is_on():
        matmul = torch.backends.cuda.matmul
        return matmul.fp32_precision == "tf32" if torch.__version__ >= "2.9" else matmul.allow_tf32

    seen = set()
    llama.network.register_forward_hook(lambda *_: seen.add(is_on()))
    torch.set_float32_matmul_precision("high")
    try:
        answers(llama, [SCORE])
        assert (seen, is_on()) == ({False}, True)
    finally:
        torch.set_float32_matmul_precision("highest")
