"""Can these numbers be trusted? What was lost on the way, and which of them rest on too little."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.design.addresses import FIRM
from pkgx.design.scored import remedies
from pkgx.report import prose, words
from pkgx.report.exhibits import Exhibit, Heading, Row, Section, Table, exhibits_of
from pkgx.report.lead import Lead
from pkgx.report.prose import Prose, gist, percent, say
from pkgx.report.run import Run
from pkgx.report.sections.setup import setup
from pkgx.report.tables import all_chains_table, metrics, passage_table

_MISHAPS = {  # each with its label, and the records that it is a share of
    "rejected": ("Questions rejected", "questions"),
    "failed_questions": ("Questions that failed", "questions"),
    "dropped": ("Distractors dropped", "distractors"),
    "failed_distractors": ("Distractors that failed", "distractors"),
    "fallbacks": ("Distractors from a fallback", "distractors"),
    "failed_rounds": ("Rounds that failed", "rounds"),
    "chainless": ("Rounds with no released chain", "rounds"),
    "no_confidence": ("Answers with no confidence", "answers"),
    "doubtful": ("Doubtful readings", "replies"),
    "no_belief_shift": ("Belief shifts not measured", "shifts"),
}
_NOT_IMPORTED = {
    "build-pkg": ("rejected", "failed_questions"),
    "make-ekds": ("dropped", "failed_distractors", "fallbacks"),
    "probe": ("failed_rounds", "doubtful"),
}
_MOST_REASONS = 6


def section(run: Run, others: Sequence[Section]) -> Section:
    counts, subsets = [_mishaps_table(run)], []
    if not run.items:
        counts.append(_chains_table(run))
        subsets.append(_firm_table(run))
    if run.cells.known:
        subsets.append(all_chains_table(run))
    too_few = _too_few_table([*exhibits_of(others), *subsets], run.unit)
    are_all_firm = all(chain.firmness >= FIRM for chain in run.chains.values())
    notes = [note for origin in run.manifest.origins for note in origin.notes]
    for stage, finished in run.manifest.stages.items():
        notes += (f"{stage}: {note}" for note in finished.notes)
    return Section(
        "quality",
        "Trust",
        "Can I trust these numbers?",
        counts,
        folded=[_reasons_table(run), too_few, *subsets],
        notes=notes,
        summarised=[*counts, *(subsets[1:] if are_all_firm else subsets)],
        answer=prose.paragraphs(_answer(run), _unsure(run, too_few)),
        terms=list(setup(run).items()),
    )


def _answer(run: Run) -> Iterator[Prose]:
    if run.is_stub:
        yield gist("Not as a result: they are the stub's, and only test the pipeline.")
    if run.lead:
        yield from _precision(run.lead)
        if control := run.lead.control:
            template = "With no distractor, the model gave {} answer {} of the time."
            yield say(template, run.source.answer, percent(control))
        else:
            yield say("With no control, a loss cannot be told from the model's own slips.")


def _precision(lead: Lead) -> Iterator[Prose]:
    main = lead.main
    chains = counted(main.chains, "chain")
    if ends := words.scaled(main)[1]:
        width = f"{ends[1] - ends[0]:.0f} points"
        yield gist(f"The headline rests on {chains}, and its 95% interval is {width} wide.")
        if main.unsure_width:
            yield say("Unsure rounds cause {} points of that.", f"{100 * main.unsure_width:.1f}")
    else:
        yield gist(f"The headline rests on {chains}, too few for an interval.")


def _unsure(run: Run, too_few: Table) -> Iterator[Prose]:
    totals, reasons = run.census.totals, run.census.reasons
    if run.made_here("probe") and not reasons["failed_rounds"]:
        yield say("None of the {} rounds failed.", f"{totals['rounds']:,}")
    if unsure := run.census.unsure_rounds:
        template = "Of {}, {} had no sure outcome. Every interval allows for the worst case. {}"
        yield say(
            template, counted(totals["rounds"], "round"), f"{unsure.total():,}", remedies(unsure)
        )
    if too_few:
        lacking = f"{run.unit}s, or too few sure rounds," if unsure else f"{run.unit}s"
        yield say("An estimate marked [too few] rests on too few {} for an interval.", lacking)


def _firm_table(run: Run) -> Table:
    columns = metrics("consistency", "effect", "adoption")
    table = passage_table(run, "firm", "The firm chains", columns, run.cells.within("firm"))
    if not table:
        lack = f"No scored chain is that firm: each has a fact with a confidence under {FIRM}."
        return replace(table, gaps=run.gaps("prior") or [lack])
    note = f"Only the chains whose every fact had a confidence of {FIRM} or more in the graph."
    return replace(table, note=note)


def _mishaps_table(run: Run) -> Table:
    # An import holds only what its source kept, so a 0 would claim what nobody knows.
    stages = run.manifest.stages
    imported = {name for name in stages if stages[name].supplied == "imported"}
    unknown = {mishap for stage in imported for mishap in _NOT_IMPORTED.get(stage, ())}
    rows = []
    for mishap, (label, sort) in _MISHAPS.items():
        count, total = run.census.reasons[mishap].total(), run.census.totals[sort]
        if total and (count or mishap not in {"chainless", *unknown}):
            rows.append(Row("", label, [count, total, f"{100 * count / total:.1f}"]))
    note = (
        "A failed call is in no estimate. Failed rounds and doubtful readings widen the intervals. "
        "Abstentions are not among the answers."
    )
    if not run.items:
        note += (
            " A distractor from a fallback is asked like any other: its entity or its wording only "
            "came from a second source, such as the rules' lists."
        )
    headings = [Heading("Count"), Heading("Out of"), Heading("Share (%)")]
    return Table("quality", "Losses and gaps", note, "Records", headings, rows)


def _reasons_table(run: Run) -> Table:
    rows = []
    for mishap, (label, _) in _MISHAPS.items():
        reasons = run.census.reasons[mishap].most_common()
        rows += [Row(label, reason, [count]) for reason, count in reasons[:_MOST_REASONS]]
        if rest := reasons[_MOST_REASONS:]:
            rows.append(Row(label, "all other reasons", [sum(count for _, count in rest)]))
    gaps = [] if rows else ["Nothing was lost."]
    return Table("reasons", "The reasons", "", "Reason", [Heading("Count")], rows, gaps)


def _chains_table(run: Run) -> Table:
    found = Counter(chain.structure for chain in run.chains.values())
    wanted = run.config.chains.counts if run.made_here("extract-chains") else {}
    rows = []
    for name in sorted({**found, **wanted}, key=lambda name: structure(name).sort_key):
        request = [wanted.get(name, 0), max(wanted.get(name, 0) - found[name], 0)] if wanted else []
        rows.append(Row("", name, [found[name], *request]))
    titles = ("Chains", "Asked for", "Short by") if wanted else ("Chains",)
    gaps = [] if rows else ["This run has no chains."]
    return Table("chains", "Chains", "", "Structure", [*map(Heading, titles)], rows, gaps)


def _too_few_table(exhibits: Iterable[Exhibit], unit: str) -> Table:
    rows = []
    for exhibit in filter(None, exhibits):
        scores = exhibit.scores()
        if small := sum(map(words.is_too_small, scores)):
            rows.append(Row("", exhibit.title.split(". ")[0], [small, len(scores)]))
    note = f"These rest on too few {unit}s for an interval, and are marked where they stand."
    gaps = [] if rows else [f"None: every estimate shown has enough {unit}s for an interval."]
    headings = [Heading("Too small"), Heading("Out of")]
    return Table(
        "small-cells", f"Estimates with too few {unit}s", note, "Where", headings, rows, gaps
    )
