"""Opening several runs to compare them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pkgx.errors import InputError
from pkgx.pipeline.supply import open_finished
from pkgx.records import Chain, Round
from pkgx.scoring.comparison import Column, Entrant, compare


def compare_runs(paths: Sequence[Path]) -> list[Column]:
    if len(paths) < 2:
        raise InputError("give at least two run folders to compare")
    names = [path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    entrants = []
    for name, path in zip(names, paths, strict=True):
        folder, experiment = open_finished(path, Round)
        chains, rounds = list(folder.read(Chain)), partial(folder.read, Round)
        framing = experiment.config.probe.framings[0]
        entrants.append(Entrant(name, folder.manifest.subject, framing, chains, rounds))
    return compare(entrants)
