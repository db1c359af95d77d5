"""Data quality: what was lost on the way to the numbers, and which of them rest on too little."""

from collections import Counter
from collections.abc import Iterable

from pkgx.core.structures import structure
from pkgx.report import words
from pkgx.report.exhibits import Chart, Exhibit, Heading, Row, Table
from pkgx.report.run import Run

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


def mishaps_table(run: Run) -> Table:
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
    headings = [Heading("Count"), Heading("Out of"), Heading("Share (%)")]
    return Table("quality", "Losses and gaps", note, "Records", headings, rows)


def reasons_table(run: Run) -> Table:
    rows = []
    for mishap, (label, _) in _MISHAPS.items():
        reasons = run.census.reasons[mishap].most_common()
        rows += [Row(label, reason, [count]) for reason, count in reasons[:_MOST_REASONS]]
        if rest := reasons[_MOST_REASONS:]:
            rows.append(Row(label, "all other reasons", [sum(count for _, count in rest)]))
    gaps = [] if rows else ["Nothing was lost."]
    return Table("reasons", "The reasons", "", "Reason", [Heading("Count")], rows, gaps)


def chains_table(run: Run) -> Table:
    found = Counter(chain.structure for chain in run.chains.values())
    wanted = run.config.chains.counts if run.made_here("extract-chains") else {}
    rows = []
    for name in sorted({**found, **wanted}, key=lambda name: structure(name).sort_key):
        request = [wanted.get(name, 0), max(wanted.get(name, 0) - found[name], 0)] if wanted else []
        rows.append(Row("", name, [found[name], *request]))
    titles = ("Chains", "Asked for", "Short by") if wanted else ("Chains",)
    gaps = [] if rows else ["This run has no chains."]
    return Table("chains", "Chains", "", "Structure", [*map(Heading, titles)], rows, gaps)


def small_cells_table(exhibits: Iterable[Exhibit]) -> Table:
    rows = []
    for exhibit in filter(None, exhibits):
        scores = (exhibit.numbers() if isinstance(exhibit, Chart) else exhibit).scores()
        if small := sum(map(words.is_too_small, scores)):
            rows.append(Row("", exhibit.title.split(". ")[0], [small, len(scores)]))
    note = "These rest on too few chains for an interval, and are marked where they stand."
    gaps = [] if rows else ["None: every estimate shown has enough chains for an interval."]
    headings = [Heading("Too small"), Heading("Out of")]
    return Table("small-cells", "Cells too small to trust", note, "Where", headings, rows, gaps)


def stage_notes(run: Run) -> list[str]:
    stages = run.manifest.stages
    return [f"{stage}: {note}" for stage, finished in stages.items() for note in finished.notes]
