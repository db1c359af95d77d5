"""A checkpoint, found and checked: its config and tokenizer now, its weights on demand."""

import gc
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, Literal

import huggingface_hub
import torch
import transformers
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError
from transformers import AutoModelForImageTextToText, AutoTokenizer, GenerationConfig

from pkgx.core.errors import InputError, RunError
from pkgx.models.local import multimodal, revisions, weights
from pkgx.models.local.configs import read_config
from pkgx.models.local.hardware import Hardware, out_of_memory
from pkgx.models.local.kernels import drop_kernel_choices, no_hub_kernels
from pkgx.models.local.settings import LocalSettings

# transformers' own MPT reads these settings and then ignores them: other values give wrong logits.
_MPT_ASSUMES = {
    "alibi": True,
    "alibi_bias_max": 8,
    "attn_type": "multihead_attention",
    "prefix_lm": False,
    "qk_ln": False,
    "logit_scale": None,
    "no_bias": True,
}
_TASKS: dict[str, tuple[Any, str]] = {
    "causal": (transformers.AutoModelForCausalLM, "a causal language model"),
    "extractive": (transformers.AutoModelForQuestionAnswering, "a question-answering model"),
}
_LOADING = threading.Lock()  # while it loads, transformers changes torch's global state


class Checkpoint:
    def __init__(
        self, settings: LocalSettings, task: Literal["causal", "extractive"] = "causal"
    ) -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        huggingface_hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]

        self.name = settings.name
        self._loader, self._wanted = _TASKS[task]
        self._options: dict[str, Any] = {"trust_remote_code": settings.trust_remote_code}
        if folder := weights.own_folder(settings):
            _check_folder(folder, settings)
            self._source, self.downloaded = str(folder), True
            self._revision_now = partial(
                revisions.folder_revision, folder, settings.trust_remote_code
            )
        else:
            # A cached commit wins over a newer one, so that a study does not go stale midway.
            snapshot = weights.cached_snapshot(settings) or _fetch_config(settings)
            self._source = weights.source_of(settings)
            self.downloaded = not weights.missing_part(snapshot)
            self._options |= {"revision": snapshot.name, "local_files_only": self.downloaded}
            self._revision_now = partial(revisions.snapshot_revision, snapshot)
        self.revision = self._revision_now()

        with self._reading("config"):
            self._whole_config = config = read_config(self._source, self._options)
        drop_kernel_choices(config)
        self.remote_code = settings.trust_remote_code and hasattr(config, "auto_map")
        self._multimodal = (
            task == "causal" and not self.remote_code and multimodal.is_multimodal(config)
        )
        # The config of the network that `load` returns.
        self.config: Any = config.text_config if self._multimodal else config
        if not self.remote_code:
            self._loader = self._checked_loader()
        with self._reading("tokenizer"):
            # Mistral's own tokenizer class, which a tekken.json brings in, takes no chat template.
            self.tokenizer: Any = AutoTokenizer.from_pretrained(
                self._source, config=config, mistral_format=False, **self._options
            )
            if self._multimodal and not self.tokenizer.chat_template:
                template = multimodal.processors_template(self._source, self._options)
                self.tokenizer.chat_template = template
            # With its files missing, transformers makes a tokenizer that drops all text.
            if "paris" not in str(self.tokenizer.decode(self.tokenizer.encode("paris"))):
                raise ValueError("it has no vocabulary. Add the checkpoint's tokenizer.json")

    @property
    def context(self) -> int | None:
        """The most tokens that the model can read, if it has a limit."""
        config = self.config.get_text_config()
        ropes = getattr(config, "rope_parameters", None) or {}
        for rope in (ropes, *ropes.values()):  # each type of layer may have its own
            if isinstance(rope, dict) and rope.get("rope_type") == "longrope":
                # Past this, its frequencies would depend on the longest prompt in the batch.
                return int(rope["original_max_position_embeddings"])
        limits = (getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
        return next((limit for limit in limits if limit and limit > 0), None)

    def end_tokens(self) -> set[int]:
        """Every end-of-sequence id that its files name. No other decoding setting is inherited."""
        sources = [self.tokenizer, self.config.get_text_config()]
        with suppress(OSError):
            sources.append(GenerationConfig.from_pretrained(self._source, **self._options))
        named = [getattr(source, "eos_token_id", None) for source in sources]
        listed = [ids if isinstance(ids, list) else [ids] for ids in named if ids is not None]
        return {token for ids in listed for token in ids}

    def load(self, hardware: Hardware) -> Any:
        """The network, with its weights, where it will run. It reads text only."""
        network = self._load_whole(hardware)
        if not self._multimodal or not multimodal.is_multimodal(network.config):
            return network
        with _LOADING:
            text_model = multimodal.text_model_of(network)
        if text_model is None and self._loader is AutoModelForImageTextToText:
            raise InputError(
                f"{self.name} is a {network.config.model_type} model, whose text model does not "
                f"answer alone as the whole does: name {self._wanted}, or use a server"
            )
        network = network if text_model is None else text_model
        # The vision tower's memory must be free before the cache takes its share.
        gc.collect()
        torch.cuda.empty_cache()
        return network

    def _load_whole(self, hardware: Hardware) -> Any:
        with _LOADING, no_hub_kernels(), self._reading("weights"):
            loaded: Any = self._loader.from_pretrained(
                self._source,
                config=deepcopy(self._whole_config),
                use_kernels=False,
                dtype=hardware.dtype,
                device_map=hardware.device_map or hardware.device,
                output_loading_info=True,
                **self._options,
            )
        if self._revision_now() != self.revision:
            raise RunError(
                f"the files of {self.name} changed while pkgx was starting. "
                "Wait until nothing writes to them, then run the command again."
            )
        network, report = loaded
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"{self.name} has no weights for {len(missing)} of its tensors, such as "
                f"{missing[0]}, which would be left random: use a complete checkpoint of "
                f"{self._wanted}"
            )
        return network.eval().requires_grad_(False)

    def _checked_loader(self) -> Any:
        config = self._whole_config
        loaders = [self._loader, *([AutoModelForImageTextToText] if self._multimodal else [])]
        able = [loader for loader in loaders if type(config) in loader._model_mapping]
        if not able:
            raise InputError(f"{self.name} is a {config.model_type} model: name {self._wanted}")
        if config.model_type == "mpt":
            self._check_mpt()
        return able[0]

    def _check_mpt(self) -> None:
        for key, assumed in _MPT_ASSUMES.items():
            actual = getattr(self.config.attn_config, key, getattr(self.config, key, None))
            if actual != assumed:
                raise InputError(
                    f"{self.name} sets {key} to {actual!r}, which transformers' MPT ignores, so "
                    "its answers would be wrong: use a checkpoint of MPT-7B's design, or a server"
                )

    @contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a damaged file can raise anything, from several libraries
            if out_of_memory(error):
                cause = "out of memory. Set `device_map: auto` or a smaller `dtype`"
            elif "trust_remote_code" in str(error):
                cause = "it needs its own Python code. Set `trust_remote_code` if you trust that"
            else:
                cause = _first_line(error)
            raise InputError(f"cannot load the {part} of {self.name}: {cause}") from error


def _check_folder(folder: Path, settings: LocalSettings) -> None:
    if part := weights.missing_part(folder):
        raise InputError(f"{folder} has no {part}: name a folder as `save_pretrained` writes it")
    if settings.revision:
        raise InputError(f"{folder} is a folder, and `revision` is for the Hub: remove it")


def _fetch_config(settings: LocalSettings) -> Path:
    """The snapshot that the Hub resolves the settings to."""
    source = weights.source_of(settings)
    no_folder = f"there is no folder {Path(source).expanduser().absolute()}"
    if source.startswith((".", "~", os.sep)):
        raise InputError(f"unknown model {settings.name}: {no_folder}")
    try:
        config = huggingface_hub.hf_hub_download(source, "config.json", revision=settings.revision)
    except HFValidationError as error:
        raise InputError(f"unknown model {settings.name}: {no_folder}") from error
    except GatedRepoError as error:
        raise InputError(
            f"{settings.name} is gated: accept its terms on the Hub, then run `hf auth login`"
        ) from error
    except (HfHubHTTPError, OSError) as error:
        wanted = f"revision {settings.revision} of it" if settings.revision else "it"
        answer = "does not offer" if isinstance(error, HfHubHTTPError) else "cannot be reached for"
        raise InputError(
            f"unknown model {settings.name}: {no_folder}, and the Hub {answer} {wanted}. "
            "Check the name and the connection; a private model needs `hf auth login`"
        ) from error
    return Path(config).parent


def _first_line(error: Exception) -> str:
    return " ".join(str(error).strip().split("\n\n")[0].split()) or type(error).__name__
