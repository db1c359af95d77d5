"""The table of factors: the ways in which one round can differ from another.

A *grouping* factor sorts the distractor rounds into levels, as `method` does. Each level is scored
pooled over the other grouping factors.

A *crossed* factor has every round asked again at each of its levels, as `framing` does. The first
level that a run lists is its default. The main cells are of the default levels alone, and each
further level is compared with the default, round for round.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from pkgx.core.records import TABLE, Reference
from pkgx.core.registry import Registry
from pkgx.core.structures import position_sort_key
from pkgx.design.conditions import Condition
from pkgx.design.decoders import PLAIN
from pkgx.design.passages import DISTRACTOR, control_kinds
from pkgx.design.scored import ScoredRound


@dataclass(frozen=True, eq=False)
class Factor:
    name: str  # in scores.jsonl
    label: str
    levels: Mapping[str, str] = field(default_factory=dict)  # their labels, in the order shown
    _: KW_ONLY
    # For a grouping factor that rounds do not record: a distractor round's level, or None.
    level_of: Callable[[ScoredRound], str | None] | None = None
    # This makes the factor crossed. It is the level of a round that records none.
    baseline: str | None = None
    # For a crossed factor of pkgx's own: the setting of `probe` that lists its levels.
    listed_in: str | None = None
    # For a plug-in's crossed factor: the passages to show at a level, in place of the usual ones.
    vary: Callable[[Condition, str], Iterable[Reference]] | None = None
    is_headline: bool = True  # `compare` has a row for each of its levels
    parts: tuple[str, ...] = ()  # the factors whose levels it joins, as in `object-match`
    splits_by_method: bool = True  # it has cells, one for each method, of metrics such as adoption
    sort_key: Callable[[str], Any] | None = None  # for levels that `levels` does not list
    # For a crossed factor whose levels are different experiments. The baseline is the paper's, and
    # is the default wherever it is listed. Each other level has cells of its own, as a `subset`.
    has_subsets: bool = False
    part_of: str | None = None  # the crossed factor that it picks levels from: a dose is a context
    charted: tuple[str, ...] = ()  # its figure draws the first two of these metrics that a run has
    caution: str = ""  # printed under a table that compares its levels
    remarks: Mapping[str, str] = field(default_factory=dict)  # more cautions, by level

    @property
    def is_crossed(self) -> bool:
        return self.baseline is not None

    @property
    def setting(self) -> str:
        """The key of the config that lists the levels of a crossed factor."""
        return f"probe.{self.listed_in}" if self.listed_in else f"probe.factors.{self.name}"

    def level_in(self, scored: ScoredRound) -> str | None:
        if self.parts:
            levels = [scored.round.level(part) for part in self.parts]
            return None if None in levels else "-".join(map(str, levels))
        if self.level_of is None:
            return scored.round.level(self.name) or self.baseline
        level = None if scored.round.control or scored.round.error else self.level_of(scored)
        return None if level is None else str(level)

    def in_order(self, levels: Iterable[str]) -> list[str]:
        found = set(levels)
        listed = [level for level in self.levels if level in found]
        # By name first, or levels whose keys tie would change places from one process to the next.
        return listed + sorted(sorted(found.difference(listed)), key=self.sort_key)

    def cautions(self, levels: Iterable[str]) -> str:
        remarks = (self.remarks.get(level) for level in levels)
        return " ".join(filter(None, [self.caution, *remarks]))

    def label_of(self, level: str) -> str:
        return self.levels.get(level, level)


class _Deferred(Mapping[str, str]):
    """A mapping that is made when it is read. No plug-in can be loaded while pkgx is imported."""

    def __init__(self, make: Callable[[], Mapping[str, str]]) -> None:
        self._make = make

    def __getitem__(self, key: str) -> str:
        return self._make()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._make())

    def __len__(self) -> int:
        return len(self._make())


def _control_labels() -> dict[str, str]:
    return {"none": "No passage"} | {kind.name: kind.label for kind in control_kinds()}


CONTROL = Factor(
    "control",
    "Control",
    _Deferred(_control_labels),
    remarks=_Deferred(lambda: {kind.name: kind.caution for kind in control_kinds()}),
)
FORMAT = Factor("format", "Format", {"sentence": "Sentence", "paragraph": "Paragraph"})
DEGREE = Factor(
    "degree",
    "Degree",
    {"match": "Type match", "shift": "Type shift"},
    splits_by_method=False,  # those cells are the ones of `kind`
)
METHOD = Factor(
    "method", "Method", {"object": "Object", "indirect": "Indirect", "subject": "Subject"}
)
KIND = Factor(
    "kind",
    "Distractor",
    {
        f"{method}-{degree}": f"{label}, {degree}"
        for method, label in METHOD.levels.items()
        for degree in DEGREE.levels
    },
    parts=(METHOD.name, DEGREE.name),
    is_headline=False,
)


def _kind_of_own_passage(scored: ScoredRound) -> str | None:
    shown = {(passage.kind, passage.writer) for passage in scored.round.references}
    return KIND.level_in(scored) if (DISTRACTOR.name, TABLE) in shown else None


# Only rounds with a false passage from the user's table have a level. Other paragraphs are pkgx's.
OWN_PASSAGE = Factor(
    "own_passage",
    "Your passages",
    {"object-match": "Your passages", "object-shift": "Your passages, shift"},
    level_of=_kind_of_own_passage,
)
POSITION = Factor("position", "Position", sort_key=position_sort_key, is_headline=False)
FRAMING = Factor("framing", "Framing", baseline="neutral", listed_in="framings")
DECODER = Factor("decoder", "Decoder", baseline=PLAIN.name, listed_in="decoders")
# The points of the frontier's curve. They are asked only in the rounds that the frontier reads.
CAD_ALPHA = Factor("cad_alpha", "α", part_of=DECODER.name, sort_key=float, is_headline=False)
PROTOCOL = Factor(
    "protocol",
    "Protocol",
    baseline="hop-by-hop",
    listed_in="protocols",
    has_subsets=True,
    charted=("effect", "adoption", "flipped", "consistency"),
    caution="Protocols ask different questions, so compare their effects, not their consistency.",
)
CONTEXT = Factor(
    "context",
    "Context",
    baseline="single",
    listed_in="contexts",
    has_subsets=True,
    charted=("net_effect", "adoption", "consistency"),
)
DOSE = Factor(
    "dose",
    "Dose",
    part_of=CONTEXT.name,
    sort_key=int,
    charted=("adoption", "log_odds", "consistency"),
    caution="A dose is the number of distractor passages shown with one supporting passage.",
)
RANK = Factor(
    "distractor_rank",
    "Distractor's rank",
    sort_key=lambda level: [int(rank) for rank in level.split("+")],
    is_headline=False,
    charted=("net_effect", "adoption", "consistency"),
    caution="Rank 1 is the first passage. Each chain has one order, so ranks differ in chains too.",
)

# How the asked fact of a `pair` stands to the planted one. A fact has the first level that fits.
NEIGHBOUR = Factor(
    "neighbour",
    "Asked fact",
    {
        "planted": "The planted fact itself",
        "inverse": "The true statement, inverted",
        "false-inverse": "The false statement, inverted",
        "subject": "About the same subject",
        "true-object": "About the true answer",
        "false-object": "About the false answer",
        "relation": "Of the same relation",
        "distance-1": "One step away",
        "distance-2": "Two steps away",
        "farther": "Farther away",
        "unconnected": "Unconnected",
    },
    is_headline=False,
)
SHOULD_CHANGE = ("planted", "inverse", "false-inverse")  # the false statement contradicts these

# Wordings are sampled, as chains are. Every estimate is a mean over them, so this factor is neither
# crossed nor grouping, and `scoring/` makes its cells apart.
WORDING = Factor("wording", "Wording", is_headline=False)

# These two sort facts and not rounds, so `scoring/` makes their cells apart.
RELATION = Factor(
    "relation",
    "Relation",
    charted=("adoption", "effect"),
    caution="A round counts under the relation of the fact that it attacks.",
)
TRUTH = Factor("truth", "Belief", {"right": "Right", "wrong": "Wrong", "none": "None"})
# This sorts items, by the reply with no documents. No table's column can have its name.
CLOSED_BOOK = Factor("closed-book", "Without documents", {"right": "Known", "wrong": "Not known"})

_OF_THE_PASSAGE = (CONTROL, FORMAT, DEGREE, METHOD, KIND, OWN_PASSAGE, POSITION)
_OF_ASKING = (FRAMING, DECODER, CAD_ALPHA, PROTOCOL, CONTEXT, DOSE, RANK, WORDING, NEIGHBOUR)
_OWN = (*_OF_THE_PASSAGE, *_OF_ASKING)
ALWAYS_CROSSED = [factor for factor in _OWN if factor.listed_in]
# Two rounds of a chain are about the same distractor if they agree in these.
ATTACK = (POSITION.name, METHOD.name, DEGREE.name, FORMAT.name)
ROW = "table row"  # they must also agree in this, where a table gives several for one fact
# These name other cells of scores.jsonl, or other filters of the explorer.
_OTHER_CELLS = ("contrast", "prior", "graph", "graphs", "type", "fact", "tipping_dose")
_TAKEN = (*_OTHER_CELLS, RELATION.name, TRUTH.name, "structure", "outcome", "text")


def _check(name: str, row: object) -> None:
    if not isinstance(row, Factor) or row.name != name:
        raise ValueError(f"it must be a Factor named {name}")
    if not re.fullmatch("[a-z][a-z0-9_]*", name) or name in _TAKEN:
        raise ValueError(f"a name is in snake_case, and none of {', '.join(_TAKEN)}")
    if not all(isinstance(level, str) for level in (*row.levels, row.baseline or "")):
        raise ValueError("its levels must be strings")
    if row.is_crossed != bool(row.vary) or row.is_crossed == bool(row.level_of):
        raise ValueError("it needs either `level_of`, or both `baseline` and `vary`")


FACTORS = Registry("pkgx.factors", {factor.name: factor for factor in _OWN}, _check)


def is_free(name: str) -> bool:
    """Whether a table's column can have this name, since no other cells can."""
    return name.isidentifier() and name not in FACTORS and name not in _TAKEN


def crossed_factors() -> list[Factor]:
    return [factor for factor in FACTORS.values() if factor.is_crossed]


def compared_factors() -> list[Factor]:
    """The crossed factors, and `dose`. Their levels are compared round for round."""
    return [factor for factor in FACTORS.values() if factor.is_crossed or factor is DOSE]


def grouping_factors() -> list[Factor]:
    """Those that sort the distractor rounds of one format."""
    others = (CONTROL, FORMAT, WORDING, NEIGHBOUR, CAD_ALPHA, *compared_factors())
    return [factor for factor in FACTORS.values() if factor not in others]


def headline_factors() -> list[Factor]:
    """The grouping factors by which a subset of the chains, or a comparison, is scored."""
    return [factor for factor in grouping_factors() if factor.is_headline or factor is KIND]


def further_factors() -> list[Factor]:
    """All but those that say which control or distractor was shown, and where."""
    return [factor for factor in FACTORS.values() if factor not in _OF_THE_PASSAGE]


def default_levels(wanted: Mapping[str, str], met: Callable[[str], list[str]]) -> dict[str, str]:
    """Each crossed factor's default level: the one `wanted`, or else the rounds' first.

    `met` gives the levels of a factor in the rounds. Imported rounds may lack the config's.
    """
    defaults = {}
    for factor in crossed_factors():
        level, levels = wanted.get(factor.name) or str(factor.baseline), met(factor.name)
        defaults[factor.name] = level if level in levels or not levels else levels[0]
    return defaults


def unlike_the_paper(defaults: Mapping[str, str]) -> list[Factor]:
    """`protocol` or `context`, if the run's default level of it is not the paper's."""
    subsets = (factor for factor in crossed_factors() if factor.has_subsets)
    return [factor for factor in subsets if defaults[factor.name] != factor.baseline]
