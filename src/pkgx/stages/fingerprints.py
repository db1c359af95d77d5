"""The parts of a fingerprint, which holds the settings that a stage's output depends on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pkgx.config.experiment import Experiment
from pkgx.core.ids import digest
from pkgx.design.factors import FACTORS
from pkgx.design.languages import ENGLISH
from pkgx.design.metrics import METRICS
from pkgx.models.backend import ModelSettings
from pkgx.models.registry import fingerprint_of
from pkgx.store.manifest import Fingerprint


def of_eliciting(experiment: Experiment) -> Fingerprint:
    config = experiment.config
    return (
        {"seed": config.seed, "probe.confidence": config.probe.confidence}
        | of_section("graph", config.graph, include={"temperatures", "max_tokens"})
        | of_model("model", config.model)
        | of_prompts(experiment, "elicit")
        | of_reading(experiment)
    )


def of_reading(experiment: Experiment) -> Fingerprint:
    """The judge's version is left out, so that a better judge makes no stored run stale."""
    language, reader = experiment.config.language, experiment.config.reader_in_use
    own = experiment.language if isinstance(language, Path) else None
    spans = reader.span_model(language == ENGLISH) if reader else None
    return {
        "language": "your own" if own else str(language),
        "language file": digest(own.model_dump(exclude_defaults=True)) if own else None,
        "reader.name": spans.name if spans else None,
        "reader.revision": spans.revision if spans else None,
        "reader.entailment": reader.entailment if reader else None,
        "reader.entailment_revision": reader.entailment_revision if reader else None,
    }


def of_assistant(experiment: Experiment, is_used: bool, *prompts: str) -> Fingerprint:
    config = experiment.config
    if not is_used:
        return of_model("assistant", None)
    return (
        of_model("assistant", config.assistant)
        | {"assistant_max_tokens": config.assistant_max_tokens}
        | of_prompts(experiment, *prompts)
    )


def of_model(role: str, settings: ModelSettings | None) -> Fingerprint:
    if settings is None:
        return {f"{role}.name": None}
    return _dotted(role, fingerprint_of(settings))


def of_rules(experiment: Experiment) -> Fingerprint:
    """Defaults are left out, so that a new optional key in rules makes no stored run stale."""
    return {"rules file": digest(experiment.rules.without_phrases(exclude_defaults=True))}


def of_prompts(experiment: Experiment, *names: str) -> Fingerprint:
    prompts = experiment.prompts.model_dump(include=set(names), exclude_defaults=True)
    return _dotted("prompts", {name: digest(content) for name, content in prompts.items()})


def of_plugins() -> str | None:
    """The code of the factors and metrics that other packages add, if there are any."""
    code = [
        (name, table.code_digest(name)) for table in (FACTORS, METRICS) for name in table.plugins
    ]
    return digest(code) if code else None


def of_section(name: str, settings: BaseModel, **which: Any) -> Fingerprint:
    return _dotted(name, settings.model_dump(mode="json", **which))


def _dotted(prefix: str, values: Mapping[str, Any]) -> Fingerprint:
    return {f"{prefix}.{key}": value for key, value in values.items()}
