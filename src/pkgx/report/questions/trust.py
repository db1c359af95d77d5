"""Can these numbers be trusted?"""

from collections.abc import Iterable, Iterator

from pkgx.core.terminal import counted
from pkgx.report import about, facts, headline, prose, quality, words
from pkgx.report.exhibits import Exhibit, Section, Table
from pkgx.report.lead import Lead
from pkgx.report.prose import Prose, percent, say, verdict
from pkgx.report.run import Run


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
    main = lead.cell("adoption" if lead.why_no_loss else "effect") or lead.kept
    chains = counted(main.chains, "chain")
    if ends := words.scaled(main)[1]:
        width = f"{ends[1] - ends[0]:.0f} points"
        yield verdict(f"The headline rests on {chains}, and its 95% interval is {width} wide.")
    else:
        yield verdict(f"The headline rests on {chains}, too few for an interval.")


def _mishaps(run: Run, small: Table) -> Iterator[Prose]:
    totals, reasons = run.census.totals, run.census.reasons
    if failed := reasons["failed_rounds"].total():
        rounds = counted(totals["rounds"], "round")
        yield say("Of {}, {} failed and so do not count.", rounds, f"{failed:,}")
    elif run.made_here("probe"):
        yield say("None of the {} rounds failed.", f"{totals['rounds']:,}")
    if wordy := reasons["wordy"].total():
        template = "Of {}, {} had more words than a name, and the rules may have misread some."
        yield say(template, counted(totals["answers"], "answer"), f"{wordy:,}")
    if small:
        yield say("An estimate marked [too few] rests on too few chains for an interval.")
