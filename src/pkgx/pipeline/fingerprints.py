"""For each stage, just the settings that affect its artifact."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.config.settings import ROLES, Config
from pkgx.core.ids import digest
from pkgx.core.resources import bundled
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.importers.facts import read_facts
from pkgx.models.backend import ModelSettings
from pkgx.store.jsonl import file_digest
from pkgx.store.manifest import Fingerprint

_LONGEST_SHOWN = 400  # characters of a value in a message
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
        facts = _facts_digest(
            graph.facts, file_digest(graph.facts) if graph.facts.is_file() else None
        )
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


def completed(
    old: Fingerprint,
    new: Fingerprint,
    of: Callable[[Experiment], Fingerprint],
    experiment: Experiment,
) -> Fingerprint:
    """A stored fingerprint, with the keys of `new` that it lacks.

    A release that lacked a setting behaved as that setting's default does, so that fills the gap.
    A key that the defaults lack too was off. It is left out where another key already differs,
    since that is the one which turned it on.
    """
    if not (missing := [key for key in new if key not in old]):
        return old
    defaults = of(_with_defaults(experiment.config))
    old = {key: defaults[key] for key in missing if key in defaults} | old
    return old if differences(old, new) else dict.fromkeys(missing) | old


def differences(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The keys that both have, and that differ. A stored fingerprint must be `completed` first."""
    return [key for key in new if key in old and old[key] != new[key]]


def changes(old: Fingerprint, new: Fingerprint) -> list[str]:
    """What differs, in words."""
    return [one for key in differences(old, new) for one in _changes(key, old[key], new[key])]


def _changes(key: str, old: JsonValue, new: JsonValue) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            if name not in old.keys() & new.keys() or old[name] != new[name]:
                before, after = (
                    _shown(one[name]) if name in one else "unset" for one in (old, new)
                )
                yield f"{key}.{name} changed from {before} to {after}"
    elif key.endswith((" file", ".jsonl")) or key.startswith(("prompts.", "framing ", "caveats")):
        yield f"{key} changed"  # its digests would tell nobody anything
    else:
        yield f"{key} changed from {_shown(old)} to {_shown(new)}"


def _shown(value: JsonValue) -> str:
    """As --set takes it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _with_defaults(config: Config) -> Experiment:
    """The same models, with every setting, rule and prompt at its default."""
    names = {key: model.name for role, key in ROLES.items() if (model := config.model_as(role))}
    rules, prompts = bundled("data/rules.yaml"), bundled("data/prompts.yaml")
    return Experiment(Config.model_validate(names), load_rules(rules), load_prompts(prompts))


@lru_cache(maxsize=1)
def _facts_digest(path: Path, bytes_digest: str | None) -> str:
    """A command takes many fingerprints, and a large table takes seconds to parse."""
    return digest([fact.model_dump(mode="json") for fact in read_facts(path)])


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
    return _dotted(role, settings.affecting_replies())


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
