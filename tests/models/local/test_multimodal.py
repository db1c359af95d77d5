"""The text model that is taken out of a checkpoint that also reads images."""

import gc
import json
import shutil
from functools import cache

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tiny_models import CHATML, ask, make_tokenizer, open_folder, run_all

from pkgx.core.errors import InputError
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.hardware import Hardware

TEXT = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "vocab_size": 400,
    "initializer_range": 0.2,
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": None,
}
TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
TOWER |= {"num_attention_heads": 2, "image_size": 16, "patch_size": 8}
QWEN = {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}}
QWEN_TOWER = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
FAMILIES = {
    "mistral3": ("mistral3", {"model_type": "mistral"}, TOWER | {"model_type": "pixtral"}),
    "llava": ("llava", {"model_type": "llama"}, TOWER),
    "gemma3": ("gemma3", {"sliding_window": 5}, TOWER),
    # The whole ignores this cap, and Gemma's text class applies it.
    "gemma3-capped": ("gemma3", {"final_logit_softcapping": 1.0}, TOWER),
    "qwen2_vl": (
        "qwen2_vl",
        QWEN,
        {"depth": 1, "embed_dim": 16, "num_heads": 2, "hidden_size": 32},
    ),
    "qwen2_5_vl": ("qwen2_5_vl", QWEN, QWEN_TOWER | {"out_hidden_size": 32}),
    "qwen3_vl": ("qwen3_vl", QWEN, QWEN_TOWER | {"out_hidden_size": 32}),
}
IDS = torch.randint(3, 250, (2, 20), generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A family's folder, and the whole network that was saved in it."""

    @cache
    def saved(family):
        kind, text, vision = FAMILIES[family]
        config = transformers.AutoConfig.for_model(
            kind, text_config=TEXT | text, vision_config=dict(vision)
        )
        torch.manual_seed(0)
        whole = transformers.AutoModelForImageTextToText.from_config(config).eval()
        folder = tmp_path_factory.mktemp(family)
        whole.save_pretrained(folder)
        make_tokenizer(CHATML).save_pretrained(folder)
        return folder, whole.requires_grad_(False)

    return saved


def opened(folder):
    return Checkpoint(LocalBackend(name=f"hf/{folder}"))


def load(folder):
    return opened(folder).load(Hardware.chosen_by(LocalBackend(name="hf/any", device="cpu")))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_text_model_has_the_logits_and_replies_of_the_whole(saved, family):
    folder, whole = saved(family)
    network, expected = load(folder), whole(input_ids=IDS).logits
    assert type(network.config) is type(opened(folder).config) is type(whole.config.text_config)
    torch.testing.assert_close(network(IDS).logits, expected)
    hidden = network.base_model(
        input_ids=IDS,
        position_ids=torch.arange(20).expand(2, -1),
        attention_mask=torch.ones_like(IDS),
        use_cache=False,
    ).last_hidden_state
    torch.testing.assert_close(network.get_output_embeddings()(hidden), expected)

    mask = torch.ones_like(IDS)
    mask[0, :7] = 0
    options = {"input_ids": IDS, "attention_mask": mask, "max_new_tokens": 4, "do_sample": False}
    options |= {"output_logits": True, "return_dict_in_generate": True}
    torch.testing.assert_close(network.generate(**options).logits, whole.generate(**options).logits)


@pytest.mark.parametrize("family", ["mistral3", "qwen2_5_vl"])
def test_the_vision_tower_does_not_stay_in_memory(saved, family):
    folder, whole = saved(family)
    tower = type(whole.get_encoder(modality="image"))
    gc.collect()
    before = sum(type(one) is tower for one in gc.get_objects())
    network = load(folder)
    assert sum(type(one) is tower for one in gc.get_objects()) == before > 0
    assert not any(weight.is_meta for weight in network.parameters())


@pytest.mark.parametrize("engine", ["auto", "plain"])
@pytest.mark.parametrize("family", ["mistral3", "qwen3_vl"])
def test_a_reply_has_the_confidence_that_the_whole_gives_it(saved, family, engine):
    folder, whole = saved(family)
    ids = make_tokenizer(None).encode("<|im_start|>user\nwho<|im_end|>\n<|im_start|>assistant\n")
    expected = whole(input_ids=torch.tensor([ids])).logits[0, -1].log_softmax(-1).max().item()
    [reply] = run_all(open_folder(folder, engine=engine), [ask("who", max_tokens=1)])
    assert reply.tokens[0].logprob == pytest.approx(expected, abs=1e-4)


def test_a_missing_tensor_of_the_text_model_is_never_left_random(saved, tmp_path):
    folder = shutil.copytree(saved("llava")[0], tmp_path / "copy")
    weights = load_file(folder / "model.safetensors")
    kept = {name: one for name, one in weights.items() if "layers.1.mlp.up_proj" not in name}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="up_proj"):
        load(folder)


def test_a_whole_that_does_more_to_text_than_its_text_model_is_refused(saved, monkeypatch):
    folder, whole = saved("llava")
    forward = type(whole).forward

    def doubled(self, **inputs):
        output = forward(self, **inputs)
        output.logits *= 2
        return output

    monkeypatch.setattr(type(whole), "forward", doubled)
    with pytest.raises(InputError, match="does not answer alone"):
        load(folder)


@pytest.mark.parametrize("name", ["chat_template.json", "processor_config.json"])
def test_a_template_in_the_processors_files_is_found(saved, tmp_path, name):
    folder = shutil.copytree(saved("llava")[0], tmp_path / "copy")
    (folder / "chat_template.jinja").unlink()
    assert not opened(folder).tokenizer.chat_template
    (folder / name).write_text(json.dumps({"chat_template": CHATML}))
    assert opened(folder).tokenizer.chat_template == CHATML
