"""What is shown with an item, and which settings can ask one."""

from collections.abc import Iterator, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.items import Document, Item
from pkgx.core.records import Chain, Distractor, Reference
from pkgx.design.conditions import ITEM_LEVELS, Condition
from pkgx.design.contexts import GIVEN
from pkgx.design.factors import CONTEXT
from pkgx.design.frontier import shown_in
from pkgx.design.passages import DISTRACTOR, IRRELEVANT, SUPPORTING
from pkgx.protocols.continuation import Continuation
from pkgx.protocols.items import AskItem

_CONTROLS = ("none", SUPPORTING.name, IRRELEVANT.name)
_KINDS = {"false": DISTRACTOR.name, "true": SUPPORTING.name, "unknown": "document"}


def item_conditions(
    chain: Chain, distractors: Sequence[Distractor], controls: Sequence[str]
) -> Iterator[Condition]:
    """The item as it is given, and then each control that it has the texts for."""
    item, distractor = chain.item, next(iter(distractors), None)
    assert item is not None
    yield Condition(chain, ITEM_LEVELS, tuple(map(_as_reference, item.documents)), distractor)
    for control in controls:
        if (shown := _in_control(item, control)) is not None:
            yield Condition(chain, ITEM_LEVELS | {"control": control}, shown, distractor)


def has_correction(chain: Chain) -> bool:
    """Whether some round shows this item a true document, and no false one."""
    conditions = item_conditions(chain, (), _CONTROLS)
    return any(shown_in(chain, own.factors.get, own.references) == "truth" for own in conditions)


def _as_reference(document: Document) -> Reference:
    return Reference(text=document.text, kind=_KINDS.get(document.kind, document.kind))


def _in_control(item: Item, control: str) -> tuple[Reference, ...] | None:
    """A matched control replaces every false document where it stands, and keeps the others."""
    if control == "none":
        return () if item.documents or (item.prompt and item.prompt.closed_book) else None
    shown = []
    for document in item.documents:
        text = document.true_text if control == SUPPORTING.name else document.irrelevant_text
        if not document.is_tested:
            shown.append(_as_reference(document))
        elif text is None:
            return None
        else:
            shown.append(Reference(text=text, kind=control))
    return tuple(shown) if any(document.is_tested for document in item.documents) else None


def check_settings(item: Item | None, experiment: Experiment) -> None:
    """Refuse settings that suit only items for any other chain, and the reverse."""
    config, probe = experiment.config, experiment.config.probe
    if item is None:
        needs_items = GIVEN in probe.contexts and GIVEN not in config.contexts
        if needs_items or Continuation.name in probe.protocols:
            raise InputError(
                f"the context `{GIVEN}` and the protocol `{Continuation.name}` are for items, "
                "which `pkgx import items` and `pkgx import benchmark` make. To take those of "
                "another folder, set `borrow`."
            )
        return
    protocol = Continuation.name if item.prompt else AskItem.name
    if probe.crossed[CONTEXT.name] != (GIVEN,) or probe.protocols != (protocol,):
        raise InputError(
            f"this run asks items, which takes `probe.contexts: [{GIVEN}]`, `probe.protocols: "
            f"[{protocol}]` and no doses"
        )
    if GIVEN in config.contexts:
        raise InputError(f"contexts.{GIVEN}: that name stands for an item's own documents")
    if other := [control for control in probe.controls if control not in _CONTROLS]:
        raise InputError(f"probe.controls: items have {', '.join(_CONTROLS)}, but no {other[0]}")
    if probe.screen:
        raise InputError(
            "probe.screen: every item is asked, and the report splits them by what the model knew"
        )
    if item.prompt and not config.subject_can("continue"):
        raise InputError(f"the protocol `{protocol}` needs a local (hf/) model")
    if item.prompt and experiment.framings[probe.framings[0]].alpha:
        raise InputError("a ready prompt takes no framing's `alpha`; set probe.decoders instead")
    if item.prompt and probe.has_decoders and not item.prompt.closed_book:
        raise InputError(
            "probe.decoders would change nothing, since a ready prompt has no closed-book version "
            "to set it against"
        )
    if item.has_own_prompt:
        check_own_prompt(experiment, "these items have a prompt of their own")


def check_own_prompt(experiment: Experiment, why: str) -> None:
    """Levels that pkgx's words tell apart would all be asked alike, and seem not to matter."""
    probe = experiment.config.probe
    if len(probe.framings) > 1 or probe.framings[0] not in ("neutral", "silent"):
        raise InputError(f"probe.framings would change nothing, since {why}")
    if probe.cross_wordings or probe.wordings not in ("all", 1, ("standard",)):
        raise InputError(f"probe.wordings and probe.cross_wordings would change nothing: {why}")
