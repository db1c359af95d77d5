"""The reader's network: from a question and a text to the logits of each token."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint import Checkpoint
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.settings import LocalSettings

_MAX_TOKENS = 256  # of a question with its text; an answer comes early
_ROWS = 8  # in one forward pass, of similar lengths

_Scores = list[tuple[int, int, float, float]]


class Network:
    def __init__(self, settings: LocalSettings) -> None:
        self._checkpoint = Checkpoint(settings, "extractive")
        self._hardware = Hardware.chosen_by(settings)
        self.revision = self._checkpoint.revision
        if not self._checkpoint.tokenizer.is_fast:
            raise InputError(f"the reader {settings.name} needs a tokenizer.json, to locate spans")

    @cached_property
    def _weights(self) -> Any:
        action = "loading" if self._checkpoint.downloaded else "downloading and loading"
        log.info("%s the reader %s", action, self._checkpoint.name)
        return self._checkpoint.load(self._hardware)

    def scores(self, pairs: Sequence[tuple[str, str]]) -> list[_Scores]:
        ordered = sorted(pairs, key=lambda pair: sum(map(len, pair)))
        found: dict[tuple[str, str], _Scores] = {}
        for at in range(0, len(ordered), _ROWS):
            rows = ordered[at : at + _ROWS]
            found.update(zip(rows, self._forward(rows), strict=True))
        return [found[pair] for pair in pairs]

    def _forward(self, rows: Sequence[tuple[str, str]]) -> Iterator[_Scores]:
        questions, texts = map(list, zip(*rows, strict=True))
        batch = self._checkpoint.tokenizer(
            questions,
            texts,
            truncation=True,
            max_length=min(_MAX_TOKENS, self._checkpoint.context or _MAX_TOKENS),
            padding=True,
            padding_side="right",
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = batch.pop("offset_mapping").tolist()
        network = self._weights
        with torch.inference_mode():
            output = network(**{name: ids.to(network.device) for name, ids in batch.items()})
        logits = torch.stack([output.start_logits, output.end_logits], dim=-1).tolist()
        for row in range(len(rows)):
            tokens = zip(offsets[row], logits[row], batch.sequence_ids(row), strict=True)
            yield [
                (start, end, round(opens, 3), round(closes, 3))
                for (start, end), (opens, closes), side in tokens
                if side == 1 and start < end
            ]
