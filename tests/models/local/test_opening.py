"""What is checked and resolved before any weights load."""

import json
import shutil
import subprocess
import sys

import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.torch import load_file, save_file
from tiny_models import ask, open_folder, run_all, save_checkpoint
from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

from pkgx.core.errors import InputError
from pkgx.models.local import replicas
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.checkpoint.revisions import revision_at_hand
from pkgx.models.protocol import Reply

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def folder(checkpoint, tmp_path):
    return shutil.copytree(checkpoint(), tmp_path / "copy")


@pytest.fixture
def offline_hub(checkpoint, tmp_path, monkeypatch):
    """A cache that holds two commits of `lab/tiny`, and no Hub."""
    repo = tmp_path / "hub" / "models--lab--tiny"
    for commit in (OLD, NEW):
        shutil.copytree(checkpoint(), repo / "snapshots" / commit)
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text(NEW)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repo.parent))

    def unreachable(*_, **__):
        raise LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def revision_of(source, **options):
    return revision_at_hand(LocalBackend(name=f"hf/{source}", **options))


def test_opening_resolves_the_identity_and_loads_no_weights(folder, monkeypatch):
    monkeypatch.delattr(Checkpoint, "load")
    assert open_folder(folder).identity == {
        "name": f"hf/{folder}",
        "revision": revision_of(folder),
        "dtype": "float32",
        "prompt_format": "template",
        "remote_code": False,
    }


@pytest.mark.usefixtures("offline_hub")
@pytest.mark.parametrize(("revision", "commit"), [(None, NEW), ("main", NEW), (OLD, OLD)])
def test_a_cached_model_runs_with_no_hub(revision, commit):
    model = open_folder("lab/tiny", revision=revision)
    assert model.identity["revision"] == revision_of("lab/tiny", revision=revision) == commit
    assert isinstance(run_all(model, [ask("who")])[0], Reply)


@pytest.mark.usefixtures("offline_hub")
@pytest.mark.parametrize("source", ["lab/mistyped", "./missing", "some/missing/folder"])
def test_an_unknown_model_is_refused(source):
    assert revision_of(source) is None
    with pytest.raises(InputError, match=r"unknown model .* there is no folder"):
        open_folder(source)


def test_the_revision_at_hand_imports_neither_torch_nor_transformers():
    code = (
        "import sys; from pkgx.models.local.backend import LocalBackend;"
        "LocalBackend(name='hf/lab/tiny').revision_at_hand();"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [("config.json", "no config.json"), ("tok*", "no tokenizer"), ("model.*", "complete weights")],
)
def test_an_incomplete_folder_is_refused(folder, files, message):
    for path in folder.glob(files):
        path.unlink()
    with pytest.raises(InputError, match=message):
        open_folder(folder)


def test_a_tokenizer_with_no_vocabulary_is_refused(folder):
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "GPTNeoXTokenizer"}')
    with pytest.raises(InputError, match="tokenizer"):
        open_folder(folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda:63"}, "CUDA devices"),
        ({"device": "gpu"}, "unknown device"),
        ({"device_map": "auto"}, "remove `device`"),
        ({"revision": "main"}, "is a folder"),
        ({"replicas": 2, "device_map": "auto"}, "Ray"),
    ],
)
def test_settings_that_cannot_hold_are_refused(checkpoint, options, message):
    with pytest.raises(InputError, match=message):
        open_folder(checkpoint(), **options)


def test_a_gpu_whose_driver_is_too_old_is_not_passed_over_for_the_cpu(checkpoint, monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(InputError, match="driver may be too old"):
        open_folder(checkpoint(), device="auto")
    assert open_folder(checkpoint(), device="cpu").identity["dtype"] == "float32"


def test_a_prompt_format_that_the_checkpoint_lacks_is_refused(checkpoint):
    with pytest.raises(InputError, match="no chat template"):
        open_folder(checkpoint("mpt"), prompt_format="template")


def test_replicas_without_ray_say_what_to_install(checkpoint, monkeypatch):
    monkeypatch.setattr(replicas, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install ray"):
        open_folder(checkpoint(), replicas=2)


def test_remote_code_is_not_run_unless_asked_for(folder):
    (folder / "custom.py").write_text("raise SystemExit('it ran')")
    edit_config(folder, model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(InputError, match="Set `trust_remote_code`"):
        open_folder(folder)


def test_an_mpt_that_ships_code_runs_natively_without_it(tmp_path):
    folder = save_checkpoint(tmp_path, "mpt")
    edit_config(folder, auto_map={"AutoModelForCausalLM": "modeling_mpt.MPTForCausalLM"})
    assert isinstance(run_all(open_folder(folder), [ask("who")])[0], Reply)


@pytest.mark.parametrize("change", [{"alibi_bias_max": 16}, {"qk_ln": True}, {"alibi": False}])
def test_an_mpt_that_transformers_would_run_wrongly_is_refused(tmp_path, change):
    with pytest.raises(InputError, match=next(iter(change))):
        open_folder(save_checkpoint(tmp_path, "mpt", attn_config=change))


@pytest.mark.parametrize("dropout", [0.0, 0.1])
def test_an_mpt_whose_numbers_are_of_the_wrong_type_runs_as_if_they_were_not(tmp_path, dropout):
    strict = save_checkpoint(tmp_path / "strict", "mpt", attn_config={"clip_qkv": 1.0})
    loose = shutil.copytree(strict, tmp_path / "loose")
    attention = {"attn_pdrop": dropout, "clip_qkv": 1, "alibi_bias_max": 8.0}
    edit_config(loose, attn_config=attention, embedding_fraction=1, expansion_ratio=4.0)
    written = (loose / "config.json").read_bytes()
    [expected], [reply] = (run_all(open_folder(one), [ask("who")]) for one in (strict, loose))
    assert isinstance(reply, Reply)
    assert reply == expected
    assert (loose / "config.json").read_bytes() == written


def test_a_tekken_file_does_not_bring_in_mistrals_own_tokenizer(folder, monkeypatch):
    asked = []

    def use_mistral_format(*_, mistral_format=None, **__):
        asked.append(mistral_format)
        return False

    # As where mistral-common is installed, which leaves the choice to this function.
    auto = "transformers.models.auto.tokenization_auto"
    monkeypatch.setattr(f"{auto}._use_mistral_format", use_mistral_format)
    monkeypatch.setitem(TOKENIZER_MAPPING_NAMES, "llama", "MistralCommonBackend")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizer"}')
    open_folder(folder)
    assert set(asked) == {False}


def test_a_model_that_writes_no_text_is_refused(folder):
    (folder / "config.json").write_text('{"model_type": "vit"}')
    with pytest.raises(InputError, match="causal language model"):
        open_folder(folder)


def test_missing_tensors_are_never_left_random(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["model.layers.1.mlp.up_proj.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    [error] = run_all(open_folder(folder), [ask("who")])
    assert isinstance(error, InputError)
    assert "up_proj" in str(error)


def test_damaged_weights_are_an_input_error(folder):
    (folder / "model.safetensors").write_bytes(b"cut short")
    [error] = run_all(open_folder(folder), [ask("who")])
    assert isinstance(error, InputError)


def test_transformers_says_nothing_on_stderr(checkpoint, capfd):
    folder = checkpoint("mpt")
    capfd.readouterr()
    for engine in ("auto", "plain"):
        run_all(open_folder(folder, engine=engine), [ask("who"), ask("river Nile")])
    assert [line for line in capfd.readouterr().err.splitlines() if "loading hf/" not in line] == []
