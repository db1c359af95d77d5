"""A PEFT adapter, put on its base.

It is not merged into the weights. A merge would round a small update away in bfloat16 or in 4 bits,
and would change both of two tied layers. So the network computes what peft's own model does.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint import files, hub
from pkgx.models.local.checkpoint.configs import read_tokenizer
from pkgx.models.local.settings import LocalSettings

_SAMPLE_TOKENS = 12


class Adapter:
    def __init__(self, settings: LocalSettings, folder: Path) -> None:
        self.name, self.folder = settings.name, folder
        if find_spec("peft") is None:
            raise InputError(f"{self.name} is an adapter, which needs peft: pip install peft")
        if not any((folder / name).is_file() for name in files.ADAPTER_WEIGHTS):
            raise InputError(
                f"{self.name} has no {files.ADAPTER_WEIGHTS[0]}: name an adapter as "
                "`save_pretrained` writes it"
            )
        if (base := files.base_of(settings, folder)) is None:
            raise InputError(
                f"{folder / files.ADAPTER_CONFIG} is damaged, or names no base model: "
                "set `base` to the model that the adapter was trained on"
            )
        self.base, self._new_tokens = base, range(0)
        if files.own_folder(base) == folder and not settings.base:
            raise InputError(
                f"{self.name} holds whole weights and an adapter, and pkgx cannot tell whether it "
                "is merged into them. If it is, move the adapter's files out of the folder. If "
                f"not, set `base: {self.name}`"
            )

    def read_tokenizer(self, of_base: Any, config: Any, options: dict[str, Any]) -> Any:
        """An adapter that was saved with a tokenizer or a template was trained with it."""
        tokenizer = of_base
        if any((self.folder / name).is_file() for name in files.TOKENIZERS):
            tokenizer = read_tokenizer(str(self.folder), config, options)
            tokenizer.chat_template = tokenizer.chat_template or of_base.chat_template
        elif (template := self.folder / "chat_template.jinja").is_file():
            tokenizer.chat_template = template.read_text("utf-8")
        self._new_tokens = range(len(of_base), len(tokenizer))
        return tokenizer

    def put_on(self, network: Any) -> Any:
        """The network, with the adapter's layers in it."""
        import peft

        config: Any = peft.PeftConfig.from_pretrained(str(self.folder))
        if is_beyond_layers(config):
            raise InputError(
                f"{self.name} is a kind of adapter that works only through peft's own model "
                f"({config.peft_type.value}). Load it in Python, and use `pkgx.from_transformers`"
            )
        if any(weight.is_meta for weight in network.parameters()):  # peft would skip those layers
            raise InputError(
                f"{self.name} is an adapter, and `device_map` has offloaded some of its base's "
                "layers. Make room for them all, or merge the adapter into its base"
            )
        new_tokens = self._grow_vocabulary(network)
        whole = peft.PeftModel.from_pretrained(
            network, self.folder, config=config, strict_adapter_check="error", torch_device="cpu"
        )
        self._check_effect(whole, new_tokens)
        return whole.get_base_model()

    def _grow_vocabulary(self, network: Any) -> range:
        """To the size that the adapter was trained with. It must then fill the new rows itself."""
        from peft import load_peft_weights

        ends = network.get_input_embeddings(), network.get_output_embeddings()
        names = "|".join(
            re.escape(name) for name, layer in network.named_modules() if layer in ends
        )
        saved = [
            len(tensor)
            for key, tensor in load_peft_weights(str(self.folder), device="cpu").items()
            if re.search(rf"\.({names})(\.token_adapter)?(\.base_layer)?\.weight$", key)
        ]
        old = len(ends[0].weight)
        new = max(saved, default=max(old, self._new_tokens.stop if self._new_tokens else 0))
        if new != old:
            network.resize_token_embeddings(new, mean_resizing=False)
            for layer in (network.get_input_embeddings(), network.get_output_embeddings()):
                layer.weight.data[old:] = torch.nan
        return range(old, new)

    @torch.no_grad()
    def _check_effect(self, whole: Any, new_tokens: range) -> None:
        ids = torch.tensor([[*range(_SAMPLE_TOKENS), *new_tokens[-256:]]], device=whole.device)
        inputs = {"input_ids": ids, "use_cache": False}
        if whole.config.is_encoder_decoder:
            inputs["decoder_input_ids"] = ids
        logits = whole(**inputs).logits
        if new_tokens and logits.isnan().any():
            raise InputError(
                f"{self.name} has {len(new_tokens)} tokens that its base lacks, and was saved "
                "without their embeddings. Save it with `save_embedding_layers=True`, or set "
                "`base` to a model that has them"
            )
        with whole.disable_adapter():
            if torch.equal(logits, whole(**inputs).logits):
                log.warning("%s changed no logit of a sample. Was it trained?", self.name)


def adapter_of(settings: LocalSettings, task: str) -> Adapter | None:
    hub.fetch_adapter(settings)
    if (folder := files.adapter_folder(settings)) is None:
        if settings.base or settings.base_revision:
            raise InputError(f"`base` is for an adapter, and pkgx finds none at {settings.name}")
        return None
    if task != "causal":
        raise InputError(f"{settings.name} is an adapter: merge it into its base, and name that")
    adapter = Adapter(settings, folder)
    hub.fetch_adapter(adapter.base)
    beneath = files.adapter_folder(adapter.base)
    if beneath and not beneath.samefile(folder):
        raise InputError(
            f"the base of {settings.name}, {adapter.base.name}, is an adapter too: merge that one "
            "into its own base, and set `base` to the result"
        )
    return adapter


@contextmanager
def no_adapter_of_its_own() -> Iterator[None]:
    """transformers would load an adapter that lies beside the weights, with none of our checks."""
    with (
        patch("transformers.models.auto.auto_factory.is_peft_available", return_value=False),
        patch("transformers.integrations.peft.is_peft_available", return_value=False),
    ):
        yield


def is_beyond_layers(config: Any) -> bool:
    """Whether peft's wrapper does part of the work: it adds to the prompt, or switches layers."""
    switches = config.peft_type in ("XLORA", "POLY", "ADAPTION_PROMPT")
    return bool(
        switches or config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None)
    )
