"""An adapter gives the replies of peft's own model, or is refused. It is never left out."""

import json
import random
import shutil
import sys

import huggingface_hub
import peft
import pytest
import torch
from fake_ray import FakeRay
from helpers import calls, lines, ok, pkgx
from huggingface_hub.errors import LocalEntryNotFoundError
from tiny_models import (
    CHATML,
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

import pkgx as api
from pkgx.core.errors import InputError
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.checkpoint.revisions import pinned, revision_at_hand
from pkgx.models.protocol import ScoreRequest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft")

REQUESTS = random_requests(random.Random(0), 6)
SCORE = ScoreRequest(ask("who wrote Hamlet").messages, "Paris river")
KINDS = {
    "lora": ("llama", peft.LoraConfig(target_modules="all-linear")),
    "lora on gpt2": ("gpt2", peft.LoraConfig(target_modules="all-linear")),
    "lora on mpt": ("mpt", peft.LoraConfig(target_modules="all-linear")),
    "dora": ("qwen2", peft.LoraConfig(target_modules=["q_proj", "up_proj"], use_dora=True)),
    "both ends": ("gemma2", peft.LoraConfig(target_modules=["embed_tokens", "lm_head"])),
    "whole modules": ("llama", peft.LoraConfig(modules_to_save=["lm_head", "norm"])),
    "ia3": ("llama", peft.IA3Config()),
}


def save_adapter(base, folder, config=None, seed=0):
    """And give the reference: peft's own model, as it was before it was saved."""
    reference = Reference(base)
    reference.network = with_adapter(reference.network, config, seed)
    reference.network.save_pretrained(folder)
    return reference


@pytest.fixture(scope="module")
def saved(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lora")
    return folder, save_adapter(checkpoint(), folder)


@pytest.fixture
def adapter(saved, tmp_path):
    return shutil.copytree(saved[0], tmp_path / "lora")


def edit(adapter, **changes):
    path = adapter / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def assert_like(reference, source, **options):
    assert_exact(reference, REQUESTS, run_all(open_folder(source, **options), REQUESTS))


def failure(source, **options):
    [error] = run_all(open_folder(source, **options), [SCORE])
    assert isinstance(error, InputError)
    return str(error)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("kind", KINDS)
def test_an_adapter_is_exact_on_the_fast_engine(checkpoint, tmp_path, kind):
    family, config = KINDS[kind]
    reference = save_adapter(checkpoint(family), tmp_path, config)
    assert_like(reference, tmp_path)
    base = Reference(checkpoint(family))
    assert reference.score(SCORE) != pytest.approx(base.score(SCORE), abs=0.01)


def test_it_gives_the_merged_models_replies(checkpoint, saved, tmp_path):
    merged = Reference(checkpoint())
    merged.network = peft.PeftModel.from_pretrained(merged.network, saved[0]).merge_and_unload()
    assert_like(merged, saved[0])


def test_an_update_that_a_merge_would_round_away_stays_in_bfloat16(checkpoint, adapter):
    edit(adapter, lora_alpha=0.002)
    network = Reference(checkpoint()).network.bfloat16()
    before = network.model.layers[0].mlp.up_proj.weight.clone()
    merged = peft.PeftModel.from_pretrained(network, adapter).merge_and_unload()
    assert (merged.model.layers[0].mlp.up_proj.weight == before).float().mean() > 0.8
    ours, base = (
        run_all(open_folder(f, dtype="bfloat16"), [SCORE]) for f in (adapter, checkpoint())
    )
    assert ours != base


def test_a_moved_base_is_asked_for_and_can_be_named(checkpoint, saved, adapter):
    edit(adapter, base_model_name_or_path="/nowhere/base")
    with pytest.raises(InputError, match=r"base of the adapter .*/nowhere/base.* set `base`"):
        open_folder(adapter)
    assert_like(saved[1], adapter, base=str(checkpoint()))


def test_an_adapter_beside_whole_weights_is_put_on_them_only_if_asked(checkpoint, saved, adapter):
    shutil.copytree(checkpoint(), adapter, dirs_exist_ok=True)
    edit(adapter, base_model_name_or_path="/nowhere/base")
    with pytest.raises(InputError, match=r"holds whole weights and an adapter.*set `base: "):
        open_folder(adapter)
    assert_like(saved[1], adapter, base=str(adapter))
    (adapter / "adapter_config.json").unlink()
    assert "adapter_config.json" in failure(adapter, base=str(adapter))


def test_without_peft_an_adapter_is_refused_even_beside_weights(checkpoint, adapter, monkeypatch):
    shutil.copytree(checkpoint(), adapter, dirs_exist_ok=True)
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match="pip install peft"):
        open_folder(adapter)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target_modules": ["no_such_layer"]}, "no_such_layer"),
        ({"target_modules": ["q_proj"]}, "unexpected adapter keys"),
        ({"modules_to_save": ["lm_head"]}, "lm_head"),
        ({"r": 2}, "size mismatch"),
        ({"alora_invocation_tokens": [5]}, "from_transformers"),
    ],
)
def test_an_adapter_that_would_load_in_part_is_refused(adapter, changes, message):
    edit(adapter, **changes)
    assert message in failure(adapter)


def test_a_learnt_prompt_is_refused_with_a_way_out(checkpoint, tmp_path):
    config = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3)
    save_adapter(checkpoint(), tmp_path, config)
    assert "PROMPT_TUNING). Load it in Python" in failure(tmp_path)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the model would fit")
def test_an_adapter_on_offloaded_layers_is_refused(saved, tmp_path):
    loading = {"max_memory": {"cpu": "200KB"}, "offload_folder": str(tmp_path)}
    assert "offloaded" in failure(saved[0], device="auto", device_map="auto", loading=loading)


def test_an_untrained_adapter_gets_a_warning(checkpoint, tmp_path, caplog):
    peft.get_peft_model(Reference(checkpoint()).network, peft.LoraConfig()).save_pretrained(
        tmp_path
    )
    run_all(open_folder(tmp_path), [SCORE])
    assert "Was it trained?" in caplog.text


def test_base_is_only_for_an_adapter_and_cannot_be_one(checkpoint, saved, adapter):
    with pytest.raises(InputError, match="`base` is for an adapter"):
        open_folder(checkpoint(), base=str(checkpoint()))
    with pytest.raises(InputError, match="is an adapter too"):
        open_folder(adapter, base=str(saved[0]))


@pytest.mark.parametrize("tied", [False, True])
def test_an_adapter_brings_its_own_tokens(tmp_path, tied):
    reference = Reference(save_checkpoint(tmp_path / "base", tie_word_embeddings=tied))
    reference.tokenizer.add_tokens(["Hamlet", "Paris river"])
    reference.network.resize_token_embeddings(len(reference.tokenizer), mean_resizing=False)
    reference.network = with_adapter(reference.network)
    for folder, has_embeddings in ((tmp_path / "whole", True), (tmp_path / "lacking", False)):
        reference.network.save_pretrained(folder, save_embedding_layers=has_embeddings)
        reference.tokenizer.save_pretrained(folder)
    assert_exact(reference, [SCORE], run_all(open_folder(tmp_path / "whole"), [SCORE]))
    assert "without their embeddings" in failure(tmp_path / "lacking")


def test_an_adapter_brings_its_own_template(adapter):
    (adapter / "chat_template.jinja").write_text(template := f"Paris{CHATML}")
    assert Checkpoint(LocalBackend(name=f"hf/{adapter}")).tokenizer.chat_template == template


def test_retraining_it_or_changing_its_base_makes_another_model(checkpoint, tmp_path):
    base, adapter, out = (
        shutil.copytree(checkpoint(), tmp_path / "base"),
        tmp_path / "a",
        tmp_path / "run",
    )
    save_adapter(base, adapter)
    run = ("probe", "--config", one_fact_config(tmp_path), "--out", out)
    run += ("--set", f"model={{name: hf/{adapter}, device: cpu}}")
    ok(*run)
    for change in (
        lambda: save_adapter(base, adapter, seed=1),
        lambda: save_checkpoint(base, rms_norm_eps=0.1),
    ):
        assert api.status(out)["probe"] == "done"
        before, asked = lines(out / "probes.jsonl"), calls(out, "probe")
        change()
        assert "model.weights changed" in pkgx(*run).err
        ok(*run, "--force")
        assert calls(out, "probe") > asked
        assert lines(out / "probes.jsonl") != before

    shutil.rmtree(base)  # as on a laptop that was sent the run and the adapter
    assert api.status(out)["probe"] == "done"
    edit(adapter, lora_alpha=1)
    assert api.status(out)["probe"] == "stale"


def test_an_adapter_on_the_hub_is_fetched_with_its_base_and_pinned(
    checkpoint, saved, adapter, tmp_path, monkeypatch
):
    edit(adapter, base_model_name_or_path="lab/base")
    (adapter / "chat_template.jinja").write_text(CHATML + "{# its own #}")
    cache, commits = tmp_path / "hub", {"base": "b" * 40, "lora": "a" * 40}
    for name, commit in commits.items():
        (cache / f"models--lab--{name}" / "snapshots" / commit).mkdir(parents=True)
        (cache / f"models--lab--{name}" / "refs").mkdir()
        (cache / f"models--lab--{name}" / "refs" / "main").write_text(commit)
    base, lora = (cache / f"models--lab--{n}" / "snapshots" / c for n, c in commits.items())
    shutil.copytree(checkpoint(), base, dirs_exist_ok=True)

    def download(repo, name, revision):
        if repo != "lab/lora" or not (adapter / name).exists():
            raise LocalEntryNotFoundError(name)
        return shutil.copy(adapter / name, lora)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert_like(saved[1], "lab/lora")
    settings = LocalBackend(name="hf/lab/lora")
    assert "its own" in Checkpoint(settings).tokenizer.chat_template
    revision = revision_at_hand(settings)
    assert revision == f"{lora.name}@{base.name}"
    fixed = pinned(settings, revision)
    assert (fixed.revision, fixed.base, fixed.base_revision) == (
        lora.name,
        "hf/lab/base",
        base.name,
    )


def test_every_replica_has_the_adapter(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", FakeRay(gpus=0))
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    assert_like(saved[1], saved[0], replicas=2)
