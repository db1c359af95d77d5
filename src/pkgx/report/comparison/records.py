"""A comparison for scripts. Values are as in scores.jsonl: 0.05 is 5 points."""

from collections.abc import Iterator, Sequence

from pkgx.report import words
from pkgx.report.comparison.caveats import caveats, warnings
from pkgx.report.comparison.conclusion import conclusion
from pkgx.report.render import spreadsheet
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Check
from pkgx.scoring.compare.sides import Side

Record = dict[str, object]

_OF_A_CELL = ("format", "factor", "level", "method", "metric")
_ESTIMATE = ("value", "ci_low", "ci_high", "n", "chains", "value_low", "value_high", "unsure_width")


def estimates(comparison: Comparison) -> list[Record]:
    """A row for each estimate of each side."""
    return list(_rows(comparison, comparison.sides, [side.name for side in comparison.sides]))


def estimates_by_run(comparison: Comparison) -> list[Record]:
    """The same with no run pooled."""
    names = [side.runs[0].name for side in comparison.runs]
    return list(_rows(comparison, comparison.runs, names))


def csv_text(rows: Sequence[Record]) -> str:
    return spreadsheet.as_csv([*rows[:1], *(row.values() for row in rows)])


def as_record(comparison: Comparison, checks: Sequence[Check]) -> Record:
    lead = comparison.lead
    return {
        "schema": "pkgx.comparison/1",
        "conclusion": conclusion(comparison),
        "warnings": list(warnings(comparison)),
        "baseline": comparison.baseline.name,
        "shared_chains": int(comparison.shared.sum()),
        "common_chains": int(comparison.common.sum()),
        "lead": {"format": lead.format, "factor": lead.factor, "level": lead.level},
        "runs": [_of_side(side, comparison) for side in comparison.sides],
        "gates": [_of_check(check) for check in checks],
        "failed": any(check.has_failed for check in checks),
        "estimates": estimates(comparison),
    }


def _rows(comparison: Comparison, sides: Sequence[Side], names: Sequence[str]) -> Iterator[Record]:
    keys = list(dict.fromkeys(key for side in sides for key in side.settings))
    for side, name in zip(sides, names, strict=True):
        about = {"run": name, "model": words.model_name(side.model)}
        swept = {key: side.settings.get(key) for key in keys}
        for score in comparison.scores(side, sides[0]):
            cell = {key: getattr(score, key) for key in (*_OF_A_CELL, *_ESTIMATE)}
            yield {**about, **swept, "subset": score.subset or "all", **cell}


def _of_side(side: Side, comparison: Comparison) -> Record:
    return {
        "run": side.name,
        "model": words.model_name(side.model),
        "folders": [run.name for run in side.runs],
        "settings": side.settings,
        "chains": int(side.was_asked.sum()),
        "screened_chains": side.screened_chains,
        "caveats": list(caveats(side, comparison)),
    }


def _of_check(check: Check) -> Record:
    gate, score = check.gate, check.score
    return {
        "gate": gate.text,
        "run": check.side.name,
        "failed": check.has_failed,
        "tested": check.tested,
        "limit": gate.limit / gate.metric.scale,
        "metric": score.metric,
        "where": dict(check.where),
        "subset": score.subset or "all",
        **{key: getattr(score, key) for key in _ESTIMATE},
    }
