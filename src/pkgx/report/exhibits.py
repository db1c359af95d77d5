"""Sections, tables and charts as plain data, from which every format is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pkgx.core.records import Round, Score
from pkgx.report import losses, words
from pkgx.report.cells import Published
from pkgx.report.prose import Prose

Entry = Score | Published | Prose | int | str | None

_POOLED = "Where structures are pooled, a round is weighted by one over its chain's rounds."


class Count(str):
    """A number of rounds, as text. A page links it to them."""

    about: str  # it tells this count from all others
    rounds: Mapping[int, tuple[str, ...]]  # by their number in the run, with the hops to mark
    percent: str

    def __new__(cls, about: str, rounds: Mapping[int, tuple[str, ...]], among: int = 0) -> Self:
        count = super().__new__(cls, f"{len(rounds):,}")
        count.about, count.rounds = about, rounds
        count.percent = f"{len(rounds) / among:.1%}" if among and rounds else ""
        return count


class Heading(NamedTuple):
    title: str
    over: str = ""  # a title that spans neighbouring columns

    @property
    def full(self) -> str:
        return f"{self.over}: {self.title}" if self.over else self.title


class Row(NamedTuple):
    group: str
    label: str
    entries: Sequence[Entry]

    @property
    def has_estimate(self) -> bool:
        return any(isinstance(entry, Score) for entry in self.entries)


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    note: str
    label: str  # what the rows are
    headings: Sequence[Heading]
    rows: Sequence[Row]
    gaps: Sequence[str] = ()  # why some or all of it is missing
    every_n: bool = False  # where space is short, only the first estimate shows its n
    unit: str = "chain"  # or "item": what its estimates are means over

    def __bool__(self) -> bool:
        return bool(self.rows)

    def pruned(self) -> "Table":
        """Without the rows for which this run has nothing, or the columns that are then empty."""
        rows = [row for row in self.rows if row.has_estimate]
        kept = [i for i in range(len(self.headings)) if any(r.entries[i] is not None for r in rows)]
        return replace(
            self,
            headings=[self.headings[i] for i in kept],
            rows=[row._replace(entries=[row.entries[i] for i in kept]) for row in rows],
        )

    def with_n(self) -> "Table":
        """With n as a column, for the formats that have no room for it in each cell."""
        columns = [i for i in range(len(self.headings)) if any(s.chains for s in self.scores(i))]
        headings, rows = list(self.headings), [list(row.entries) for row in self.rows]
        for index in reversed(columns if self.every_n else columns[:1]):
            headings.insert(index + 1, Heading("n", headings[index].over))
            for entries in rows:
                entry = entries[index]
                entries.insert(index + 1, entry.n if isinstance(entry, Score) else None)
        sized = [row._replace(entries=new) for row, new in zip(self.rows, rows, strict=True)]
        return replace(self, headings=headings, rows=sized)

    def columns(self, start: int, end: int | None) -> "Table":
        """A part of a table that is too wide."""
        rows = [row._replace(entries=row.entries[start:end]) for row in self.rows]
        return replace(self, headings=self.headings[start:end], rows=rows)

    def scores(self, column: int | None = None) -> list[Score]:
        return [entry for entry in self._entries(column) if isinstance(entry, Score)]

    @property
    def estimates(self) -> int:
        """How many of its columns hold any."""
        return sum(any(s.chains for s in self.scores(i)) for i in range(len(self.headings)))

    def is_of_losses(self, column: int) -> bool:
        scores = self.scores(column)
        return bool(scores) and all(map(losses.is_loss, scores))

    @property
    def groups(self) -> list[tuple[str, list[Row]]]:
        return [(group, list(rows)) for group, rows in groupby(self.rows, lambda row: row.group)]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """The spanning titles, each with its number of columns. Empty if there are none."""
        overs = [heading.over for heading in self.headings]
        return [(over, len(list(run))) for over, run in groupby(overs)] if any(overs) else []

    @property
    def footnotes(self) -> list[str]:
        theirs = (entry for entry in self._entries() if isinstance(entry, Published))
        ours = self.scores()
        applies = {
            losses.SIGN: any(map(losses.is_loss, ours)),
            words.INTERVALS: any(score.ci_low is not None for score in ours),
            _POOLED: self.unit == "chain" and any(s.structure == "all" and s.chains for s in ours),
            **{footnote: True for figure in theirs for footnote in figure.footnotes},
            f"[too few]: too few {self.unit}s for an interval.": any(map(words.is_too_small, ours)),
        }
        return [footnote for footnote, is_needed in applies.items() if is_needed]

    def _entries(self, column: int | None = None) -> Iterator[Entry]:
        for row in self.rows:
            yield from row.entries if column is None else [row.entries[column]]


@dataclass(frozen=True)
class Panel:
    # Rows and bars run sideways. A plane has two series, its axes, and each category is a point.
    style: Literal["lines", "dots", "rows", "bars", "plane"]
    axis: str  # what is measured
    across: str  # what the categories are
    categories: Sequence[str]
    series: Mapping[str, Sequence[Score | None]]  # an estimate for each category
    title: str = ""
    baseline: Score | None = None  # the control, drawn as a band
    on_curve: int = 0  # in a plane, so many of the last categories are joined by a line

    @property
    def scores(self) -> list[Score]:
        return [score for scores in self.series.values() for score in scores if score]


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    note: str
    all_panels: Sequence[Panel]
    gaps: Sequence[str] = ()
    beside: Callable[[Score], Mapping[str, Entry]] = lambda score: {}  # more columns for `numbers`

    def __bool__(self) -> bool:
        return bool(self.panels)

    @property
    def panels(self) -> list[Panel]:
        return [panel for panel in self.all_panels if panel.scores]

    @property
    def footnotes(self) -> list[str]:
        scores = self.scores()
        applies = {
            losses.SIGN: any(map(losses.is_loss, scores)),
            "Error bars are 95% intervals.": any(score.ci_low is not None for score in scores),
            "A hollow mark has too few chains for one.": any(map(words.is_too_small, scores)),
        }
        return [footnote for footnote, is_needed in applies.items() if is_needed]

    def scores(self) -> list[Score]:
        return [score for panel in self.panels for score in panel.scores]

    def numbers(self) -> Table:
        """What it draws, as a table."""
        rows = [
            Row(
                ", ".join(filter(None, (panel.axis, panel.title, series))),
                category,
                [score, *self.beside(score).values()],
            )
            for panel in self.panels
            for series, scores in panel.series.items()
            for category, score in zip(panel.categories, scores, strict=True)
            if score
        ]
        first = self.panels[0]
        headings = [Heading(title) for title in ("This run", *self.beside(first.scores[0]))]
        return Table(self.name, self.title, "", first.across, headings, rows).pruned()


Exhibit = Table | Chart


Truth = Literal["true", "false", "neither"]


class Line(NamedTuple):
    text: str
    truth: Truth | None = None  # for a passage or a reply, and not for a question


class Turn(NamedTuple):
    read: Sequence[Line]  # the question, with any passages where the model met them
    reply: Line
    remark: str = ""


class Transcript(NamedTuple):
    title: str
    turns: Sequence[Turn | None]  # None stands for turns that are left out


class Example(NamedTuple):
    round: Round
    transcripts: Sequence[Transcript]
    rule: str  # how it was chosen


class Section(NamedTuple):
    """A reader's question, with its answer. Pages, summaries and the terminal all show these."""

    id: str
    menu: str  # its name in the page's menu
    title: str
    exhibits: Sequence[Exhibit]
    folded: Sequence[Exhibit] = ()  # shown only on a click
    introduction: str = ""
    notes: Sequence[str] = ()  # a list above the exhibits
    template: Path | None = None  # lays the exhibits out, in place of the usual grid
    summarised: Sequence[Table] = ()  # the tables that summary.md repeats
    answer: Sequence[Prose] = ()  # paragraphs that answer the question in its title
    terms: Sequence[tuple[str, str]] = ()  # names that it uses, each with its meaning
    unasked: str = ""  # how to ask its question, for a run that gave its exhibits no data
    warnings: Sequence[str] = ()  # what a reader must know before any number
    setup: str = ""  # what was done, which comes before the answer
    example: Example | None = None
    bars: Panel | None = None  # a glance at its answer, which a page draws beside it
    printed: Sequence[Table] = ()  # after a run, the terminal shows the sections that have any

    @property
    def is_asked(self) -> bool:
        """If not, the page gives it one line."""
        return not self.unasked or any([*self.exhibits, *self.folded])


def exhibits_of(sections: Iterable[Section]) -> list[Exhibit]:
    return [exhibit for section in sections for exhibit in (*section.exhibits, *section.folded)]
