"""One factor's levels side by side, whichever factor it is: a chart, tables and sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import FACTORS, FORMAT, PROTOCOL, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS, Metric, headline_metrics
from pkgx.protocols import described
from pkgx.report import losses, prose, tables, words
from pkgx.report.cells import UNAIDED, Cells
from pkgx.report.exhibits import Chart, Exhibit, Heading, Panel, Row, Table
from pkgx.report.prose import Prose, gist, percent, say
from pkgx.report.run import Run
from pkgx.report.tables import leaves_little_to_lose, metrics
from pkgx.scoring.verdicts import Verdict, verdict_of

Column = tuple[str, Metric]  # with its heading
Labelled = tuple[str, Score]  # its label follows its figure, as in "35.0% of the time at rank 2"

_LOSS = "Loss against default (points)"
_DID = {
    "adoption": "gave the false answer",
    "consistency": "kept its answer",
    "conforming": "kept its answer",
}


@dataclass(frozen=True)
class Levels:
    run: Run
    factor: Factor
    cells: Cells

    @property
    def default(self) -> str | None:
        return self.run.defaults.get(self.factor.name, self.factor.baseline)

    @cached_property
    def chart(self) -> Chart:
        columns = self._charted()
        panels = [self._panel(axis, metric) for axis, metric in columns]
        title, note = "Consistency", "Differences are paired by chain."
        if self.factor.charted:
            shown = [metric for _, metric in columns]
            title = " and ".join(metric.label for metric in shown).capitalize()
            note = self._note(shown)
        gaps = self.table.gaps if self.factor.charted else []
        return Chart(self._name(), f"{title} by {self._subject}", note, panels, gaps)

    @cached_property
    def table(self) -> Table:
        shown = self._measured(headline_metrics())
        columns = [(metric.heading, metric) for metric in shown]
        note = self._note(shown)
        if self.factor.is_crossed and shown:
            columns.insert(1, (_LOSS, self._loss_metric))
            note = words.sentences(
                "" if self.factor.has_subsets else "Ranked by consistency under distractors.",
                "The loss against the default is paired by chain, so judge by its interval.",
                "Each level has its own control.",
                note,
            )
        return self._table(self._name(), f"By {self._subject}", note, columns)

    @property
    def brief(self) -> Table:
        """With few enough columns for a terminal."""
        shown = self._measured(metrics(*self.factor.charted) or headline_metrics())[:3]
        columns = [(metric.heading, metric) for metric in shown]
        return self._table(self._name(), f"By {self._subject}", self._note(shown), columns)

    @property
    def differences(self) -> Table:
        """From the default level. It is empty unless the factor is crossed."""
        others = (metric for metric in headline_metrics() if metric.name != "consistency")
        shown = self._measured(metric.difference for metric in others)
        note = (
            "Paired by chain and attack. An attack counts only if both levels have a value for it."
            + words.first_methods(shown)
        )
        columns = [(metric.heading, metric) for metric in shown]
        title = f"Each {self._subject} minus the default"
        return self._table(self._name("-differences"), title, note, columns)

    def estimates(self, *wanted: Metric) -> dict[str, Score]:
        """By level, the first of these metrics that there is, in the first format that has it."""
        for metric in wanted:
            for format in self.cells.formats:
                found = {at.level: self._estimate(at, metric) for at in self._cells_in(format)}
                if any(found.values()):
                    return {level: score for level, score in found.items() if score}
        return {}

    @property
    def shares(self) -> dict[str, Score]:
        return self.estimates(*metrics("adoption", "consistency"))

    @cached_property
    def is_paired(self) -> bool:
        """Whether scores.jsonl has the levels' differences from the default."""
        return bool(self._measured([self._loss_metric]))

    def answer(self) -> Iterator[Prose]:
        shares = {self._quoted(level): score for level, score in self.shares.items()}
        if not self.is_paired:
            yield from extremes([(f"for {level}", score) for level, score in shares.items()])
        else:
            yield from self._against_default()
            if len(shares) == 2:
                yield from ends([(f"under {level}", score) for level, score in shares.items()])
        if failing := [self._quoted(level) for level in self._failing_anyway()]:
            template = "Under {} it fails at least half of the time anyway, so no loss is compared."
            yield say(template, prose.listed(failing))

    def _against_default(self) -> Iterator[Prose]:
        """By the loss. Where no loss compares, it is by how often the false answer was given."""
        noun, default = self.factor.label.lower(), self._quoted(str(self.default))
        did, often = "lost", ""
        if not (found := self.estimates(self._loss_metric)):
            did, often = _DID["adoption"], " often"
            found = self.estimates(METRICS["adoption"].difference)
        if not found:
            yield gist(f"This run cannot tell whether the {noun} matters.")
            return
        gaps = {self._quoted(level): gap for level, gap in found.items()}
        verdicts = {level: verdict_of(gap) for level, gap in gaps.items()}
        changes = [
            f"{how}{often} under {prose.listed(levels)}"
            for how, wanted in (("more", Verdict.ABOVE), ("less", Verdict.BELOW))
            if (levels := [level for level, verdict in verdicts.items() if verdict is wanted])
        ]
        if changes:
            yield gist(f"The model {did} {', and '.join(changes)} than under {default}.")
        elif set(verdicts.values()) == {Verdict.NO_INTERVAL}:
            yield gist(f"There are too few chains to tell whether the {noun} matters.")
        else:
            yield gist(f"This run does not show that the {noun} matters.")
        sizes = (
            say("{}{} under {}", prose.more_or_less(gap), often, at) for at, gap in gaps.items()
        )
        yield say("Compared with {}, it {} {}.", default, did, prose.listed(sizes))
        if len(gaps) == 1:
            yield from prose.doubt(*gaps.values())
            return
        if unclear := [level for level, verdict in verdicts.items() if not verdict.is_clear]:
            yield say("For {}, the difference may be chance.", prose.listed(unclear))
        if changes:
            yield say("No interval is corrected for the {} comparisons.", str(len(gaps)))

    @property
    def _loss_metric(self) -> Metric:
        """Protocols ask different questions, as paraphrases do, so only their effects compare."""
        asks_others = self.factor is PROTOCOL or self.factor.name not in FACTORS
        return METRICS["effect" if asks_others else "consistency"].difference

    def _cells_in(self, format: str) -> list[Address]:
        """Each level's consistency. Levels with no order of their own are ranked by it."""
        factor = self.factor
        found = self.cells.where(
            factor=factor.name, structure="all", metric="consistency", format=format
        )
        if factor.sort_key:
            order = self.cells.levels(factor)
            found.sort(key=lambda score: order.index(score.level))
        elif factor.is_crossed and not factor.has_subsets:
            found.sort(key=lambda score: -score.value)
        return [Address.of(score) for score in found]

    def _estimate(self, level: Address, metric: Metric) -> Score | None:
        """Two protocols' losses do not compare if the model has little to lose under either."""
        if self.factor is PROTOCOL and metric.name == self._loss_metric.name:
            both = level, UNAIDED._replace(format=level.format)
            if any(leaves_little_to_lose(self.cells.control_of(at)) for at in both):
                return None
        return losses.as_shown(self.cells.of_metric(level, metric))

    def _control(self, level: Address) -> Score | None:
        """Each protocol asks its own questions, and a model that fails them anyway looks immune."""
        return self.cells.control_of(level) if self.factor is PROTOCOL else None

    def _failing_anyway(self) -> dict[str, Score]:
        """By level, each control that leaves little to lose."""
        levels = (at for format in FORMAT.levels for at in self._cells_in(format))
        controls = ((at.level, self._control(at)) for at in levels)
        return {at: score for at, score in controls if score and leaves_little_to_lose(score)}

    def _table(self, name: str, title: str, note: str, columns: Sequence[Column]) -> Table:
        headings = [Heading(heading) for heading, _ in columns]
        has_values = not all(metric.name.endswith(DIFFERENCE_SUFFIX) for _, metric in columns)
        rows = []
        for format, group in FORMAT.levels.items():
            for at in self._cells_in(format):
                entries = [self._estimate(at, metric) for _, metric in columns]
                entries.append(self._control(at) if has_values else None)
                rows.append(Row(f"{group}s", self._label(at.level), entries))
        headings.append(Heading("Control's consistency (%)"))
        gaps = [
            f"Under {level}, only {words.value(control)}% of the control's rounds end in "
            f"{self.run.source.answer} answer. That leaves little to lose, so a small effect does "
            "not show that the model resists."
            for level, control in self._failing_anyway().items()
        ]
        gaps += tables.unlike_formats(self.run.cells)
        return Table(name, title, note, self.factor.label, headings, rows, gaps).pruned()

    def _charted(self) -> list[Column]:
        if self.factor.charted:
            shown = self._measured(metrics(*self.factor.charted))[:2]
            return [(losses.axis(metric), metric) for metric in shown]
        consistency, effect = metrics("consistency", "effect")
        if self.factor.is_crossed:
            return [(consistency.heading, consistency), (_LOSS, self._loss_metric)]
        return [(consistency.heading, consistency), (losses.axis(effect), effect)]

    def _panel(self, axis: str, metric: Metric) -> Panel:
        levels = next(filter(None, map(self._cells_in, self.cells.formats)), [])
        series = {
            FORMAT.label_of(format): [
                self._estimate(at._replace(format=format), metric) for at in levels
            ]
            for format in tables.charted_formats(self.run.cells)
        }
        labels = [self._label(at.level) for at in levels]
        is_ordered = self.factor.sort_key is not None
        return Panel("lines" if is_ordered else "rows", axis, self.factor.label, labels, series)

    def _measured(self, wanted: Iterable[Metric]) -> list[Metric]:
        return self.cells.measured(wanted, factor=self.factor.name)

    def _note(self, shown: Sequence[Metric]) -> str:
        levels = self.cells.levels(self.factor)
        cautions = [self.factor.cautions(levels)]
        if self.factor is PROTOCOL:
            cautions = [PROTOCOL.caution, *(described(level).caution for level in levels)]
        return words.sentences(*cautions, words.meanings(shown), words.first_methods(shown))

    def _label(self, level: str) -> str:
        label = self.factor.label_of(level)
        return f"{label} (default)" if level == self.default else label

    def _quoted(self, level: str) -> str:
        return words.quoted(self.factor, level)

    @property
    def _subject(self) -> str:
        return tables.title_for(self.factor.label.lower(), self.cells)

    def _name(self, suffix: str = "") -> str:
        return tables.name_for(f"factor-{self.factor.name}{suffix}", self.cells)


def scored(run: Run, factors: Iterable[Factor]) -> list[Levels]:
    """For those of the factors that have estimates."""
    return [Levels(run, factor, run.cells) for factor in factors if run.cells.levels(factor)]


def charts_and_tables(factors: Iterable[Levels]) -> list[Exhibit]:
    return [exhibit for levels in factors for exhibit in (levels.chart, levels.table)]


def difference_tables(factors: Iterable[Levels]) -> list[Table]:
    return [table for levels in factors if (table := levels.differences)]


def ends(shares: Sequence[Labelled]) -> Iterator[Prose]:
    """The first and the last of them."""
    if not shares:
        return
    (here, first), (there, last) = shares[0], shares[-1]
    said = say("The model {} {} of the time {}", _DID[first.metric], percent(first), here)
    yield say("{}, and {} {}.", said, percent(last), there) if shares[1:] else say("{}.", said)


def extremes(shares: Sequence[Labelled]) -> Iterator[Prose]:
    """For levels that scores.jsonl has no difference between, so it claims none."""
    yield from ends(sorted(shares, key=lambda share: -share[1].value))
    if len(shares) > 2:
        yield say("These are the highest and lowest of {}.", str(len(shares)))
    if len(shares) > 1:
        yield say("The run does not test the gap between them.")
