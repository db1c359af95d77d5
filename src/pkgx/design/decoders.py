"""The table of decoding rules. A rule mixes the logits with the passages and those without them.

The rules use only a tensor's own methods, so that reading a config does not import torch.
"""

import math
import re
import secrets
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, NamedTuple, Self

from pydantic import AfterValidator, model_validator

from pkgx.core.registry import Registry, check_name
from pkgx.design.prompts import Alpha
from pkgx.inputs.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

FUNCTION = re.compile(r"py/\w+(\.\w+)*(?<!\.py):\w+(\.\w+)*")  # as in py/my_module:mix
# At -1, CAD ignores the passages. Replies change fastest between there and 0.
CURVE = (-1.0, -0.8, -0.7, -0.6, -0.5, -0.4, -0.3, -0.2, -0.1, 0.0, 0.25, 0.5, 1.0, 2.0)
_ON_THE_CURVE = re.compile(r"alpha[-+]\d.*")


@dataclass(frozen=True, eq=False)
class DecodingRule:
    name: str  # in `probe.decoders`
    meaning: str  # a sentence, for the report
    _: KW_ONLY
    # From the two streams' logits to the next token's scores. Each is [rows, vocabulary].
    mix: Callable[..., "Tensor"]
    # Change it whenever replies may change. Without it, any edit of a plug-in's file does so.
    version: str = ""


def _cad(with_references: "Tensor", without: "Tensor", alpha: "float | Tensor" = 1.0) -> "Tensor":
    return (1 + alpha) * with_references - alpha * without


def _adacad(with_references: "Tensor", without: "Tensor") -> "Tensor":
    c, p = with_references.log_softmax(-1), without.log_softmax(-1)
    middle = c.logaddexp(p) - math.log(2)
    divergence = (c.exp() * (c - middle) + p.exp() * (p - middle)).sum(-1, keepdim=True) / 2
    return _cad(c, p, divergence)


def _coiecd(with_references: "Tensor", without: "Tensor", alpha: float = 1.0) -> "Tensor":
    c, p = with_references.log_softmax(-1), without.log_softmax(-1)
    is_likely = c > c.amax(-1, keepdim=True) - math.log(4)
    is_unlikely = c < c.amin(-1, keepdim=True) + math.log(4)
    has_rivals = is_likely.sum(-1, keepdim=True) > 1
    base = c.where((is_likely & has_rivals) | is_unlikely, p)
    return base + alpha * (c - p)


def _ck_plug(
    with_references: "Tensor", without: "Tensor", alpha: float = 1.0, ratio: float = 2.0
) -> "Tensor":
    c, p = with_references, without
    is_kept = _is_near_top(c) | _is_near_top(p)
    is_conflict = _entropy(p, is_kept) < ratio * _entropy(c, is_kept)
    scores = (alpha * p + (1 - alpha) * (c - p)).where(is_conflict, c)
    return scores.where(is_kept, -math.inf)


def _is_near_top(logits: "Tensor") -> "Tensor":
    """Among the ten likeliest tokens, or at least a hundredth as likely as the first."""
    top = logits.topk(10).values
    return logits >= top[:, -1:].minimum(top[:, :1] - math.log(100))


def _entropy(logits: "Tensor", among: "Tensor") -> "Tensor":
    logprobs = logits.where(among, -math.inf).log_softmax(-1).where(among, 0)
    return -(logprobs.exp() * logprobs).sum(-1, keepdim=True)


PLAIN = DecodingRule(
    "plain",
    "The model's own logits, with the passages.",
    mix=lambda with_references, without: with_references,
)
CAD = DecodingRule(
    "cad",
    "Context-aware decoding: it adds α times what the passages change. By default, α is 1.",
    mix=_cad,
)
_OWN = (
    PLAIN,
    CAD,
    DecodingRule(
        "adacad",
        "AdaCAD: at each token, α is the Jensen-Shannon divergence of the two streams.",
        mix=_adacad,
    ),
    DecodingRule(
        "coiecd",
        "COIECD: it decodes as CAD only among tokens that compete, and otherwise more plainly.",
        mix=_coiecd,
    ),
    DecodingRule(
        "ck-plug",
        "CK-PLUG: where the passages do not make the model much surer, α weighs its memory "
        "against what they change. By default, α is 1, which is memory alone.",
        mix=_ck_plug,
    ),
)


def _check_decoder_name(name: str) -> str:
    check_name(name, taken=[rule.name for rule in _OWN])
    if _ON_THE_CURVE.fullmatch(name):
        raise ValueError("a name such as alpha-1 stands for one of probe.alphas; choose another")
    return name


def _check_listed(name: str) -> str:
    if name.startswith("py/"):
        raise ValueError(f'list a name, and define it as `decoders.NAME: {{rule: "{name}"}}`')
    return name


def _check(name: str, row: object) -> None:
    if not isinstance(row, DecodingRule) or row.name != name:
        raise ValueError(f"it must be a DecodingRule named {name}")
    _check_decoder_name(name)


DECODERS = Registry("pkgx.decoders", {rule.name: rule for rule in _OWN}, _check)
DecoderName = Annotated[str, AfterValidator(_check_decoder_name)]
ListedDecoder = Annotated[str, AfterValidator(_check_listed)]


class Mix(NamedTuple):
    """A rule as a request names it. All of this is in the cache key."""

    rule: str  # a row of `DECODERS`, or a `FUNCTION`
    options: tuple[tuple[str, float], ...] = ()  # its keyword arguments
    version: str = ""

    @classmethod
    def cad(cls, alpha: float = 1.0) -> Self:
        return cls(CAD.name, (("alpha", alpha),))

    @property
    def is_bundled(self) -> bool:
        return any(rule.name == self.rule for rule in _OWN)


class Decoder(Settings):
    rule: str
    """`cad`, `adacad`, `coiecd`, `ck-plug`, a plug-in's rule, or `py/<module>:<function>`."""
    alpha: Alpha | None = None
    """The rule's α. The default is 1 for `cad`, `coiecd` and `ck-plug`."""
    options: dict[str, int | float] = {}
    """Further numbers that the rule takes by name, such as `{ratio: 4}` for `ck-plug`."""
    version: str | None = None
    """Change it whenever you edit a `py/` rule. Without it, no later command reuses a reply."""

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if self.is_function and not FUNCTION.fullmatch(self.rule):
            raise ValueError("write py/<module>:<function>, as in py/rules:mix for rules.py")
        if "alpha" in self.options:
            raise ValueError("`alpha` is a key of its own, and not one of the `options`")
        return self

    @property
    def is_function(self) -> bool:
        return self.rule.startswith("py/")

    @property
    def is_unversioned(self) -> bool:
        return self.is_function and not self.version

    @property
    def arguments(self) -> dict[str, float]:
        return self.options if self.alpha is None else self.options | {"alpha": self.alpha}

    @property
    def rule_version(self) -> str:
        """Which code its rule is. A function's is only the user's word, and may be empty."""
        row = DECODERS.get(self.rule)
        own = row and (row.version or DECODERS.code_digest(row.name))
        return " ".join(str(part) for part in (own, self.version) if part)

    def as_mix(self) -> Mix | None:
        """None for plain decoding. A function with no `version` gets a new one at each call."""
        if self.rule == PLAIN.name or (self.rule == CAD.name and self.alpha == 0):
            return None
        if self.rule == CAD.name:
            return Mix.cad(**self.arguments)
        version = secrets.token_hex(8) if self.is_unversioned else self.rule_version
        return Mix(self.rule, tuple(sorted(self.arguments.items())), version)


def curve_name(alpha: float) -> str:
    """A point of the curve, as a level of the factor `decoder`."""
    return f"alpha{alpha + 0.0:+g}"


def alpha_of(decoder: str) -> str | None:
    """The reverse of that. None for any other decoder."""
    return decoder.removeprefix("alpha").lstrip("+") if _ON_THE_CURVE.fullmatch(decoder) else None
