"""Loading options reach transformers and are recorded, or are refused."""

import json
import random
import shutil

import pytest
import torch
from helpers import calls, ok, pkgx
from safetensors.torch import load_file, save_file
from tiny_models import (
    Reference,
    ask,
    assert_exact,
    one_fact_config,
    open_folder,
    random_requests,
    run_all,
    save_checkpoint,
    with_adapter,
)
from transformers import AutoConfig, AutoModelForCausalLM, BitsAndBytesConfig
from transformers.quantizers import quantizer_mxfp4

from pkgx.core.errors import InputError
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint.arguments import arguments_for
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.engine.linear import can_pack
from pkgx.models.local.hardware import Hardware
from pkgx.models.protocol import ScoreRequest
from pkgx.store.manifest import Manifest

REQUESTS = random_requests(random.Random(0), 4)
SCORE = ScoreRequest(ask("who wrote Hamlet").messages, "Paris river")
NF4 = {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4"}


def test_a_chosen_attention_is_the_one_that_runs(checkpoint, caplog):
    loading = {"attn_implementation": "eager", "max_memory": {"cpu": "1GB"}}
    settings = LocalBackend(name=f"hf/{checkpoint()}", device="cpu", loading=loading)
    network = Checkpoint(settings).load(Hardware.chosen_by(settings))
    assert network.config._attn_implementation == "eager"
    assert_exact(Reference(checkpoint()), REQUESTS, run_all(settings.open(), REQUESTS))
    assert "`loading` chooses its attention" in caplog.text


def test_options_are_recorded_and_make_another_model(checkpoint, tmp_path):
    out = tmp_path / "run"
    run = ("probe", "--config", one_fact_config(tmp_path), "--out", out)
    run += ("--set", f"model={{name: hf/{checkpoint()}, device: cpu}}")

    def subject():
        stages = json.loads((out / "manifest.json").read_text())["stages"]
        return stages["probe"]["models"]["subject"]

    ok(*run)
    plain, asked = subject(), calls(out, "probe")
    run += ("--set", "model.loading.use_safetensors=true")
    assert "model.loading.use_safetensors changed from unset to true" in pkgx(*run).err
    ok(*run, "--force")
    assert subject() == plain | {"loading": {"use_safetensors": True}}
    assert calls(out, "probe") == 2 * asked
    assert not Manifest().is_same_model(plain, subject())


@pytest.mark.parametrize(
    ("loading", "message"),
    [
        ({"trust_remote_code": True}, "passes on no 'trust_remote_code'"),
        ({"quantisation_config": {}}, "did you mean 'quantization_config'"),
        (NF4 | {"bnb_4bit_quant_typ": "fp4"}, "did you mean 'bnb_4bit_quant_type'"),
        ({"quantization_config": {"quant_method": "mine"}}, "Unknown quantization type"),
    ],
)
def test_an_option_that_would_be_dropped_is_refused(checkpoint, loading, message):
    with pytest.raises((InputError, ValueError), match=message):
        open_folder(checkpoint(), loading=loading)


def test_four_bits_can_be_written_short_and_turned_off():
    assert LocalBackend(name="hf/a", loading=NF4).loading == {"quantization_config": NF4}
    assert LocalBackend(name="hf/a", loading=NF4 | {"load_in_4bit": False}).loading == {}


def test_a_checkpoint_in_an_unknown_quantisation_is_refused(checkpoint, tmp_path):
    path = shutil.copytree(checkpoint(), tmp_path / "copy") / "config.json"
    own = {"quantization_config": {"quant_method": "mine"}}
    path.write_text(json.dumps(json.loads(path.read_text()) | own))
    with pytest.raises(InputError, match="does not know its quantisation, mine"):
        open_folder(path.parent)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("asked", [None, {"quant_method": "mxfp4", "dequantize": True}])
def test_gpt_oss_is_unpacked_on_a_machine_that_would_fetch_its_kernel(tmp_path, monkeypatch, asked):
    folder = save_checkpoint(tmp_path / "whole", "gpt-oss", hidden_size=64)
    packed = shutil.copytree(folder, tmp_path / "packed")
    whole, stored = load_file(folder / "model.safetensors"), {}
    # MXFP4: two of these values to a byte, and a power of two for each 32 of them.
    values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])
    for name, weight in whole.items():
        if not name.endswith(("experts.gate_up_proj", "experts.down_proj")):
            stored[name] = weight
            continue
        codes = torch.randint(16, weight.mT.shape, dtype=torch.uint8)
        whole[name] = (values[codes.long()] / 16).mT.contiguous()
        blocks = (codes[..., ::2] + 16 * codes[..., 1::2]).unflatten(-1, (-1, 16))
        stored[f"{name}_blocks"] = blocks
        stored[f"{name}_scales"] = torch.full(blocks.shape[:-1], 127 - 4, dtype=torch.uint8)
    save_file(stored, packed / "model.safetensors", {"format": "pt"})
    save_file(whole, folder / "model.safetensors", {"format": "pt"})
    config = json.loads((packed / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "mxfp4"}
    (packed / "config.json").write_text(json.dumps(config))

    monkeypatch.setattr(quantizer_mxfp4, "is_triton_available", lambda *_: True)
    model = open_folder(packed, loading={"quantization_config": asked} if asked else {})
    assert_exact(Reference(folder), REQUESTS, run_all(model, REQUESTS))


@pytest.mark.parametrize(
    ("own", "used"), [({}, torch.bfloat16), ({"bnb_4bit_compute_dtype": "float16"}, torch.float16)]
)
def test_four_bits_compute_in_the_models_dtype_unless_told_otherwise(checkpoint, own, used):
    loading = LocalBackend(name="hf/any", loading=NF4 | own).loading
    made = arguments_for(loading, AutoConfig.from_pretrained(checkpoint()), "bfloat16")
    assert made["quantization_config"].bnb_4bit_compute_dtype == used


def test_a_layer_that_a_quantiser_rewrote_is_not_packed():
    layer = torch.nn.Linear(2, 2)
    layer.forward = lambda inputs: inputs
    assert not can_pack(layer)


@pytest.fixture
def in_four_bits(tmp_path, monkeypatch):
    """A checkpoint, and a reference that holds it in 4 bits. bitsandbytes is no dependency."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    pytest.importorskip("bitsandbytes")
    # On some CPUs it would compute in bfloat16.
    monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: False)
    folder = save_checkpoint(tmp_path / "base", hidden_size=192, head_dim=32)
    reference = Reference(folder)
    whole = reference.score(SCORE)
    reference.network = AutoModelForCausalLM.from_pretrained(
        folder, quantization_config=BitsAndBytesConfig(**NF4), device_map="cpu"
    )
    assert reference.score(SCORE) != pytest.approx(whole, abs=0.01)
    return folder, reference


@pytest.mark.usefixtures("only_fast")
def test_four_bits_are_exact_on_the_fast_engine_with_an_adapter_too(in_four_bits, tmp_path):
    folder, reference = in_four_bits
    assert_exact(reference, REQUESTS, run_all(open_folder(folder, loading=NF4), REQUESTS))
    reference.network = with_adapter(reference.network)
    reference.network.save_pretrained(tmp_path / "lora")
    model = open_folder(tmp_path / "lora", loading=NF4)
    assert_exact(reference, REQUESTS, run_all(model, REQUESTS))


@pytest.mark.filterwarnings("ignore:You passed `quantization_config`")
def test_a_checkpoint_saved_in_four_bits_loads_only_as_it_is(in_four_bits, tmp_path):
    _, reference = in_four_bits
    reference.network.save_pretrained(folder := tmp_path / "saved")
    reference.tokenizer.save_pretrained(folder)
    assert_exact(reference, REQUESTS, run_all(open_folder(folder), REQUESTS))
    other = open_folder(folder, loading=NF4 | {"bnb_4bit_quant_type": "fp4"})
    assert "asks for bnb_4bit_quant_type fp4, but" in str(run_all(other, [SCORE])[0])


@pytest.mark.usefixtures("in_four_bits")
@pytest.mark.filterwarnings("ignore:MatMul8bitLt")
def test_in_eight_bits_a_reply_does_not_depend_on_the_other_calls(checkpoint):
    loading = {"load_in_8bit": True, "llm_int8_threshold": 2.5}
    alone, among = (
        run_all(open_folder(checkpoint(), loading=loading), [SCORE, *others])[0]
        for others in ([], REQUESTS)
    )
    assert alone == among == pytest.approx(Reference(checkpoint()).score(SCORE), abs=0.5)
