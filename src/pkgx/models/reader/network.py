"""A reader's network: from pairs of texts to a few numbers for each."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import torch

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.engine.precision import exact_kernels
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.settings import LocalSettings
from pkgx.models.local.threads import threads

_WINDOW = 512  # tokens
_ROWS = 8  # in one forward pass, of similar lengths
_LONGEST_ANSWER = 16  # tokens


class Network:
    def __init__(self, settings: LocalSettings, task: Literal["extractive", "entailment"]) -> None:
        self._checkpoint = checkpoint = Checkpoint(settings, task)
        self._hardware = Hardware.chosen_by(settings)
        self._results = self._spans if task == "extractive" else self._entailments
        self.revision = checkpoint.revision
        if not checkpoint.tokenizer.is_fast:
            raise InputError(f"{settings.name} needs a tokenizer.json")
        # A reply comes in parts that fit. If a long question does not, its start is left out.
        checkpoint.tokenizer.truncation_side = "left"
        labels = {name.lower(): index for index, name in checkpoint.config.id2label.items()}
        self._entailed = labels.get("entailment")
        if task == "entailment" and self._entailed is None:
            raise InputError(f"{settings.name} has no label `entailment`: name an NLI model")

    @cached_property
    def _weights(self) -> Any:
        action = "loading" if self._checkpoint.downloaded else "downloading and loading"
        log.info("%s the reader %s", action, self._checkpoint.name)
        network = self._checkpoint.load(self._hardware)
        if self._checkpoint.tokenizer.pad_token is None:
            raise InputError(f"{self._checkpoint.name} needs a tokenizer with a padding token")
        return network

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        ordered = sorted(pairs, key=lambda pair: sum(map(len, pair)))
        found: dict[tuple[str, str], list[float]] = {}
        with threads:
            for at in range(0, len(ordered), _ROWS):
                rows = ordered[at : at + _ROWS]
                found.update(zip(rows, self._forward(rows), strict=True))
                threads.fit()
        return [found[pair] for pair in pairs]

    def _forward(self, rows: Sequence[tuple[str, str]]) -> Iterator[list[float]]:
        network = self._weights
        batch = self._checkpoint.tokenizer(
            *map(list, zip(*rows, strict=True)),
            truncation=True,
            max_length=min(_WINDOW, self._checkpoint.context or _WINDOW),
            padding=True,
            padding_side="right",
            return_tensors="pt",
        )
        with torch.inference_mode(), exact_kernels:
            output = network(**{name: ids.to(network.device) for name, ids in batch.items()})
        return self._results(batch, output)

    def _entailments(self, batch: Any, output: Any) -> Iterator[list[float]]:
        """The probability that the first text entails the second."""
        for probabilities in output.logits.softmax(-1).tolist():
            yield [round(probabilities[self._entailed], 3)]

    def _spans(self, batch: Any, output: Any) -> Iterator[list[float]]:
        """The likeliest answer's first and last offsets in the second text, and its logit."""
        for row, encoding in enumerate(batch.encodings):
            inside = [at for at, side in enumerate(encoding.sequence_ids) if side == 1]
            if not inside:
                yield [0, 0, 0]
                continue
            logits = output.start_logits[row, inside, None] + output.end_logits[row, None, inside]
            is_span = torch.ones_like(logits, dtype=torch.bool).triu().tril(_LONGEST_ANSWER)
            best, index = logits.masked_fill(~is_span, -torch.inf).flatten().max(0)
            first, last = (encoding.offsets[inside[at]] for at in divmod(int(index), len(inside)))
            yield [first[0], last[1], round(float(best), 2)]
