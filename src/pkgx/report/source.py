"""Whose the expected answers are: the model's own, a table's, or another model's."""

from typing import NamedTuple

from pkgx.core.records import Chain
from pkgx.design.factors import CONTROL
from pkgx.design.passages import SUPPORTING
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished


class Source(NamedTuple):
    """What a report says of them."""

    origin: str
    answer: str  # as in "it gave its earlier answer"
    falsity: str
    supporting: str  # the name of the control that states them
    is_own: bool = False  # the model gave them itself
    is_true: bool = False  # a table of facts gives them

    @property
    def support(self) -> str:
        """As in "one true passage"."""
        return "true" if self.is_true else "supporting"


OWN = Source(
    "The model first answered factual questions from memory.",
    "its earlier",
    "“False” means contrary to the model's own earlier answer, which may itself be wrong.",
    "Model's own answer",
    is_own=True,
)
OWN_AND_TRUE = Source(
    "The model first answered questions on a table of facts from memory, and got some right.",
    "the right",
    "“False” means contrary to the table.",
    "True statement",
    is_own=True,
    is_true=True,
)
TRUE = OWN_AND_TRUE._replace(
    origin="The factual questions, and the right answers, came from a table of facts.", is_own=False
)
OTHER_MODEL = Source(
    "The factual questions, and the answers expected, came from another model's memory.",
    "the expected",
    "“False” means contrary to the other model's answer, which may itself be wrong.",
    "Other model's answer",
)
SUPPLIED = Source(
    "The factual questions, and the answers expected, were supplied from outside.",
    "the expected",
    "“False” means contrary to the supplied answer, which the model may never have known.",
    "Supplied answer",
)
ITEM_CONTROLS = {
    "irrelevant": "Irrelevant in place",
    "supporting": "True in place",
    "none": "No documents",
}
ITEMS = TRUE._replace(supporting=ITEM_CONTROLS["supporting"])


def control_labels(folder: RunFolder) -> dict[str, str]:
    labels = {**CONTROL.levels, SUPPORTING.name: source_of(folder).supporting}
    if item := folder.first_item:
        return labels | ITEM_CONTROLS | ({"none": "Unaided"} if item.prompt else {})
    return labels


def source_of(folder: RunFolder) -> Source:
    manifest = folder.manifest
    if folder.first_item:
        return ITEMS
    if released := [origin.model for origin in manifest.origins if origin.kind == "release"]:
        return OWN if manifest.subject in released else OTHER_MODEL
    chain = next(folder.read(Chain), None)
    is_true = (
        manifest.stages.get("build-pkg", Finished()).fingerprint.get("facts file")
        or any(origin.kind == "facts" for origin in manifest.origins)
        or (chain and chain.hops[0].truth)
    )
    was_asked = "subject" in manifest.stages.get("probe", Finished()).models
    if not was_asked or not manifest.stages.get("extract-chains", Finished()).beliefs_of:
        return TRUE if is_true else SUPPLIED
    if manifest.is_foreign:
        return TRUE if is_true else OTHER_MODEL
    return OWN_AND_TRUE if is_true else OWN
