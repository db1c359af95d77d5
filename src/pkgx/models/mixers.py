"""A decoding rule as a function that an engine can call. A user's rule is checked as it runs."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pkgx.core.errors import InputError, UserCodeError
from pkgx.design.decoders import DECODERS, Mix
from pkgx.models.user_code import imported, users_code

if TYPE_CHECKING:
    from torch import Tensor

Mixer = Callable[["Tensor", "Tensor"], "Tensor"]


def mixer_for(mix: Mix) -> Mixer:
    function = checked_rule(mix.rule, dict(mix.options))
    return function if mix.is_bundled else _UsersRule(mix.rule, function)


def checked_rule(rule: str, arguments: dict[str, float]) -> Mixer:
    """It imports a `py/` rule, and raises `InputError` if the rule cannot take these arguments."""
    function = DECODERS[rule].mix if rule in DECODERS else imported(rule, "decoding rule")
    try:
        inspect.signature(function).bind(None, None, **arguments)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the decoding rule {rule} cannot be called: {error}. A rule takes the logits with "
            "the passages, then those without, and then the decoder's `alpha` and `options` by name"
        ) from None
    return partial(function, **arguments)


class _UsersRule:
    """`Job.take` finds NaN, since a check here would wait for the device at every step."""

    def __init__(self, name: str, function: Mixer) -> None:
        self._name, self._function, self._is_tried = name, function, False

    def __call__(self, with_references: "Tensor", without: "Tensor") -> "Tensor":
        if not self._is_tried:
            self._try(with_references[0], without[0])
            self._is_tried = True
        return self._scores(with_references, without)

    def _scores(self, with_references: "Tensor", without: "Tensor") -> "Tensor":
        with users_code(f"the decoding rule {self._name}"):
            scores: object = self._function(with_references, without)
        found = f"a {type(scores).__name__}"
        if isinstance(scores, type(without)):
            if scores.shape == without.shape:
                return scores.to(without)
            found = f"the shape {list(scores.shape)}"
        raise UserCodeError(
            f"the decoding rule {self._name} returned {found}. It should return a tensor of the "
            f"shape that it is given, [rows, vocabulary], which is {list(without.shape)} here"
        )

    def _try(self, first: "Tensor", second: "Tensor") -> None:
        """Rows are unrelated prompts. A rule that mixed them would depend on the batch unseen."""
        import torch

        # A threshold that is taken over the batch shows only if the rows lie on both sides of it.
        sharp, flat = first + 30 * (first == first.max()), second / 50
        ours = torch.stack([first, second, flat, sharp, sharp.flip(0)])
        theirs = torch.stack([second, first, sharp, flat, sharp])
        together = self._scores(ours.clone(), theirs.clone())
        alone = torch.cat([self._scores(ours[[row]], theirs[[row]]) for row in range(len(ours))])
        if not torch.allclose(together.log_softmax(-1), alone.log_softmax(-1), 1e-3, 1e-3, True):
            raise UserCodeError(
                f"the decoding rule {self._name} scores a row differently in a batch than alone. "
                "Each row is another prompt, so reduce over the last axis only, as in "
                "`logits.amax(-1, keepdim=True)`. Keep no state, and draw no random numbers"
            )
