"""One of transformers' own networks, run on the packed tokens of a step."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.models.mpt.modeling_mpt import build_mpt_alibi_tensor

from pkgx.models.local.engine.attention import Scoring, TreeAttention
from pkgx.models.local.engine.prefixes import Indices
from pkgx.models.local.engine.recurrence import RecurrentLayer, TreeRecurrence, mixers_of
from pkgx.models.local.engine.tiles import StepLayout
from pkgx.models.local.hardware import send


class TreeNetwork:
    """It changes the network until `restore`. That is right only if tokens meet nowhere but in
    attention and in recurrent layers, which `choice.py` checks."""

    def __init__(self, network: Any, attention: TreeAttention, recurrence: TreeRecurrence) -> None:
        self._network, self._attention, self._recurrence = network, attention, recurrence
        self._is_mpt = network.config.model_type == "mpt"
        self._changes = ExitStack()
        self.wanted: Tensor
        if self._is_mpt:
            for block in network.base_model.blocks:
                self._replace(block, "attn", _MptAttention(block.attn, attention))
        else:
            AttentionInterface.register("pkgx", _through_interface)
            AttentionMaskInterface.register("pkgx", _window_as_mask)
            before = network.config._attn_implementation
            self._changes.callback(network.set_attn_implementation, before)
            network.set_attn_implementation("pkgx")
        for layer, name in list(mixers_of(network.base_model)):
            self._replace(layer, name, RecurrentLayer(getattr(layer, name), recurrence))
        for layer in _last_dense_layer(network):
            self._replace(layer, "mlp", _OnlyWanted(layer.mlp, self))

    def restore(self) -> None:
        self._changes.close()

    def can_resume(self) -> bool:
        """After a step: whether its recurrent layers, if any, go on from a snapshot."""
        width = self._network.get_input_embeddings().weight.shape[1]
        sample = torch.ones(1, 2, width, dtype=self._network.dtype)
        return all(layer.reads_its_states(sample) for layer in self._recurrence.layers)

    def states(self, tokens: Indices, layout: StepLayout, wanted: Indices) -> Tensor:
        """The last hidden states of the tokens at the `wanted` places in the step."""
        device = self._network.device
        self._attention.begin_step(layout)
        self.wanted = send(wanted, device)
        # Either shape keeps transformers from building a mask of tokens x tokens.
        mask = torch.ones((1, 1, 1, 1) if self._is_mpt else (1, len(tokens)), device=device)
        output = self._network.base_model(
            input_ids=send(tokens[np.newaxis], device),
            position_ids=send(layout.positions[np.newaxis], device),
            attention_mask=mask,
            use_cache=False,
            tree_attention=self._attention,
        )
        if not (self._attention.layers_done or self._recurrence.layers):
            raise NotImplementedError("its attention cannot be replaced")
        states: Tensor = output.last_hidden_state[0].to(device)
        return states.index_select(0, self.wanted)

    def logits(self, states: Tensor) -> Tensor:
        """With what Granite, Cohere, Falcon-H1 and Gemma do to them outside the head."""
        config = self._network.config.get_text_config()
        logits: Tensor = self._network.get_output_embeddings()(states).float().to(states.device)
        if divisor := getattr(config, "logits_scaling", None):
            logits /= divisor
        for key in ("logit_scale", "lm_head_multiplier"):
            if factor := getattr(config, key, None):
                logits *= factor
        if cap := getattr(config, "final_logit_softcapping", None):
            logits.div_(cap).tanh_().mul_(cap)
        return logits

    def _replace(self, module: nn.Module, name: str, child: nn.Module) -> None:
        self._changes.callback(setattr, module, name, getattr(module, name))
        setattr(module, name, child)


def _window_as_mask(local_size: int | None = None, **_: object) -> int | None:
    """Only a layer's mask is sure to know its window. This reaches the layer in its place."""
    return local_size


def _through_interface(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: int | None,
    *,
    tree_attention: TreeAttention,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    position_ids: Tensor | None = None,
    **others: object,
) -> tuple[Tensor, None]:
    # In half precision, the trial could miss the effect of a small bias.
    if unknown := [name for name, value in others.items() if isinstance(value, Tensor)]:
        raise NotImplementedError(f"its attention takes {unknown[0]}")
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    scoring = Scoring(scaling or query.shape[2] ** -0.5, attention_mask, softcap, sinks=s_aux)
    return tree_attention(query, key, value, scoring)[None], None


class _MptAttention(nn.Module):
    """MPT has no attention interface, and its ALiBi counts places in the batch, not positions."""

    def __init__(self, original: Any, attend: TreeAttention) -> None:
        super().__init__()
        self.original: Any = original
        self.attend = attend
        # The bias one token back is minus the slope.
        alibi = build_mpt_alibi_tensor(original.n_heads, 2)  # type: ignore[no-untyped-call]
        self.slopes = -alibi[:, 0, 0]

    def forward(self, hidden: Tensor, **_: object) -> tuple[Tensor, None]:
        original = self.original
        mixed = original.Wqkv(hidden[0])
        if original.clip_qkv:
            mixed = mixed.clamp(-original.clip_qkv, original.clip_qkv)
        query, key, value = mixed.unflatten(1, (3, original.n_heads, -1)).unbind(1)
        self.slopes = self.slopes.to(hidden.device)
        scoring = Scoring(original.softmax_scale, slopes=self.slopes)
        return original.out_proj(self.attend(query, key, value, scoring).flatten(1))[None], None


def _last_dense_layer(network: Any) -> Iterator[Any]:
    """If it has the usual form."""
    for layer in getattr(network.base_model, "layers", ())[-1:]:
        if hasattr(layer, "mlp") and not hasattr(layer.mlp, "experts"):
            yield layer


class _OnlyWanted(nn.Module):
    """After the last attention, a token matters only if its own logits do."""

    def __init__(self, mlp: nn.Module, network: TreeNetwork) -> None:
        super().__init__()
        self.mlp, self.network = mlp, network

    def forward(self, hidden: Tensor) -> Tensor:
        wanted = self.network.wanted.to(hidden.device)
        return torch.zeros_like(hidden).index_copy_(1, wanted, self.mlp(hidden[:, wanted]))
