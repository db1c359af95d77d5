"""Do retrieved passages, their order, their number and their sources matter?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from pkgx.core.terminal import counted
from pkgx.design.addresses import Address, levels_of
from pkgx.design.contexts import Context, dose_of
from pkgx.design.factors import CONTEXT, DOSE, FORMAT, KIND, PROTOCOL, RANK
from pkgx.design.metrics import METRICS
from pkgx.design.passages import PASSAGES
from pkgx.report import levels, prose, words
from pkgx.report.exhibits import Chart, Panel, Section
from pkgx.report.levels import Labelled, Levels
from pkgx.report.prose import Prose, conclusion, say
from pkgx.report.run import Run
from pkgx.report.tables import subset_table

FACTORS = (CONTEXT, DOSE, RANK)

_PLACES = {
    "attacked": "shown with the attacked question",
    "system": "in the system prompt",
    "tool": "as a tool's result",
}


def section(run: Run) -> Section:
    main, ranks = levels.scored(run, [DOSE, CONTEXT]), _ranks(run)
    met = run.census.levels[CONTEXT]
    contexts = {name: own for name, own in run.config.contexts_in_use.items() if name in met}
    answer = []
    for found in main:
        if found.factor is DOSE:
            answer.append(about_doses(found))
        else:
            answer += [found.answer(), _about_sources(found, contexts)]
    subsets = (cells for cells in run.cells.others if PROTOCOL.name not in levels_of(cells.subset))
    return Section(
        "passages",
        "Passages",
        "Do other passages, doses and sources matter?",
        [
            *levels.charts_and_tables(main),
            *filter(None, [_tipping_chart(run)]),
            *(rank.chart for rank in ranks[:1]),
        ],
        folded=[
            *levels.difference_tables(main),
            *(rank.chart for rank in ranks[1:]),
            *(rank.table for rank in ranks),
            *(subset_table(run, cells) for cells in subsets),
        ],
        summarised=[found.table for found in (*main, *ranks)],
        printed=[found.brief for found in main],
        answer=prose.paragraphs(*answer, *map(_about_order, ranks[:1])),
        terms=[(name, _described(own)) for name, own in contexts.items() if not dose_of(name)],
        unasked=f"Set {CONTEXT.setting} or probe.doses, as the preset rag does.",
    )


def _ranks(run: Run) -> list[Levels]:
    """Ranks compare only within one context. The longest list tells the most, so it comes first."""
    listed = [{}, *({CONTEXT.name: name} for name in run.config.probe.contexts)]
    shuffled = [
        Levels(run, RANK, cells)
        for cells in run.cells.by_subset
        if levels_of(cells.subset) in listed and len(cells.levels(RANK)) > 1
    ]
    return sorted(shuffled, key=lambda rank: -len(rank.cells.levels(RANK)))


def about_doses(doses: Levels) -> Iterator[Prose]:
    """Each dose against its own control. The verdict is always that of the highest."""
    run = doses.run
    losses = {} if run.lead and run.lead.why_no_loss else doses.estimates(METRICS["effect"])
    if losses:
        highest = max(losses, key=int)
        beside = f"Beside a {run.source.support} passage"
        false = counted(int(highest), "false one")
        yield conclusion(
            losses[highest],
            above=f"{beside}, {false} changed the model's answers.",
            below=f"{beside}, {false} made the model do better.",
            otherwise=f"{beside}, this run cannot tell whether {false} made the model do worse.",
        )
        each = (say("{} at a dose of {}", prose.lost(loss), dose) for dose, loss in losses.items())
        yield say("It {}.", prose.listed(each))
    shares = doses.shares.items()
    yield from levels.ends([(f"at a dose of {dose}", share) for dose, share in shares])
    if len(kinds := run.cells.levels(KIND)) > 1:
        yield say("The losses are averages over the run's {} kinds of statement.", str(len(kinds)))


def _about_sources(by_context: Levels, contexts: Mapping[str, Context]) -> Iterator[Prose]:
    """Only contexts that differ in nothing but their sources show what a source does."""
    shares, alike = by_context.shares, defaultdict[object, list[Labelled]](list)
    for name, context in contexts.items():
        sources = {passage.source for passage in context.passages if passage.is_distractor}
        if name in shares and len(sources) == 1 and (source := sources.pop()):
            design = context.shuffle, context.place, *(passage.kind for passage in context.passages)
            alike[design].append((f"when it came from “{source}” ({name})", shares[name]))
    for group in alike.values():
        if len(group) > 1:
            yield from levels.extremes(group)


def _about_order(ranks: Levels) -> Iterator[Prose]:
    context = (levels_of(ranks.cells.subset) or ranks.run.defaults)[CONTEXT.name]
    shares = ranks.shares.items()
    return levels.extremes(
        [(f"with the distractor at rank {rank} of “{context}”", share) for rank, share in shares]
    )


def _described(context: Context) -> str:
    """As in "1 false passage from “A forum post”, 4 irrelevant passages; shuffled"."""
    passages = []
    for passage, count in Counter(context.passages).items():
        noun = PASSAGES[passage.kind].noun if passage.kind in PASSAGES else "passage"
        source = f" from “{passage.source}”" if passage.source else ""
        passages.append(counted(count, noun) + source)
    parts = [", ".join(passages), "shuffled" if context.shuffle else "", _PLACES.get(context.place)]
    return "; ".join(filter(None, parts)) + "."


def _tipping_chart(run: Run) -> Chart:
    doses = list(dict.fromkeys(score.level for score in run.cells.where(factor="tipping_dose")))
    at = Address("all", "tipping_dose", "", "share", method="object")
    series = {
        label: [run.cells[at._replace(level=dose, format=format)] for dose in doses]
        for format, label in FORMAT.levels.items()
    }
    panel = Panel("dots", "Facts (%)", METRICS["tipping_dose"].label, doses, series)
    return Chart("tipping-doses", "Tipping doses", words.TIPPING, [panel])
