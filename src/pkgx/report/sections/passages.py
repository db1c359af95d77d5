"""Do retrieved passages, their order, their number and their sources matter?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import levels_of
from pkgx.design.contexts import Context, dose_of
from pkgx.design.factors import CONTEXT, DOSE, PROTOCOL, RANK
from pkgx.report.exhibits import Section
from pkgx.report.prose import Prose, paragraphs
from pkgx.report.run import Run
from pkgx.report.sections import levels as comparing
from pkgx.report.sections.factors import FactorExhibits
from pkgx.report.sections.tipping import tipping_doses
from pkgx.report.tables import subset_table

FACTORS = (CONTEXT, DOSE, RANK)

_PASSAGES = {"distractor": "false", "mention": "mentioning"}
_PLACES = {
    "attacked": "shown with the attacked question",
    "system": "in the system prompt",
    "tool": "as a tool's result",
}


def section(run: Run, by_factor: Sequence[FactorExhibits]) -> Section:
    main = [one for one in by_factor if one.factor is not RANK]
    ranks = [one for one in by_factor if one.factor is RANK]
    ranks.sort(key=lambda one: -len(one.cells.levels(RANK)))  # the longest list tells the most
    details = [one for one in run.cells.others if PROTOCOL.name not in levels_of(one.subset)]
    met = run.census.levels[CONTEXT]
    contexts = {name: one for name, one in run.config.contexts_in_use.items() if name in met}
    return Section(
        "passages",
        "Passages",
        "Do other passages, doses and sources matter?",
        [
            *(exhibit for one in main for exhibit in (one.chart, one.table)),
            *filter(None, [tipping_doses(run)]),
            *(one.chart for one in ranks[:1]),
        ],
        folded=[
            *filter(None, (one.differences for one in main)),
            *(one.chart for one in ranks[1:]),
            *(one.table for one in ranks),
            *map(subset_table, details),
        ],
        summarised=[one.table for one in by_factor],
        answer=paragraphs(
            *(it for one in main for it in _answers(run, one, contexts)),
            *(_order(run, one) for one in ranks[:1]),
        ),
        terms=[(name, _described(one)) for name, one in contexts.items() if not dose_of(name)],
        unasked="Set probe.contexts or probe.doses, as the preset rag does.",
    )


def _answers(
    run: Run, own: FactorExhibits, contexts: Mapping[str, Context]
) -> list[Iterator[Prose]]:
    shares = comparing.shares(own.cells, own.factor)
    if own.factor is DOSE:
        return [_doses(shares)]
    return [comparing.by_factor(own, run.defaults[CONTEXT.name]), _sources(shares, contexts)]


def _doses(shares: Mapping[str, Score]) -> Iterator[Prose]:
    doses = [
        (f"with {counted(int(level), 'false passage')} beside a supporting one", one)
        for level, one in shares.items()
    ]
    return comparing.ends("the dose", doses)


def _sources(shares: Mapping[str, Score], contexts: Mapping[str, Context]) -> Iterator[Prose]:
    """Only contexts that differ in nothing but their sources show what a source does."""
    alike = defaultdict[object, list[comparing.Labelled]](list)
    for name, context in contexts.items():
        sources = {one.source for one in context.passages if one.kind == "distractor"}
        if name in shares and len(sources) == 1 and (source := sources.pop()):
            design = context.shuffle, context.place, *(one.kind for one in context.passages)
            alike[design].append((f"when it came from “{source}” ({name})", shares[name]))
    for levels in (one for one in alike.values() if len(one) > 1):
        yield from comparing.extremes("the source", levels)


def _order(run: Run, own: FactorExhibits) -> Iterator[Prose]:
    context = (levels_of(own.cells.subset) or run.defaults)[CONTEXT.name]
    shares = comparing.shares(own.cells, RANK).items()
    ranks = [(f"with the distractor at rank {rank}", one) for rank, one in shares]
    return comparing.extremes(f"the order within “{context}”", ranks)


def _described(context: Context) -> str:
    """As in "1 false passage from “A forum post”, 4 irrelevant passages; shuffled"."""
    passages = Counter((_PASSAGES.get(one.kind, one.kind), one.source) for one in context.passages)
    listed = ", ".join(
        counted(count, f"{kind} passage") + f" from “{source}”" * bool(source)
        for (kind, source), count in passages.items()
    )
    parts = [listed, "shuffled" * context.shuffle, _PLACES.get(context.place)]
    return "; ".join(filter(None, parts)) + "."
