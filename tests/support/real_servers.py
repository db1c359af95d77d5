"""Real llama-server and Ollama processes, serving SmolLM2 on this machine's loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from huggingface_hub import hf_hub_download

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"

_BLOCK = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}
_SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on the PATH")


def write_gguf(path):
    """The same weights, in float32, in the format that both servers read."""
    import gguf
    from safetensors.torch import load_file

    config, tokenizer, options = (
        json.loads(Path(hf_hub_download(WEIGHTS, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    file = gguf.GGUFWriter(path, "llama")
    for theirs, ours in _SIZES.items():
        file.add_uint32(f"llama.{theirs}", config[ours])
    file.add_float32("llama.attention.layer_norm_rms_epsilon", config["rms_norm_eps"])
    file.add_float32("llama.rope.freq_base", config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    for key, value in {
        "model": "gpt2",
        "pre": "smollm",
        "tokens": tokens,
        "token_type": [3 if token in special else 1 for token in tokens],  # control, or normal
        "merges": tokenizer["model"]["merges"],
    }.items():
        add = file.add_string if isinstance(value, str) else file.add_array
        add(f"tokenizer.ggml.{key}", value)
    file.add_uint32("tokenizer.ggml.eos_token_id", config["eos_token_id"])
    file.add_bool("tokenizer.ggml.add_bos_token", False)
    file.add_string("tokenizer.chat_template", options["chat_template"])

    names = {"embed_tokens": "token_embd", "norm": "output_norm"} | {
        f"layers.{layer}.{ours}": f"blk.{layer}.{theirs}"
        for layer in range(config["num_hidden_layers"])
        for ours, theirs in _BLOCK.items()
    }
    weights = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
    channels = config["hidden_size"] // config["num_attention_heads"]
    for ours, theirs in names.items():
        tensor = weights[f"model.{ours}.weight"].float().numpy()
        if theirs.endswith(("attn_q", "attn_k")):
            tensor = tensor[_rotary_order(len(tensor), channels)]
        file.add_tensor(f"{theirs}.weight", tensor)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
    return path


def _rotary_order(rows, channels):
    """The channels that rotate together are half a head apart here, and neighbours in GGUF."""
    half = channels // 2
    return [
        head + pair + side
        for head in range(0, rows, channels)
        for pair in range(half)
        for side in (0, half)
    ]


@contextmanager
def llama_server(gguf):
    """Gives its URL."""
    port = _free_port()
    options = ["--host", "127.0.0.1", "--port", str(port), "-c", "2048", "-np", "1", "-t", "1"]
    with _serving(["llama-server", "-m", gguf, *options], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama(gguf, home, models):
    """Gives its URL. `models` has each model's name, with its Modelfile's parameters."""
    host = f"127.0.0.1:{_free_port()}"
    own = {"HOME": home, "OLLAMA_MODELS": home / "models", "OLLAMA_HOST": host}
    environment = {"PATH": os.environ["PATH"], "OLLAMA_NO_CLOUD": "1"} | own
    with _serving(["ollama", "serve"], f"http://{host}/api/version", environment):
        source = gguf
        for name, parameters in models.items():
            lines = [f"FROM {source}", "PARAMETER num_thread 1"]
            lines += [f"PARAMETER {key} {value}" for key, value in parameters.items()]
            (home / "Modelfile").write_text("\n".join(lines))
            command = ["ollama", "create", name, "-f", home / "Modelfile"]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            source = name  # so each builds on the one before, and the weights are copied once
        yield f"http://{host}/v1"


@contextmanager
def _serving(command, health, environment=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **quiet) as process:
        try:
            while not _is_up(health):
                assert process.poll() is None, f"{command[0]} did not start"
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _is_up(url):
    try:
        build_opener(ProxyHandler({})).open(url).close()
    except OSError:
        return False
    return True
