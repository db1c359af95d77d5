"""Taking over a sweep's earlier work: a point's own folder, or stages that another has made."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.config.sweep import Point
from pkgx.core.errors import InputError
from pkgx.core.files import file_digest, write_file
from pkgx.core.terminal import log
from pkgx.design.languages import bundled_file
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.pipeline.opening import open_run
from pkgx.pipeline.provenance import notice_doubts
from pkgx.pipeline.state import status
from pkgx.stages.table import STAGES
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Manifest
from pkgx.store.saving import save_experiment

_OWN_WORDING = re.compile(r"(^|,)(prompts|language)=")  # in the name of a point


class Place(NamedTuple):
    """A point's folder, and the settings that it goes on with there."""

    path: Path
    experiment: Experiment


class _Stored(NamedTuple):
    path: Path
    experiment: Experiment
    settings: object
    is_of_another_release: bool

    def may_word(self, point: Point) -> bool:
        """Whether the point may keep this run's prompts and defaults."""
        names = (self.path.name, point.name)
        is_alike = names[0] == names[1] or not any(map(_OWN_WORDING.search, names))
        return self.is_of_another_release and is_alike


def find_places(points: Sequence[Point], out: Path) -> list[Place]:
    """A point keeps the folder that holds its settings, whatever the point is called by now."""
    stored, found = _stored_runs(out), dict[int, Place]()
    wanted = [_settings(point.experiment, out) for point in points]
    begun: _Stored | None = None
    pairs = product(range(len(points)), stored)
    taken = set[Path]()
    for index, run in sorted(pairs, key=lambda pair: points[pair[0]].name != pair[1].path.name):
        if index in found or run.path in taken:
            continue
        experiment = points[index].experiment
        if wanted[index] != run.settings:
            if not run.may_word(points[index]):
                continue
            if _settings(experiment := _as_begun(experiment, run), out) != run.settings:
                continue
            begun = run
        found[index] = Place(run.path, experiment)
        taken.add(run.path)
    for index, point in enumerate(points):
        if index not in found:
            path = out / point.name
            while path in taken:
                path = path.with_name(f"{path.name}+")
            taken.add(path)
            experiment = point.experiment
            if begun and begun.may_word(point):
                experiment = _as_begun(experiment, begun)
            found[index] = Place(path, experiment)
    return [found[index] for index in range(len(points))]


def _stored_runs(out: Path) -> list[_Stored]:
    found = []
    for manifest in sorted(out.glob("*/manifest.json")):
        with suppress(InputError):  # a point of that name reports it
            folder, experiment = open_run(None, manifest.parent, ())
            is_other = _is_of_another_release(folder.manifest)
            found.append(_Stored(folder.path, experiment, _settings(experiment, out), is_other))
    return found


def _is_of_another_release(manifest: Manifest) -> bool:
    if not manifest.stages:  # only a finished stage records its version
        return manifest.cache_scope is None
    return any(made.versions.get("pkgx") != __version__ for made in manifest.stages.values())


def _settings(experiment: Experiment, out: Path) -> object:
    """All that makes it this point. Borrowing from another point is the sweep's own doing."""
    source = experiment.config.borrow and experiment.config.borrow.resolve()
    outside = source if source and source.parent != out.resolve() else None
    return outside, [stage.settings(experiment) for stage in STAGES]


_CHANGED_DEFAULTS = {
    "graph": {"max_tokens"},
    "chains": {"min_confidence", "sampling"},
    "probe": {"max_tokens"},
}


def _as_begun(experiment: Experiment, run: _Stored) -> Experiment:
    """With the run's values where the sweep leaves a setting to a default that has changed."""
    config, then = experiment.config, run.experiment.config
    articles = (config if "articles" in config.model_fields_set else then).articles
    sections = {}
    for name, keys in _CHANGED_DEFAULTS.items():
        section = getattr(config, name)
        old = getattr(then, name).model_dump(include=keys - section.model_fields_set)
        sections[name] = section.model_copy(update=old)
    judge = (config if "judge" in config.model_fields_set else then).judge
    table, facts = config.table, config.graph.facts
    if facts and then.graph.facts and file_digest(facts) == file_digest(then.graph.facts):
        own = {key: getattr(table, key) for key in table.model_fields_set}
        table = then.table.model_copy(update=own | {"columns": then.table.columns | table.columns})
    return replace(
        experiment.with_config(articles=articles, judge=judge, table=table, **sections),
        rules=load_rules(config.rules or bundled_file(config.language, "rules"), articles),
        prompts=load_prompts(then.prompts, config.prompts),
    )


def reuse_stages(others: Sequence[Path], folder: RunFolder, experiment: Experiment) -> None:
    """Unlike a borrowed artifact, a reused one is the run's own, and can go stale.

    Only a new folder takes any. The `others` must have the models of `experiment`.
    """
    if folder.is_used or experiment.config.borrow or not others:
        return
    sources = [RunFolder(path) for path in others]
    for source in sources:
        notice_doubts(source.manifest, experiment.config, may_ask=True)
    with folder.locked():
        for stage in (one for one in STAGES if not one.is_derived):
            made = ((one, status(stage, one, experiment, weights=True)) for one in sources)
            sources = [one for one, own in made if own.state == "done" and not own.errors]
            if not sources or stage.output(folder).exists():
                return
            source = sources[0]
            # The record comes first: a stop in between then leaves a stage that is merely missing.
            folder.manifest.stages[stage.name] = source.manifest.stages[stage.name]
            folder.manifest.same_model = source.manifest.same_model
            folder.save_manifest()
            save_experiment(experiment, folder.path)
            write_file(stage.output(folder), stage.output(source).read_bytes())
            log.info("%s: the same as in %s", stage.name, source.path.name)
