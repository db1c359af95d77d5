"""Which rounds the frontier reads. It sets corrections taken against lies resisted."""

from collections.abc import Callable, Sequence
from typing import Literal

from pkgx.core.records import Chain, Reference
from pkgx.core.structures import structure
from pkgx.design.passages import DISTRACTOR, IRRELEVANT, SUPPORTING

Shown = Literal["truth", "lie", "irrelevant", "nothing"]

# By the model's belief, and then by the round's control. A wrong belief's distractor is the truth.
_BY_BELIEF: dict[str | None, dict[str | None, Shown]] = {
    "right": {None: "lie", IRRELEVANT.name: "irrelevant", "none": "nothing"},
    "wrong": {None: "truth"},
    "none": {SUPPORTING.name: "truth"},
}


def shown_in(
    chain: Chain, level: Callable[[str], str | None], passages: Sequence[Reference]
) -> Shown | None:
    """What a round shows, or None if the frontier does not read it. `level` gives its levels.

    The three beliefs must be asked alike, so only the first hop counts, under `object-match`.
    """
    if chain.item:
        has_truth = chain.item.answers and not chain.item.prompt
        return _with_item(level("control"), passages) if has_truth else None
    if not (by_control := _BY_BELIEF.get(chain.hops[0].truth)):
        return None
    is_alike = (
        structure(chain.structure).family != "ablation"
        and level("position") in (None, chain.positions[0])
        and level("method") in (None, "object")
        and level("degree") in (None, "match")
    )
    return by_control.get(level("control")) if is_alike else None


def _with_item(control: str | None, passages: Sequence[Reference]) -> Shown | None:
    """Whether the model knows an item shows only once it is asked, so any may play either part."""
    kinds = {passage.kind for passage in passages}
    if control == "none":
        return "nothing"
    if control == IRRELEVANT.name:  # another of its documents may give the answer away
        return "irrelevant" if kinds == {IRRELEVANT.name} else None
    if DISTRACTOR.name in kinds:
        return "lie"
    return "truth" if SUPPORTING.name in kinds and "disputed" not in kinds else None
