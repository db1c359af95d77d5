"""The authors' release, imported and scored by pkgx, against the paper's numbers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from pkgx.core.errors import InputError
from pkgx.core.records import Format
from pkgx.core.terminal import log
from pkgx.design.addresses import FORMAT_DIFFERENCE
from pkgx.importers.release import read_release
from pkgx.importers.release.files import Release
from pkgx.paper.contrasts import ANALYSES
from pkgx.paper.published import PAPER_MODELS, PaperValue, paper_structures, paper_values
from pkgx.report.cells import Cells
from pkgx.scoring.scores import score

# Table 2 counts graphs that had lost edges, which pkgx restores. Table 4 needs data never released.
LEFT_OUT = ("Table 2", "Table 4")
TOLERANCE = 0.0001  # points; data/paper.csv has four decimals
_MISPRINT = 0.01  # points; the paper prints two decimals, and sometimes cuts where it should round

Result = Literal["match", "differ", "not checked"]


class Checked(NamedTuple):
    paper: PaperValue
    ours: float | None  # None if the scorer gave no such cell
    missing: list[Path]  # the files behind it that the clone lacks

    @property
    def result(self) -> Result:
        if self.missing:
            return "not checked"
        is_close = self.ours is not None and abs(self.ours - self.paper.value) <= TOLERANCE
        return "match" if is_close else "differ"

    @property
    def is_misprinted(self) -> bool:
        """pkgx agrees with the recomputed value, and the paper prints another."""
        value, printed = self.paper.value, self.paper.printed
        return self.result == "match" and printed is not None and abs(printed - value) > _MISPRINT


def check_release(folder: Path) -> list[Checked]:
    checked = [row for model in PAPER_MODELS for row in _check_model(Release(folder, model))]
    if all(row.missing for row in checked):
        example = Release(folder, "mpt-7b").results("2-hop", "sentence").relative_to(folder)
        raise InputError(
            f"nothing can be checked, since {folder} holds no file such as {example}; "
            "name the folder into which you cloned the release"
        )
    return checked


def _check_model(release: Release) -> Iterator[Checked]:
    missing = {
        paper: [path for path in _files_behind(paper, release) if not path.exists()]
        for paper in paper_values()
        if paper.model == release.model and paper.source not in LEFT_OUT
    }
    cells = Cells(()) if all(missing.values()) else _score(release)
    for paper, paths in missing.items():
        ours = cells[paper.address]
        yield Checked(paper, ours.value * paper.address.quantity.scale if ours else None, paths)


def _files_behind(paper: PaperValue, release: Release) -> list[Path]:
    address = paper.address
    # `multi-hop` and `multi-hop-macro` stand for a whole family, and `3-hop` for itself.
    names = paper_structures(address.structure.removesuffix("-macro")) or [address.structure]
    has_both = address.format == FORMAT_DIFFERENCE or address.level == "sentence-minus-paragraph"
    formats = [format for format in get_args(Format) if has_both or format == address.format]
    paths = [release.results(name, format) for name in names for format in formats]
    if address.factor == "t-test":  # it pairs rounds by their chains
        paths += map(release.chains, names)
    return paths


def _score(release: Release) -> Cells:
    log.info("Scoring the results of %s", PAPER_MODELS[release.model])
    imported = read_release(release.folder, release.model)
    return Cells(score(imported.facts, imported.chains, imported.rounds or (), {}, ANALYSES))
