"""Can these numbers be trusted?"""

from collections.abc import Iterable, Iterator

from pkgx.core.terminal import counted
from pkgx.design.scored import remedies
from pkgx.report import prose, words
from pkgx.report.exhibits import Exhibit, Section, Table
from pkgx.report.lead import Lead
from pkgx.report.prose import Prose, percent, say, verdict
from pkgx.report.run import Run
from pkgx.report.sections import about, facts, headline, quality


def section(run: Run, exhibits: Iterable[Exhibit]) -> Section:
    """`exhibits` are those of all the other sections."""
    counts = [quality.mishaps_table(run), quality.chains_table(run)]
    subsets = [facts.firm_table(run.cells, run.gaps("prior"))]
    subsets += [headline.all_chains_table(run.cells)] if run.cells.known else []
    small = quality.small_cells_table([*exhibits, *subsets])
    return Section(
        "quality",
        "Trust",
        "Can I trust these numbers?",
        counts,
        folded=[quality.reasons_table(run), small, *subsets],
        notes=[*about.origin_notes(run), *quality.stage_notes(run)],
        summarised=[*counts, *subsets],
        answer=prose.paragraphs(_answer(run), _mishaps(run, small)),
        terms=list(about.setup(run).items()),
    )


def _answer(run: Run) -> Iterator[Prose]:
    if run.is_stub:
        yield verdict("Not as a result: they are the stub's, and only test the pipeline.")
    if run.lead:
        yield from _precision(run.lead)
        if control := run.lead.control:
            template = "With no distractor, the model gave the graph's answer {} of the time."
            yield say(template, percent(control))
        else:
            yield say("With no control, a loss cannot be told from the model's own slips.")
        yield from facts.firm_sentence(run.lead)


def _precision(lead: Lead) -> Iterator[Prose]:
    main = lead.main
    chains = counted(main.chains, "chain")
    if ends := words.scaled(main)[1]:
        width = f"{ends[1] - ends[0]:.0f} points"
        yield verdict(f"The headline rests on {chains}, and its 95% interval is {width} wide.")
        if main.unsure_width:
            yield say("Unsure rounds cause {} points of that.", f"{100 * main.unsure_width:.1f}")
    else:
        yield verdict(f"The headline rests on {chains}, too few for an interval.")


def _mishaps(run: Run, small: Table) -> Iterator[Prose]:
    totals, reasons = run.census.totals, run.census.reasons
    if run.made_here("probe") and not reasons["failed_rounds"]:
        yield say("None of the {} rounds failed.", f"{totals['rounds']:,}")
    if unsure := run.census.unsure_rounds:
        template = "Of {}, {} had no sure outcome. Every interval allows for the worst case. {}"
        yield say(
            template, counted(totals["rounds"], "round"), f"{unsure.total():,}", remedies(unsure)
        )
    if small:
        lacking = "chains, or too few sure rounds," if unsure else "chains"
        yield say("An estimate marked [too few] rests on too few {} for an interval.", lacking)
