"""An MPT with random weights: the speed of the paper's model, without its checkpoint."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, MptConfig, logging

SHAPES = {
    "random-mpt": {"d_model": 512, "n_heads": 8, "n_layers": 8},
    "random-mpt-7b": {"d_model": 4096, "n_heads": 32, "n_layers": 32},
}
REPLY_TOKENS = 4  # it never ends its turn, so a reply is cut at the length of a real one
_TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"  # like MPT-7B-chat's: ChatML, 50,000 tokens


def save_random_mpt(shape: str, folder: Path) -> None:
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    tokenizer = AutoTokenizer.from_pretrained(_TOKENIZER)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = MptConfig.from_dict({"vocab_size": len(tokenizer), **SHAPES[shape]})
    network = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)  # type: ignore[no-untyped-call]
    network.save_pretrained(folder)
