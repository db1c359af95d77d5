"""The report's sections, in the order of a reader's questions."""

from collections.abc import Iterable, Iterator, Sequence

from pkgx.core.records import Round
from pkgx.design.metrics import METRICS
from pkgx.report.exhibits import Exhibit, Section
from pkgx.report.explorer.rounds import Explorer
from pkgx.report.run import Run
from pkgx.report.sections import (
    asking,
    certainty,
    effects,
    gave_way,
    kinds,
    others,
    passages,
    spread,
    third_answers,
    trust,
    truth,
)
from pkgx.report.sections.factors import factor_exhibits
from pkgx.report.sections.headline import none_known


def sections(
    run: Run, explorer: Explorer, example: Round | None, last: Sequence[Section]
) -> list[Section]:
    by_factor, by_metric = factor_exhibits(run), effects.further_metrics(run)
    coherence, flipped = by_metric.pop("coherence", None), by_metric.pop("flipped", None)
    plugged = [by_metric.pop(name) for name in METRICS.plugins]
    rest = [one for one in by_factor if one.factor not in (*passages.FACTORS, *asking.FACTORS)]
    questions = [
        *kinds.sections(run, list(by_metric.values()), example),
        *third_answers.sections(run, explorer.thirds),
        gave_way.section(run, explorer.attacks),
        passages.section(run, [one for one in by_factor if one.factor in passages.FACTORS]),
        asking.section(run, [one for one in by_factor if one.factor in asking.FACTORS], flipped),
        truth.section(run),
        certainty.section(run),
        spread.section(run, coherence),
        *([others.section(run, rest, plugged)] if rest or plugged else []),
    ]
    every = [*questions, *last]
    return [*questions, *_unasked(run, every), trust.section(run, exhibits_of(every)), *last]


def _unasked(run: Run, sections: Iterable[Section]) -> Iterator[Section]:
    """A line for each question that the page leaves out. It is not in the menu."""
    why = " ".join(none_known(run.cells))
    if lines := [(one.title, why or one.unasked) for one in sections if not one.is_asked]:
        yield Section("unasked", "", "What this run does not answer", [], terms=lines)


def exhibits_of(sections: Iterable[Section]) -> list[Exhibit]:
    return [one for section in sections for one in (*section.exhibits, *section.folded)]
