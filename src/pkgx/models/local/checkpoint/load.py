"""A checkpoint, found and checked: its config and tokenizer now, its weights on demand."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from textwrap import shorten
from typing import Any

import huggingface_hub
import transformers
from transformers import AutoModelForImageTextToText, GenerationConfig

from pkgx.core.errors import InputError, RunError
from pkgx.models.local.checkpoint import arguments, files, hub, multimodal, revisions
from pkgx.models.local.checkpoint.adapters import adapter_of, no_adapter_of_its_own
from pkgx.models.local.checkpoint.arguments import drop_kernel_choices, no_hub_kernels
from pkgx.models.local.checkpoint.configs import check_mpt, read_config, read_tokenizer
from pkgx.models.local.checkpoint.source import Source
from pkgx.models.local.hardware import Hardware, out_of_memory
from pkgx.models.local.settings import LocalSettings

_TASKS: dict[str, tuple[Any, str]] = {
    "causal": (transformers.AutoModelForCausalLM, "a causal language model or an encoder-decoder"),
    "extractive": (transformers.AutoModelForQuestionAnswering, "a question-answering model"),
    "entailment": (transformers.AutoModelForSequenceClassification, "an entailment model"),
}
_LONGEST_CAUSE = 500  # characters; peft lists every tensor that does not fit
_LOADING = threading.Lock()  # while it loads, transformers changes torch's global state


class Checkpoint(Source):
    _revision_now: Callable[[], str | None]

    def __init__(self, settings: LocalSettings, task: str = "causal") -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        huggingface_hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]

        self.name = settings.name
        self._loader, self._wanted = _TASKS[task]
        self._options: dict[str, Any] = {"trust_remote_code": settings.trust_remote_code}
        self._loading = settings.loading
        if settings.revision and (folder := files.own_folder(settings)):
            raise InputError(f"{folder} is a folder, and `revision` is for the Hub: remove it")
        self.adapter = adapter_of(settings, task)
        try:
            self._find(self.adapter.base if self.adapter else settings)
        except InputError as error:
            if not self.adapter:
                raise
            raise InputError(
                f"cannot find the base of the adapter {self.name}: {error}. "
                "If the base has moved, set `base` to it"
            ) from error
        if self.adapter:
            self._revision_now = partial(revisions.revision_at_hand, settings)
        self.revision = str(self._revision_now())

        with self._reading("config"):
            self._whole_config = config = read_config(self._source, self._options)
        drop_kernel_choices(config)
        with self._reading("loading options"):
            arguments.arguments_for(settings.loading, config)
        if task == "causal" and config.is_encoder_decoder:
            self._loader = transformers.AutoModelForSeq2SeqLM
        self.remote_code = settings.trust_remote_code and hasattr(config, "auto_map")
        self._multimodal = (
            task == "causal" and not self.remote_code and multimodal.is_multimodal(config)
        )
        # The config of the network that `load` returns.
        self.config = config.text_config if self._multimodal else config
        if not self.remote_code:
            self._loader = self._checked_loader()
        with self._reading("tokenizer"):
            self.tokenizer = read_tokenizer(self._source, config, self._options)
            if self._multimodal and not self.tokenizer.chat_template:
                template = multimodal.processors_template(self._source, self._options)
                self.tokenizer.chat_template = template
            if self.adapter:
                self.tokenizer = self.adapter.read_tokenizer(self.tokenizer, config, self._options)

    def _find(self, settings: LocalSettings) -> None:
        if folder := files.own_folder(settings):
            if part := files.missing_part(folder):
                raise InputError(
                    f"{folder} has no {part}: name a folder as `save_pretrained` writes it"
                )
            self._source, self.downloaded = str(folder), True
            self._revision_now = partial(
                revisions.folder_revision, folder, settings.trust_remote_code
            )
        else:
            # A cached commit wins over a newer one, so that a study does not go stale midway.
            snapshot = files.cached_snapshot(settings) or hub.fetch_config(settings)
            self._source = files.source_of(settings)
            self.downloaded = not files.missing_part(snapshot)
            self._options |= {"revision": snapshot.name, "local_files_only": self.downloaded}
            self._revision_now = partial(revisions.snapshot_revision, snapshot)

    def generation_configs(self) -> list[Any]:
        found = []
        with suppress(OSError):
            found.append(GenerationConfig.from_pretrained(self._source, **self._options))
        if self.adapter and (self.adapter.folder / "generation_config.json").is_file():
            found.append(GenerationConfig.from_pretrained(self.adapter.folder))
        return found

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
        return network if text_model is None else text_model

    def _load_whole(self, hardware: Hardware) -> Any:
        with _LOADING, no_hub_kernels(), no_adapter_of_its_own(), self._reading("weights"):
            loaded: Any = self._loader.from_pretrained(
                self._source,
                config=deepcopy(self._whole_config),
                use_kernels=False,
                dtype=hardware.dtype,
                device_map=hardware.device_map or hardware.device,
                output_loading_info=True,
                **self._options,
                **arguments.arguments_for(self._loading, self._whole_config, hardware.dtype_name),
            )
            network, report = loaded
            arguments.check_applied(self._loading, network)
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"{self.name} has no weights for {len(missing)} of its tensors, such as "
                f"{missing[0]}, which would be left random: use a complete checkpoint of "
                f"{self._wanted}"
            )
        if self.adapter:
            with _LOADING, no_hub_kernels(), self._reading("adapter"):
                network = self.adapter.put_on(network)
        if self._revision_now() != self.revision:
            raise RunError(
                f"the files of {self.name} changed while pkgx was starting. "
                "Wait until nothing writes to them, then run the command again."
            )
        return network.eval().requires_grad_(False)

    def _checked_loader(self) -> Any:
        config = self._whole_config
        loaders = [self._loader, *([AutoModelForImageTextToText] if self._multimodal else [])]
        able = [loader for loader in loaders if type(config) in loader._model_mapping]
        if not able:
            raise InputError(f"{self.name} is a {config.model_type} model: name {self._wanted}")
        if config.model_type == "mpt":
            check_mpt(self.config, self.name)
        return able[0]

    @contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # a damaged file can raise anything, from several libraries
            if out_of_memory(error):
                cause = "out of memory. Set `device_map: auto` or a smaller `dtype`"
            elif "trust_remote_code" in str(error):
                cause = "it needs its own Python code. Set `trust_remote_code` if you trust that"
            else:
                cause = _first_line(error)
            raise InputError(f"cannot load the {part} of {self.name}: {cause}") from error


def _first_line(error: Exception) -> str:
    line = shorten(str(error).strip().split("\n\n")[0], _LONGEST_CAUSE, placeholder=" ...")
    return line or type(error).__name__
