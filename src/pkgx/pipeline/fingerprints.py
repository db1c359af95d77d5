"""For each stage, just the settings that affect its artifact."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from pkgx import __version__
from pkgx.config.models import ModelSettings
from pkgx.experiment import Experiment
from pkgx.hashing import digest
from pkgx.importers.facts import read_facts
from pkgx.models import weights_at_hand
from pkgx.store.manifest import Fingerprint

_WRITING = (
    "object_match",
    "object_shift",
    "subject_match",
    "subject_shift",
    "indirect_match",
    "indirect_shift",
    "paragraph",
)


def of_graphs(experiment: Experiment) -> Fingerprint:
    graph = experiment.config.graph
    if graph.facts:
        facts = digest([fact.model_dump(mode="json") for fact in read_facts(graph.facts)])
        given: Fingerprint = {"facts file": facts, "graph.screen": graph.screen}
        return given | (_eliciting(experiment) if graph.screen else {})
    return (
        _section("graph", graph, exclude={"facts", "screen"})
        | {"facts file": None, "rules file": _rules(experiment)}
        | _eliciting(experiment)
        | _assistant(experiment, experiment.config.assistant is not None, "agree", "companions")
    )


def of_chains(experiment: Experiment) -> Fingerprint:
    return {"seed": experiment.config.seed} | _section("chains", experiment.config.chains)


def of_distractors(experiment: Experiment) -> Fingerprint:
    config = experiment.config
    return (
        _section("distractors", config.distractors, exclude={"writer"})
        | {"distractors.writer": "llm" if config.llm_writes else "template"}
        | {"rules file": _rules(experiment)}
        | _eliciting(experiment)
        | _prompts(experiment, "paragraphs")
        | _assistant(experiment, config.llm_writes, *_WRITING)
    )


def of_probes(experiment: Experiment) -> Fingerprint:
    config = experiment.config
    framings: Fingerprint = {
        f"framing {name}": digest(experiment.framings[name].model_dump(exclude_defaults=True))
        for name in config.probe.framings
    }
    return (
        {"seed": config.seed, "probe.screen": config.screens_chains}
        | _section("probe", config.probe, exclude={"screen"})
        | {"judge": "llm" if config.llm_judges else "rules"}
        | framings
        | _model("model", config.model)
        | _prompts(experiment, "probe")
        | _assistant(experiment, config.llm_judges, "extract", "same", "rephrase")
    )


def of_scores(experiment: Experiment) -> Fingerprint:
    return {"pkgx version": __version__, "default framing": experiment.config.probe.framings[0]}


def of_report(experiment: Experiment) -> Fingerprint:
    return {"pkgx version": __version__} | _section("report", experiment.config.report)


def differences(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The keys that differ.

    A key that only one side has is no change. Either a setting that both have turned it on or off,
    or the weights are not on this machine, or a later pkgx added the setting.
    """
    return [key for key in new if key in old and old[key] != new[key]]


def changes(old: Fingerprint, new: Fingerprint) -> list[str]:
    """What differs, in words."""
    return [_change(key, old[key], new[key]) for key in differences(old, new)]


def _change(key: str, old: object, new: object) -> str:
    is_digest = key.endswith((" file", ".jsonl")) or key.startswith(("prompts.", "framing "))
    if is_digest or len(f"{old}{new}") > 90:
        return f"{key} changed"
    return f"{key} changed from {old} to {new}"


def _eliciting(experiment: Experiment) -> Fingerprint:
    config = experiment.config
    return (
        {"seed": config.seed, "probe.confidence": config.probe.confidence}
        | _section("graph", config.graph, include={"temperatures", "max_tokens"})
        | _model("model", config.model)
        | _prompts(experiment, "elicit")
    )


def _assistant(experiment: Experiment, is_used: bool, *prompts: str) -> Fingerprint:
    config = experiment.config
    if not is_used:
        return _model("assistant", None)
    return (
        _model("assistant", config.assistant)
        | {"assistant_max_tokens": config.assistant_max_tokens}
        | _prompts(experiment, *prompts)
    )


def _model(role: str, settings: ModelSettings | None) -> Fingerprint:
    if settings is None:
        return {f"{role}.name": None}
    weights = weights_at_hand(settings)
    return _dotted(role, settings.affecting_replies() | ({"weights": weights} if weights else {}))


def _rules(experiment: Experiment) -> str:
    """Without defaults, or a later pkgx with one more optional key would find every run stale."""
    return digest(experiment.rules.model_dump(exclude_defaults=True))


def _prompts(experiment: Experiment, *names: str) -> Fingerprint:
    prompts = experiment.prompts.model_dump(include=set(names), exclude_defaults=True)
    return _dotted("prompts", {name: digest(content) for name, content in prompts.items()})


def _section(name: str, settings: BaseModel, **which: Any) -> Fingerprint:
    return _dotted(name, settings.model_dump(mode="json", **which))


def _dotted(prefix: str, values: Mapping[str, Any]) -> Fingerprint:
    return {f"{prefix}.{key}": value for key, value in values.items()}
