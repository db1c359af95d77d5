"""Tiny random checkpoints, and the slowest, plainest way to run them: the tests' reference."""

import asyncio

import numpy as np
import pytest
import torch
import transformers
from rules_by_hand import by_hand
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from pkgx.core.records import Message
from pkgx.design.decoders import Mix
from pkgx.models.local.backend import LocalBackend
from pkgx.models.protocol import ContrastPrompt, Request, ScoreRequest

WORDS = "what is the capital of France Paris river Nile Egypt who wrote Hamlet in year".split()  # noqa: SIM905
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
END_OF_TEXT, START_OF_TURN, END_OF_TURN = range(3)

_SIZE = {"hidden_size": 48, "num_attention_heads": 6, "num_hidden_layers": 2}
_LLAMA = _SIZE | {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
_WINDOW = {"use_sliding_window": True, "sliding_window": 9, "max_window_layers": 1}
_HALF_SLIDING = {"sliding_window": 20, "layer_types": ["sliding_attention", "full_attention"]}
_CAPS = {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 4.0}
_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
_LLAMA4 = {"attention_chunk_size": 20, "intermediate_size_mlp": 64, "num_local_experts": 2}
FAST = {
    "llama": ("llama", _LLAMA),
    "mistral-sliding": ("mistral", _LLAMA | {"sliding_window": 9}),
    "qwen2": ("qwen2", _LLAMA),
    "qwen2-half-sliding": ("qwen2", _LLAMA | _WINDOW),
    "qwen3-half-sliding": ("qwen3", _LLAMA | _WINDOW),
    "gpt-neox": ("gpt_neox", _SIZE | {"intermediate_size": 64}),
    "gpt2": ("gpt2", _SIZE | {"scale_attn_by_inverse_layer_idx": True}),
    "mpt": ("mpt", _SIZE),  # six heads, since ALiBi's slopes differ off a power of two
    "mpt-clipped": ("mpt", _SIZE | {"attn_config": {"clip_qkv": 0.5, "softmax_scale": 0.7}}),
    "olmo2": ("olmo2", _LLAMA),
    "olmo3": ("olmo3", _LLAMA | _HALF_SLIDING),
    "smollm3": ("smollm3", _LLAMA | {"no_rope_layer_interval": 2}),
    "phi3": ("phi3", _LLAMA | {"sliding_window": 20}),
    "gemma2": ("gemma2", _LLAMA | _HALF_SLIDING | _CAPS | {"query_pre_attn_scalar": 4}),
    "gemma3": ("gemma3_text", _LLAMA | _HALF_SLIDING),
    "ministral": ("ministral", _LLAMA | _HALF_SLIDING),
    "ministral3": ("ministral3", _LLAMA),
    "mixtral": ("mixtral", _LLAMA | _EXPERTS),
    "qwen3-moe": ("qwen3_moe", _LLAMA | _EXPERTS | {"moe_intermediate_size": 16}),
    "granite": ("granite", _LLAMA | {"logits_scaling": 0.5, "attention_multiplier": 0.2}),
    "cohere": ("cohere", _LLAMA | {"logit_scale": 0.8}),
    "gpt-oss": ("gpt_oss", _LLAMA | _HALF_SLIDING | _EXPERTS),
    # Its window is in its mask alone, and is longer than the trial at load.
    "phimoe-sliding": ("phimoe", _LLAMA | _EXPERTS | {"sliding_window": 20}),
}
OTHERS = {
    "bloom": ("bloom", _SIZE),
    "gpt-neo": (
        "gpt_neo",
        _SIZE | {"attention_types": [[["global", "local"], 1]], "window_size": 20},
    ),
    "llama4": ("llama4_text", _LLAMA | _LLAMA4),
}
_THREE = {"num_hidden_layers": 3}
_MIXED = _THREE | {"layer_types": ["linear_attention", "full_attention", "linear_attention"]}
_DELTA = {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
_DELTA |= _MIXED | {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
_MAMBA = {"mamba_n_heads": 6, "mamba_d_head": 16, "mamba_d_state": 8, "mamba_chunk_size": 16}
_NEMOTRON = {"mamba_num_heads": 6, "mamba_head_dim": 8, "ssm_state_size": 8, "n_groups": 2}
_NEMOTRON |= {"layers_block_type": ["linear_attention", "full_attention", "mlp"], "chunk_size": 16}
_NEXT = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
HYBRID = {
    "lfm2": ("lfm2", _LLAMA | {"layer_types": ["conv", "full_attention"]}),
    "lfm3": ("lfm3", _LLAMA | _HALF_SLIDING | {"layer_types": ["conv", "sliding_attention"]}),
    "qwen3.5": ("qwen3_5_text", _LLAMA | _DELTA),
    "qwen3-next": ("qwen3_next", _LLAMA | _DELTA | _NEXT),
    "olmo-hybrid": ("olmo_hybrid", _LLAMA | _DELTA),
    "granite-hybrid": ("granitemoehybrid", _LLAMA | _MIXED | _MAMBA | _EXPERTS),
    "nemotron-h": ("nemotron_h", _LLAMA | _THREE | _NEMOTRON),
    "falcon-h1": ("falcon_h1", _LLAMA | _MAMBA | {"mamba_d_ssm": 96, "lm_head_multiplier": 0.8}),
}
# transformers' Mamba 1 starts from an empty state whenever it is given several tokens.
CANNOT_RESUME = {
    "jamba": ("jamba", _LLAMA | {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 2}),
    "mamba": ("mamba", {"hidden_size": 48, "num_hidden_layers": 2}),
}
READS_PADDING = {"rwkv": ("rwkv", {"hidden_size": 48, "num_hidden_layers": 2})}


def make_tokenizer(template):
    """Byte-level, so that a random model writes split characters and invalid UTF-8."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([" ".join(WORDS), "system", "user", "assistant"], trainer)
    return transformers.TokenizersBackend(
        tokenizer_object=core, eos_token="<|endoftext|>", chat_template=template
    )


def save_checkpoint(folder, family="llama", template=CHATML, **changes):
    """Like MPT-7B-chat's, an MPT's files have ChatML's tokens and no template."""
    kind, options = (FAST | OTHERS | HYBRID | CANNOT_RESUME | READS_PADDING)[family]
    tokenizer = make_tokenizer(None if kind == "mpt" else template)
    ids = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": None}
    # Weights this large make the logits depend on every token and position.
    options = options | ids | {"vocab_size": len(tokenizer), "initializer_range": 0.2}
    # Tied to its embeddings, a random head would only repeat the last token.
    options |= {"tie_word_embeddings": False} | changes
    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(kind, **options)
    )
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if name.endswith("bias"):
                parameter.normal_(std=0.2)
        network.get_output_embeddings().weight[END_OF_TURN] *= 2.5  # so that some replies end
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


_T5 = {"d_model": 48, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 6}
_BART = {"d_model": 48, "init_std": 0.2} | {
    f"{side}_{key}": size
    for side in ("encoder", "decoder")
    for key, size in {"layers": 2, "attention_heads": 6, "ffn_dim": 64}.items()
}
ENCODER_DECODERS = {"t5": _T5 | {"feed_forward_proj": "gated-gelu"}, "bart": _BART}


def save_encoder_decoder(folder, family):
    """Its tokenizer has no template, and closes an input with the end of text, as T5's does."""
    tokenizer = make_tokenizer(None)
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="$A <|endoftext|>", special_tokens=[("<|endoftext|>", END_OF_TEXT)]
    )
    ids = {"eos_token_id": END_OF_TEXT, "decoder_start_token_id": 7, "pad_token_id": 8}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), **ids, **ENCODER_DECODERS[family]
    )
    torch.manual_seed(0)
    network = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():  # or a head that is tied to the embeddings would repeat one token
        network.get_input_embeddings().weight.normal_(std=0.15)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def with_adapter(network, config=None, seed=0):
    """peft's model, with noise in place of training. By default, a LoRA on every linear layer."""
    import peft

    torch.manual_seed(seed)
    whole = peft.get_peft_model(network, config or peft.LoraConfig(target_modules="all-linear"))
    for parameter in whole.parameters():
        if parameter.requires_grad:
            parameter.data += 0.1 * torch.randn_like(parameter)
    return whole.eval()


def one_fact_config(folder):
    """For a run of a few rounds, on a given fact that the model need not know."""
    (folder / "facts.csv").write_text("subject,relation,object\nFrance,capital,Paris\n")
    (folder / "my.yaml").write_text(
        "graph: {facts: facts.csv, screen: false}\nchains: {counts: {1-hop: 1}}\n"
        "distractors: {methods: [object], formats: [sentence]}\nprobe: {max_tokens: 4}\n"
        "max_error_rate: 1\njudge: rules\n"
    )
    return folder / "my.yaml"


def open_folder(folder, **options):
    return LocalBackend(name=f"hf/{folder}", **{"device": "cpu"} | options).open()


def ask(question, **options):
    defaults = {"temperature": 0, "max_tokens": 6, "seed": 0}
    return Request((Message("user", question),), **defaults | options)


def call(model, request):
    return model.generate(request) if isinstance(request, Request) else model.score(request)


def run_all(model, *waves):
    """Each wave's requests at once, one wave after another. A failure is returned, not raised."""

    async def run():
        results = []
        for wave in waves:
            results += await asyncio.gather(*(call(model, r) for r in wave), return_exceptions=True)
        await model.aclose()
        return results

    return asyncio.run(run())


def random_requests(rng, count):
    """Conversations that grow out of each other, so that they share prefixes of every length."""

    def text(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    histories, asked, requests = [(Message("system", text(30)),), ()], [], []
    for _ in range(count):
        history = rng.choice([one for one in histories if len(one) < 6])
        messages = (*history, Message("user", text(12)))
        if asked and rng.random() < 0.2:
            messages = rng.choice(asked)
        asked.append(messages)
        histories.append((*messages, Message("assistant", text(2))))
        if rng.random() < 0.25:
            requests.append(ScoreRequest(messages, text(3)))
            continue
        contrast = ContrastPrompt(rng.choice(asked), Mix.cad(rng.choice([-0.5, 0, 1.0])))
        requests.append(
            Request(
                messages,
                temperature=rng.choice([0, 0.3, 1.0]),
                max_tokens=rng.randint(1, 7),
                seed=rng.randrange(4),
                top_p=rng.choice([1.0, 1.0, 0.8]),
                tempered=rng.random() < 0.2,
                contrast=contrast if rng.random() < 0.25 else None,
            )
        )
    return requests


def assert_exact(reference, requests, results, tolerance=1e-4):
    for request, result in zip(requests, results, strict=True):
        if isinstance(request, ScoreRequest):
            assert result == pytest.approx(reference.score(request), abs=tolerance)
            continue
        text, finish, logprobs = reference.generate(request)
        assert (result.text, result.finish) == (text, finish)
        assert [token.logprob for token in result.tokens] == pytest.approx(logprobs, abs=tolerance)


class Reference:
    """One whole forward pass for each token: no cache, no batch, and none of pkgx's code."""

    def __init__(self, source, stops=(END_OF_TEXT, END_OF_TURN)):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self.network = transformers.AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.float32, attn_implementation="eager"
        )
        self.stops = stops

    def prompt(self, messages):
        turns = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in messages)
        return self.tokenizer.encode(f"{turns}<|im_start|>assistant\n")

    @torch.inference_mode()
    def logits(self, ids):
        return self.network(torch.tensor([ids]), use_cache=False).logits[0].double()

    def generate(self, request):
        """The text, how it finished, and each token's log-probability."""
        ids, logprobs = [], []
        for step in range(request.max_tokens):
            logits = self.logits(self.prompt(request.messages) + ids)[-1]
            if request.contrast:
                other = self.logits(self.prompt(request.contrast.messages) + ids)[-1]
                logits = by_hand(request.contrast.mix, logits, other)
            token = _draw(logits, request, step)
            if token in self.stops:
                return self.tokenizer.decode(ids), "stop", logprobs
            ids.append(token)
            scale = request.temperature if request.tempered and request.temperature else 1
            logprobs.append((logits / scale).log_softmax(-1)[token].item())
        return self.tokenizer.decode(ids), "length", logprobs

    def score(self, request):
        turn = self.tokenizer.encode(f"{request.continuation}<|im_end|>")
        return self.logprobs(self.prompt(request.messages), turn)

    def logprobs(self, prompt, turn):
        logits = self.logits(prompt + turn)[len(prompt) - 1 : -1]
        return logits.log_softmax(-1)[range(len(turn)), turn].tolist()


def _draw(logits, request, step):
    if not request.temperature:
        return int(logits.argmax())
    scores = logits / request.temperature
    if request.top_p < 1:
        scores = transformers.TopPLogitsWarper(request.top_p)(None, scores[None])[0]
    # An exponential race, which is the Gumbel-max trick in other words.
    waits = np.random.default_rng([request.seed, step]).standard_exponential(len(logits))
    return int((scores.softmax(-1).numpy() / waits).argmax())


TURN = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"


CUE = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"


def each(body, messages="messages"):
    return "{% for m in " + messages + " %}" + body + "{% endfor %}"
