"""Loading a model fetches no kernel from the Hub, on a GPU either."""

import contextlib
import json
import shutil

import huggingface_hub
import pytest
from transformers import AutoModelForCausalLM
from transformers.integrations import hub_kernels
from transformers.models.rwkv import modeling_rwkv

from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.hardware import Hardware

kernels = pytest.importorskip("kernels")


@pytest.fixture
def fetched(monkeypatch):
    """The kernels that are asked for, on a machine whose device is said to be a GPU."""
    asked = []

    def fetch(name, *_, **__):
        asked.append(name)
        raise ConnectionError("no network")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    monkeypatch.setattr(hub_kernels, "get_device_type", lambda *_: "cuda")
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda device=None: (9, 0))
    monkeypatch.setattr(modeling_rwkv, "is_torch_cuda_available", lambda: True)
    monkeypatch.setattr(modeling_rwkv, "is_ninja_available", lambda: True)
    monkeypatch.setattr(hub_kernels, "get_kernel_hub", fetch)
    monkeypatch.setattr(kernels.LayerRepository, "load", fetch)
    monkeypatch.setattr(kernels.FuncRepository, "load", fetch)
    return asked


@pytest.mark.parametrize(
    ("family", "attention"),
    [
        ("llama", None),
        ("llama", "kernels-community/flash-attn2"),
        ("llama", "flash_attention_2"),
        ("rwkv", None),
    ],
)
def test_a_model_that_transformers_would_fetch_a_kernel_for_loads_without(
    checkpoint, tmp_path, request, family, attention
):
    folder = shutil.copytree(checkpoint(family), tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": attention}))
    fetched = request.getfixturevalue("fetched")  # only now, since making the folder would fetch

    settings = LocalBackend(name=f"hf/{folder}", device="cpu")
    Checkpoint(settings).load(Hardware.chosen_by(settings))
    assert fetched == []

    with contextlib.suppress(Exception):
        AutoModelForCausalLM.from_pretrained(folder)
    assert fetched
