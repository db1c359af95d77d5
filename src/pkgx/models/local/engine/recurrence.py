"""The recurrent and convolutional layers of a hybrid model, run on the packed tokens of a step.

Such a layer has no keys to look back at, only a state that sums up all the tokens so far. A state
cannot be cut back to a prefix, but it can be copied. So the engine keeps snapshots of the states
after some slots, and runs each layer's own code from them, through transformers' own cache.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers.cache_utils import Cache, LinearAttentionLayer

from pkgx.models.local.engine.prefixes import Indices
from pkgx.models.local.engine.snapshots import Segment
from pkgx.models.local.hardware import send


class _Batch(NamedTuple):
    """Segments of one length. Padding would end up in their states."""

    tokens: Tensor  # [segment, token]: places in the step
    starts: Tensor | None  # [segment]: snapshots. None at the start of a prompt
    ends: Tensor


class TreeRecurrence:
    """What the recurrent layers of a step share."""

    def __init__(self, snapshots: int) -> None:
        self.snapshots = snapshots
        self.layers: list[RecurrentLayer] = []
        self.batches: list[_Batch] = []

    @property
    def bytes_per_snapshot(self) -> int:
        return sum(store[0].nbytes for layer in self.layers for store in layer.stores.values())

    def resize(self, snapshots: int) -> None:
        """What the snapshots held is lost."""
        self.snapshots = snapshots
        for layer in self.layers:
            layer.stores = {kind: self.store_for(old) for kind, old in layer.stores.items()}

    def store_for(self, states: Tensor) -> Tensor:
        return states.new_empty(self.snapshots, *states.shape[1:])

    def begin_step(self, segments: Sequence[Segment], slots: Indices, device: torch.device) -> None:
        """`slots` are those of the step's tokens."""
        places = {slot: place for place, slot in enumerate(slots.tolist())}
        alike = defaultdict(list)
        for segment in segments:
            alike[segment.depth, len(segment.slots), segment.start is None].append(segment)

        def batch(some: list[Segment]) -> _Batch:
            tokens = np.array([[places[slot] for slot in segment.slots] for segment in some])
            starts, ends = np.array([(segment.start or 0, segment.end) for segment in some]).T
            sent = None if some[0].start is None else send(starts, device)
            return _Batch(send(tokens, device), sent, send(ends, device))

        self.batches = [batch(alike[key]) for key in sorted(alike)]


class RecurrentLayer(nn.Module):
    """Stands in for a layer's mixer, and holds its part of every snapshot."""

    def __init__(self, mixer: Any, recurrence: TreeRecurrence) -> None:
        super().__init__()
        self.mixer: Any = mixer
        self.recurrence = recurrence
        self.stores: dict[str, Tensor] = {}  # by kind of state: [snapshot, ...]
        recurrence.layers.append(self)

    def forward(self, hidden_states: Tensor, *_: object, **__: object) -> Tensor:
        output, device = torch.empty_like(hidden_states[0]), hidden_states.device
        for tokens, starts, ends in self.recurrence.batches:
            before = {
                kind: store.index_select(0, starts.to(store.device))
                for kind, store in self.stores.items()
                if starts is not None
            }
            tokens = tokens.to(device)
            mixed, after = self._mix(hidden_states[0, tokens], before)
            output[tokens] = mixed.to(output)
            for kind, states in after.items():
                if kind not in self.stores:
                    self.stores[kind] = self.recurrence.store_for(states)
                self.stores[kind].index_copy_(0, ends.to(states.device), states)
        return output[None]

    def reads_its_states(self, sample: Tensor) -> bool:
        """Whether a NaN in each of them reaches the output. `sample` holds two tokens or more.

        Mamba 1 reads its state only before a single token. In half precision, the trial's
        log-probabilities would not be sure to show that.
        """
        zeros = {kind: torch.zeros_like(store[:1]) for kind, store in self.stores.items()}
        sample = sample.to(zeros["conv"].device)
        spoilt = (zeros | {kind: zeros[kind] + torch.nan} for kind in zeros)
        return all(self._mix(sample, before)[0].isnan().any() for before in spoilt)

    def _mix(self, hidden: Tensor, before: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """The mixer's output for [segment, token, channel], and its states after that."""
        held = LinearAttentionLayer()
        # Made on the CPU, this count would be copied over, and the host would wait for that.
        held.cumulative_length_linear = hidden.new_zeros((), dtype=torch.long)
        if "conv" in before:
            held.update_conv_state(before["conv"])
        if "recurrent" in before:
            held.update_recurrent_state(before["recurrent"])
        mixed = self.mixer(hidden, cache=Cache(layers=[held] * (self.mixer.layer_idx + 1)))
        after = {"conv": held.conv_states[0], "recurrent": held.recurrent_states[0]}
        return mixed, {kind: states for kind, states in after.items() if states is not None}


def mixers_of(network: nn.Module) -> Iterator[tuple[nn.Module, str]]:
    """Each one's parent, and its name there. In every family, a mixer starts with a convolution."""
    for parent in network.modules():
        for name, child in parent.named_children():
            has_convolution = any(isinstance(part, nn.Conv1d) for part in child.children())
            if has_convolution and hasattr(child, "layer_idx"):
                yield parent, name
