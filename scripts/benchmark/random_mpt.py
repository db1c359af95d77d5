"""An MPT with random weights: the speed of the paper's model, with nothing to download."""

import json
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoModelForCausalLM, MptConfig, TokenizersBackend, logging

_SIZES = ("d_model", "n_heads", "n_layers", "vocab_size")
SHAPES = {
    "near-empty": (16, 2, 1, 2048),  # what is left is the host's work
    "random-mpt": (512, 8, 8, 50_432),
    "random-mpt-7b": (4096, 32, 32, 50_432),
}
REPLY_TOKENS = 4  # it never ends its turn, so a reply is cut at the length of a real one


def save_random_mpt(shape: str, folder: Path, texts: Iterable[str], device: torch.device) -> None:
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    sizes = dict(zip(_SIZES, SHAPES[shape], strict=True))
    _tokenizer(texts, sizes["vocab_size"]).save_pretrained(folder)
    torch.manual_seed(0)
    # Tied to its embeddings, a random head would only repeat the last token.
    options = sizes | {"tie_word_embeddings": False}
    with device:  # a CPU takes minutes to draw 7 billion weights
        network = AutoModelForCausalLM.from_config(  # type: ignore[no-untyped-call]
            MptConfig.from_dict(options), dtype=torch.bfloat16
        )
    network.save_pretrained(folder)


def _tokenizer(texts: Iterable[str], size: int) -> TokenizersBackend:
    """Byte-level with ChatML's tokens, like MPT-7B-chat's. A word of `texts` is one token."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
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
