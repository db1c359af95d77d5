"""From a config file and `--set` to an `Experiment`."""

import os
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.overrides import Overrides, apply_override, as_override, nest_dotted_keys
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.resources import bundled
from pkgx.design.contexts import BUNDLED
from pkgx.design.decoders import PLAIN
from pkgx.design.factors import FACTORS
from pkgx.design.languages import (
    ENGLISH,
    bundled_file,
    find_language,
    is_translated,
    load_language,
)
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.inputs.tables import read_table
from pkgx.inputs.validation import suggestion, validate
from pkgx.inputs.yaml import Document, Key, read_yaml

_PATHS = (("rules",), ("prompts",), ("borrow",), ("cache",), ("graph", "facts"), ("graph", "roots"))


def presets() -> list[str]:
    return sorted(path.stem for path in bundled("configs").glob("*.yaml"))


def find_config(name: str | Path) -> Path:
    """A file, or else the preset of that name."""
    path = Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return path
    if str(name) in presets():
        return bundled(f"configs/{name}.yaml")
    hint = suggestion(str(name), presets()) or f". The presets are {', '.join(presets())}"
    raise InputError(f"there is no config file or preset {str(name)!r}{hint}")


def load_experiment(source: Path | Document | None, overrides: Overrides = ()) -> Experiment:
    """Read and check a config, and every file that it names."""
    document = source if isinstance(source, Document) else read_config(source)
    changes = [as_override(override) for override in overrides]
    given = {key: document.place((key,)) for key in document.data}
    given |= {change.dotted.partition(".")[0]: change.place for change in changes}
    for key in ("sweep", "share_chains"):
        if key in given:
            raise InputError(f"{given[key]}: `{key}` is for a sweep; run it with `pkgx sweep`")
    return experiment_from(document, changes)


def experiment_from(document: Document, overrides: Overrides) -> Experiment:
    """The document is changed."""
    config = config_from(document, overrides)
    experiment = Experiment(
        config,
        load_rules(config.rules or bundled_file(config.language, "rules"), config.articles),
        load_prompts(config.prompts, language=config.language),
        load_language(config.language),
    )
    _check_roots(experiment, document)
    _check_framings(experiment, document)
    _check_decoders(experiment, document)
    _check_wordings(experiment, document)
    _check_contexts(config, document)
    _check_factors(config, document)
    return experiment


def config_from(document: Document, overrides: Overrides = ()) -> Config:
    """The settings alone, without the files that they name. The document is changed."""
    for override in map(as_override, overrides):
        apply_override(override, document)
        _anchor_paths(document, override.base)
    _default_roots(document)
    _inline_roots(document)
    return validate(Config, document)


def read_config(path: Path | None) -> Document:
    document = read_yaml(path) if path else Document("the settings")
    if document.data is None:
        document.data = {}
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: expected `key: value` lines, such as `model: stub`")
    nest_dotted_keys(document)
    _anchor_paths(document, path.parent if path else Path())
    return document


def _anchor_paths(document: Document, base: Path) -> None:
    """A path in a file is relative to that file; one on the command line, to where it was typed."""
    for *parents, key in _PATHS:
        holder = document.data.get(parents[0]) if parents else document.data
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            if holder[key].lower() == "none":
                raise InputError(f"{document.place((*parents, key))}: for no {key}, write null")
            holder[key] = Path(os.path.normpath(base / Path(holder[key].strip()).expanduser()))
    if isinstance(language := document.data.get("language"), str):
        try:
            document.data["language"] = find_language(language.strip(), base)
        except InputError as error:
            raise InputError(f"{document.place(('language',))}: {error}") from None


def _default_roots(document: Document) -> None:
    """A bundled language has its own, since the default ones are English names."""
    language, graph = document.data.get("language", ENGLISH), document.data.get("graph") or {}
    if is_translated(language) and isinstance(graph, dict):
        document.data["graph"] = {"roots": bundled_file(language, "roots")} | graph


def _inline_roots(document: Document) -> None:
    graph = document.data.get("graph")
    if not isinstance(graph, dict) or not isinstance(path := graph.get("roots"), Path):
        return
    prefix: Key = ("graph", "roots")
    if path.suffix.lower() in (".yaml", ".yml"):
        roots = read_yaml(path)
        graph["roots"] = roots.data
        document.places |= {prefix + key: place for key, place in roots.places.items()}
    else:
        rows = read_table(path, required=("name", "type"), optional=())
        graph["roots"] = [row for _, row in rows]
        document.places |= {
            (*prefix, n): f"{path}, line {line}" for n, (line, _) in enumerate(rows)
        }
    document.places[prefix] = str(path)


def _check_roots(experiment: Experiment, document: Document) -> None:
    config, rules = experiment.config, experiment.rules
    sources = list(dict.fromkeys(rule.source for rule in rules.rules))
    names = [root.name for root in config.graph.roots]
    for index, root in enumerate(() if config.graph.facts else config.graph.roots):
        place = document.place(("graph", "roots", index, "type"))
        if root.type not in sources:
            hint = suggestion(root.type, sources) or f"; set graph.roots to types among {sources}"
            raise InputError(
                f"{place}: no rule starts from {root.type!r}, the type of {root.name!r}{hint}"
            )
        if root.name in names[:index]:
            raise InputError(f"{place}: two roots are named {root.name!r}")


def _check_framings(experiment: Experiment, document: Document) -> None:
    config = experiment.config
    for index, name in enumerate(config.probe.framings):
        place = document.place(("probe", "framings", index))
        _check_known("framing", name, list(experiment.framings), place)
        if experiment.framings[name].alpha and not config.subject_can("contrast"):
            raise InputError(
                f"{place}: the framing {name!r} sets `alpha`, which needs an hf/ model"
            )


def _check_decoders(experiment: Experiment, document: Document) -> None:
    """Whether their rules exist is left to `probe`, so that a run opens without its plug-in."""
    config, probe = experiment.config, experiment.config.probe
    if not probe.has_decoders:
        return
    key = "alphas" if probe.decoders == (PLAIN.name,) else "decoders"
    place = document.place(("probe", key))
    if config.model and not config.model.can("mix"):
        raise InputError(
            f"{place}: probe.{key} needs the model's logits, which {config.model.name} does not "
            "give. Use a local (hf/) model, or compare probe.framings"
        )
    for name in probe.framings if probe.decoders[0] != PLAIN.name else probe.framings[:1]:
        if alpha := experiment.framings[name].alpha:
            raise InputError(
                f"{place}: the framing {name!r} sets `alpha`, so it takes no other decoder. Move "
                f"that to a decoder of its own: `{{rule: cad, alpha: {alpha:g}}}`"
            )


def _check_wordings(experiment: Experiment, document: Document) -> None:
    wanted, known = experiment.config.probe.wordings, list(experiment.wordings)
    place = document.place(("probe", "wordings"))
    is_too_many = isinstance(wanted, int) and wanted > len(known)
    is_lacking = is_too_many or not set(experiment.wordings_in_use).issubset(known)
    has_none_to_cross = experiment.config.probe.cross_wordings and len(known) < 2
    if (is_lacking or has_none_to_cross) and not experiment.prompts.wordings:
        raise InputError(
            f"{place}: the only wordings to choose from are: {', '.join(known)}. The run has "
            "prompts of its own, in place of the bundled ones. For those, add --set prompts=null"
        )
    if is_too_many:
        raise InputError(
            f"{place}: probe.wordings is {wanted}, but there are {len(known)}. Add your own under "
            "`wordings`"
        )
    for name in experiment.wordings_in_use:
        _check_known("wording", name, known, place)
    for name, wording in experiment.config.wordings.items():
        if name in experiment.prompts.wordings:
            place = document.place(("wordings", name))
            raise InputError(f"{place}: {name} is a bundled wording; give yours another name")
        for framing in wording.advice:
            place = document.place(("wordings", name, "advice", framing))
            _check_known("framing", framing, list(experiment.framings), place)


def _check_contexts(config: Config, document: Document) -> None:
    known = list(BUNDLED | config.contexts)
    for index, name in enumerate(config.probe.contexts):
        _check_known("context", name, known, document.place(("probe", "contexts", index)))


def _check_known(what: str, name: str, known: list[str], place: str) -> None:
    if name not in known:
        hint = suggestion(name, known) or f"; there are {', '.join(known)}"
        raise InputError(f"{place}: unknown {what} {name!r}{hint}")


def _check_factors(config: Config, document: Document) -> None:
    for name, levels in config.probe.factors.items():
        place = document.place(("probe", "factors", name))
        known = [factor.name for factor in FACTORS.values() if factor.vary]
        if name not in known:
            hint = suggestion(name, known) or "; install the plug-in that provides it"
            hint = "; only one with `vary` is listed there" if name in FACTORS else hint
            raise InputError(f"{place}: {name!r} is no factor that probe.factors can vary{hint}")
        listed = FACTORS[name].levels
        if unknown := [level for level in levels if listed and level not in listed]:
            raise InputError(
                f"{place}: {name} has no level {unknown[0]!r}, only {', '.join(listed)}"
            )
