"""The language model inside a checkpoint that also reads images."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutputWithPast
from transformers.utils.hub import cached_file

_PROCESSOR_FILES = ("chat_template.json", "processor_config.json")
_SAMPLE_TOKENS = 12


class TextModel(PreTrainedModel, GenerationMixin):  # type: ignore[no-untyped-call]
    """A decoder and its head, for families such as Qwen-VL that have no class for just those."""

    base_model_prefix = "model"
    _supports_sdpa = _supports_flex_attn = _supports_attention_backend = True

    def __init__(self, decoder: Any, head: torch.nn.Module) -> None:
        # The decoder has settled how its attention and experts run, and shares this config.
        super().__init__(type(decoder.config)())
        self.config, self.model, self.lm_head = decoder.config, decoder, head

    def set_attn_implementation(self, *args: Any, **kwargs: Any) -> None:
        self.model.set_attn_implementation(*args, **kwargs)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,  # `generate` makes these only if they are named here
        cache: Any = None,
        logits_to_keep: int | Tensor = 0,
        **options: Any,
    ) -> Any:
        output = self.model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            position_ids=position_ids,
            cache=cache,
            **options,
        )
        kept = slice(-logits_to_keep, None) if isinstance(logits_to_keep, int) else logits_to_keep
        logits = self.lm_head(output.last_hidden_state[:, kept])
        return CausalLMOutputWithPast(logits=logits, cache=output.cache)


def is_multimodal(config: Any) -> bool:
    return getattr(config, "text_config", None) is not None and not config.is_encoder_decoder


def text_model_of(whole: Any) -> Any | None:
    """A network of the whole's decoder and head alone. None if its logits would be different."""
    ids = torch.arange(_SAMPLE_TOKENS, device=whole.device)[None] + _SAMPLE_TOKENS
    # A family that needs an image, or more than its decoder, can raise anything.
    with suppress(Exception), torch.no_grad():
        expected = whole(input_ids=ids, use_cache=False).logits
        rounding = max(1e-4, 2 * torch.finfo(expected.dtype).eps * expected.abs().max().item())
        for network in _candidates(whole.get_decoder(), whole.get_output_embeddings()):
            logits = network.eval()(input_ids=ids, use_cache=False).logits.to(expected)
            if torch.allclose(logits, expected, rtol=0, atol=rounding, equal_nan=True):
                return network
    return None


def processors_template(source: str, options: dict[str, Any]) -> str | None:
    """A chat template from the files that the image processor reads, and the tokenizer does not."""
    for name in _PROCESSOR_FILES:
        path = cached_file(source, name, _raise_exceptions_for_missing_entries=False, **options)
        if path and (template := json.loads(Path(path).read_bytes()).get("chat_template")):
            return str(template)
    return None


def _candidates(decoder: Any, head: torch.nn.Module) -> Iterator[Any]:
    """The family's own text class comes first, since it knows to scale or cap the logits."""
    kind: Any = AutoModelForCausalLM._model_mapping.get(type(decoder.config), None)
    if kind:
        with torch.device("meta"):
            network = kind(decoder.config)
        if type(network.base_model) is type(decoder):
            setattr(network, network.base_model_prefix, decoder)
            network.set_output_embeddings(head)
            yield network
    yield TextModel(decoder, head)
