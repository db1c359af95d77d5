"""What a reader must know before any number."""

from collections.abc import Iterator

from pkgx.config.settings import ROLES
from pkgx.core.records import Score
from pkgx.report import words
from pkgx.store import releases
from pkgx.store.manifest import Finished, Manifest

_NOTABLE = 0.01  # one point
_ORIGINS = {
    "release": "The questions and statements are those of {model}, imported from {source}.",
    "mquake": "The questions and statements are MQuAKE's, from {source}.",
    "facts": "The facts were imported from {source}.",
    "items": "The questions and documents were imported from {source}.",
    "benchmark": "The items were imported from {source}.",
    "borrow": "The questions and statements are borrowed from the run {source}, of {model}.",
    "rejudge": "These are the replies of the run {source}, judged again.",
}


def caveats(manifest: Manifest) -> list[str]:
    lines = [words.STUB] if manifest.subject == "stub" else []
    for origin in manifest.origins:
        model = words.model_name(origin.model or "another model")
        lines.append(_ORIGINS[origin.kind].format(source=origin.source, model=model))
    lines += about_models(manifest)
    for stage, finished in manifest.stages.items():
        if (stage, finished.supplied) == ("probe", "imported"):
            lines.append("The replies are imported too: pkgx scored them, but asked no model.")
        if finished.supplied == "edited":
            lines.append(f"The records of {stage} were supplied or edited by hand.")
        if finished.errors:
            count = f"{finished.errors:,} of {finished.records:,} records"
            lines.append(f"{count} of {stage} are errors, and are left out of the estimates.")
    return lines


def is_widened(score: Score) -> bool:
    """Whether unsure rounds add enough to an interval of shares to be named beside it."""
    return (score.unsure_width or 0) >= _NOTABLE


def about_widening(score: Score, name: str) -> str:
    """`name` is what a sentence calls the estimate."""
    low, high, width = (
        f"{100 * (share or 0):z.1f}"
        for share in (score.value_low, score.value_high, score.unsure_width)
    )
    return (
        f"Some rounds have no sure outcome. They could put {name} anywhere from {low} to {high}, "
        f"and add {width} points to the width of its interval."
    )


def about_models(manifest: Manifest) -> Iterator[str]:
    """Where the run's numbers may not all be those of the one model that it names."""
    probe = manifest.stages.get("probe", Finished())
    if probe.presumed_model:
        yield (
            "Nothing records which model gave these rounds. "
            f"When pkgx found them, config.yaml named {words.model_name(probe.presumed_model)}."
        )
    yield from _about_beliefs(manifest, probe)
    yield from releases.remarks(manifest)
    for role in ROLES:
        yield from _about_servers(manifest, role, probe)


def _about_beliefs(manifest: Manifest, probe: Finished) -> Iterator[str]:
    subject, chains = probe.models.get("subject"), manifest.stages.get("extract-chains")
    if not subject or not chains or not (believer := manifest.other_believer(subject)):
        return
    is_borrowed = any(origin.kind == "borrow" for origin in manifest.origins)
    if is_borrowed and chains.supplied != "edited":
        return  # its origin says so
    whose = words.model_name(str(believer["name"]))
    if believer["name"] == subject["name"]:
        whose += f" with another {' and '.join(manifest.differing(believer, subject))}"
    yield (
        f"The chains {'may be' if chains.presumed_model else 'are'} the beliefs of another model, "
        f"{whose}. The model that answered them may never have held them."
    )


def _about_servers(manifest: Manifest, role: str, probe: Finished) -> Iterator[str]:
    """The addresses stay in the manifest, since reports get shared."""
    last = probe.models.get(role, {})
    stages = [
        stage
        for stage in manifest.stages.values()
        if "base_url" in stage.models.get(role, {})
        and manifest.is_same_model(stage.models[role], last)
    ]
    addresses = {str(stage.models[role]["base_url"]) for stage in stages}
    names = dict.fromkeys(name for stage in stages for name in stage.served_as.get(role, ()))
    declared = {name for group in manifest.same_model for name in group}
    if declared & addresses:
        yield f"The {role} was served at several addresses, which were declared to be one model."
    if len(listed := [words.served_name(name) for name in names if name in declared]) > 1:
        yield f"The {role} answered as {' and '.join(listed)}, which were declared to be one model."
