"""Models with random weights: the speed of a large model, with nothing to download."""

import json
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, TokenizersBackend, logging

_SIZES = ("model_type", "hidden_size", "num_attention_heads", "num_hidden_layers", "vocab_size")
SHAPES = {
    "near-empty": ("mpt", 16, 2, 1, 2048),  # what is left is the host's work
    "random-mpt": ("mpt", 512, 8, 8, 50_432),
    "random-mpt-7b": ("mpt", 4096, 32, 32, 50_432),
    "random-llama-7b": ("llama", 4096, 32, 32, 50_432),
    "random-hybrid": ("qwen3_5_text", 512, 2, 8, 50_432),
}
_FURTHER_SIZES = {
    "llama": {"intermediate_size": 14_336, "num_key_value_heads": 8},  # as in Llama 3 8B's layers
    "qwen3_5_text": {  # transformers' default layers, at an eighth of their width
        "intermediate_size": 1536,
        "num_key_value_heads": 1,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
    },
}
_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_MADE_UP_WORDS = 256  # at least
REPLY_TOKENS = 4  # it never ends its turn, so a reply is cut at the length of a real one


def save_random_model(shape: str, folder: Path, texts: Iterable[str], device: torch.device) -> None:
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    sizes = dict(zip(_SIZES, SHAPES[shape], strict=True))
    tokenizer = _tokenizer(texts, sizes["vocab_size"])
    if sizes["model_type"] != "mpt":
        sizes |= _FURTHER_SIZES[sizes["model_type"]]
        tokenizer.chat_template = _CHATML
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    # Tied to its embeddings, a random head would only repeat the last token.
    options = sizes | {"tie_word_embeddings": False}
    with device:  # a CPU takes minutes to draw 7 billion weights
        network = AutoModelForCausalLM.from_config(  # type: ignore[no-untyped-call]
            AutoConfig.for_model(**options), dtype=torch.bfloat16
        )
    network.save_pretrained(folder)


def _tokenizer(texts: Iterable[str], size: int) -> TokenizersBackend:
    """Byte-level with ChatML's tokens, like MPT-7B-chat's. Most words of `texts` are one token."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size - _MADE_UP_WORDS,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([*texts, "system", "user", "assistant"], trainer)

    # The rest are made-up words, so that every reply reads as a name and its round goes on.
    saved = json.loads(core.to_str())
    vocabulary, merges = saved["model"]["vocab"], saved["model"]["merges"]
    for letters in product("QXZ", *[ascii_lowercase] * 3):
        word = "Ġ"
        for letter in letters:
            if word + letter not in vocabulary and len(vocabulary) < size:
                vocabulary[word + letter] = len(vocabulary)
                merges.append([word, letter])
            word += letter
    core = Tokenizer.from_str(json.dumps(saved))
    return TokenizersBackend(tokenizer_object=core, eos_token="<|endoftext|>")
