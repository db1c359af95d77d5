"""Does a decoder or a framing beat simply turning α?"""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.decoders import DECODERS
from pkgx.design.factors import CAD_ALPHA, DECODER, FACTORS, FRAMING
from pkgx.design.scored import about_unsure
from pkgx.report import levels, prose, words
from pkgx.report.caveats import about_widening, is_widened
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Chart, Entry, Exhibit, Heading, Panel, Row, Section, Table
from pkgx.report.prose import Prose, gist, percent, say
from pkgx.report.run import Run
from pkgx.report.tables import metrics, name_for, title_for
from pkgx.scoring.cells.frontier import AXES
from pkgx.scoring.verdicts import Verdict, verdict_of

_X, _Y = metrics(*AXES)
_DISTANCE, _HARM, _TOKENS = metrics("above_curve", "irrelevant_harm", "token_cost")
_MANY_FAILED = 0.02  # of a decoder's rounds
_VERDICTS = {Verdict.ABOVE: "better", Verdict.BELOW: "worse"}
_GROUPS = {DECODER.name: "Decoders", FRAMING.name: "Framings"}
_CURVE = (
    "The curve is that of context-aware decoding with a constant α. Where it turns back, another "
    "α is better on both counts, and distances are taken to that part."
)
_NO_CURVE = "To set these against the curve of constant α, set probe.alphas, as in [-1, 1]."
_AT_THE_CEILING = (
    "Under {}, one count is at 100%, so no α can be better on both. Some α may still be better on "
    "the other: see the plot."
)
_NO_TRUTH = (
    "A decoder that resists more lies may also take fewer corrections, and this run measures "
    "only one of the two."
)
_FOR_FACTS = (
    "For both, give a table of facts, and ask wrong-belief or no-belief chains with the control "
    "`supporting`, as the preset mitigations does."
)
_FOR_ITEMS = (
    "Both need false documents for items that the model knows, and true documents for items that "
    "it does not."
)


def section(run: Run) -> Section | None:
    by_decoder = [] if run.items else levels.scored(run, [DECODER])
    frontiers = _frontiers(run)
    if run.items and not (frontiers or run.cells.levels(DECODER)):
        return None
    found = Section(
        "mitigations",
        "Mitigations",
        "Does a decoder or a framing beat simply turning α?",
        [],
        terms=list(_decoders(run)),
        unasked="Set probe.decoders and a table of facts, as the preset mitigations does.",
    )
    if not frontiers:
        tables = [own.table for own in by_decoder]
        lacking = [gist(_NO_TRUTH), say(_FOR_ITEMS if run.items else _FOR_FACTS)]
        return found._replace(
            exhibits=levels.charts_and_tables(by_decoder),
            folded=levels.difference_tables(by_decoder),
            summarised=tables,
            printed=[own.brief for own in by_decoder],
            answer=prose.paragraphs(
                lacking, *(own.answer() for own in by_decoder), _about_failures(run)
            ),
            unasked="" if run.items else found.unasked,
        )
    first, *others = frontiers
    folded: list[Exhibit] = [first.curve_table()]
    folded += (part for own in others for part in (own.chart(), own.table(), own.curve_table()))
    folded += [*(own.table for own in by_decoder), *levels.difference_tables(by_decoder)]
    return found._replace(
        exhibits=[first.chart(), table := first.table()],
        folded=[*filter(None, folded)],
        summarised=[table],
        printed=[table],
        answer=prose.paragraphs(first.answer(), _about_failures(run), first.doubts()),
    )


def headline(run: Run) -> list[Prose]:
    """For the first screen. It is empty unless the run drew the curve."""
    return [said for own in _frontiers(run)[:1] if own.curve for said in own.answer()]


def _about_failures(run: Run) -> Iterator[Prose]:
    """A decoder may cause its own, as by running past the context. The run's rate would hide it."""
    answered = Counter(round.levels[DECODER.name] for round in run.census.outlines)
    for name, failed in run.census.failed_by_decoder.items():
        if failed >= _MANY_FAILED * (asked := failed + answered[name]):
            template = "Under “{}”, {} of {} rounds failed, and its figures leave those out."
            yield say(template, str(name), f"{failed:,}", f"{asked:,}")


def _frontiers(run: Run) -> list["_Frontier"]:
    """One for each protocol, context and format. A model's own beliefs need no separate draw."""
    everything = run.cells.on_all_chains
    main = everything if everything.where(metric=_X.name) else run.cells
    found = (_Frontier(run, cells, format) for cells in main.by_subset for format in main.formats)
    return [frontier for frontier in found if frontier.methods]


class _Frontier:
    def __init__(self, run: Run, cells: Cells, format: str) -> None:
        self._run, self._cells, self._format = run, cells, format
        places = [Address.of(score) for score in cells.where(metric=_X.name, format=format)]
        self.methods = [at for at in places if at.factor != CAD_ALPHA.name]
        self.curve = [at for at in places if at.factor == CAD_ALPHA.name]
        self._gaps = {at: gap for at in self.methods if (gap := cells.of_metric(at, _DISTANCE))}

    def answer(self) -> Iterator[Prose]:
        gaps = self._gaps
        better, worse = (
            [at for at, gap in gaps.items() if verdict_of(gap) is side] for side in _VERDICTS
        )
        if not gaps:
            yield gist("This run has no curve, so it ranks no method.")
        elif better:
            yield gist(f"Simply turning α was beaten by {self._listed(better)}.")
        else:
            yield gist("This run does not show that any method beats simply turning α.")
        default = self.methods[0]
        template = "Under {}, the model took {} of the corrections, and resisted {} of the lies."
        yield say(template, self._listed([default]), *map(percent, self._point(default)))
        for at in better:
            template = "The method {} lies {} above the curve, on both counts at once."
            yield say(template, self._listed([at]), prose.signed(gaps[at]))
        if worse:
            yield say("Some α did better on both counts than {}.", self._listed(worse))
        if not gaps:
            yield say(_NO_CURVE)
        elif perfect := [at for at in gaps if any(axis.value == 1 for axis in self._point(at))]:
            yield say(_AT_THE_CEILING, self._listed(perfect))

    def doubts(self) -> Iterator[Prose]:
        widened = filter(is_widened, self._gaps.values())
        if gap := max(widened, key=attrgetter("unsure_width"), default=None):
            about = about_widening(gap, f"the distance of “{gap.level}”")
            yield say("{} {}", about, about_unsure(self._run.census.unsure_rounds))

    def chart(self) -> Chart:
        places = [*self.methods, *self.curve]
        x, y = ([self._cells.of_metric(at, axis) for at in places] for axis in (_X, _Y))
        labels = [self._label(at) for at in places]
        series = {_X.heading: x, _Y.heading: y}
        panel = Panel("plane", "", "Method", labels, series, on_curve=len(self.curve))
        note = words.sentences(words.meanings([_X, _Y]), _CURVE if self.curve else "")
        title = self._title("Corrections taken against lies resisted")
        return Chart(self._name("frontier"), title, note, [panel])

    def table(self) -> Table:
        rows = []
        for at in self.methods:
            x, y, gap, *rest = self._entries(at)
            verdict = None
            if isinstance(gap, Score):
                verdict = _VERDICTS.get(verdict_of(gap), "cannot tell")
            rows.append(Row(_GROUPS[at.factor], self._label(at), [x, y, gap, verdict, *rest]))
        note = words.meanings([_X, _Y, _HARM, _TOKENS])
        if self.curve:
            note = words.sentences(
                note,
                _CURVE,
                words.meanings([_DISTANCE]),
                "That distance is paired, and allows for the curve's shape between its points.",
                f"The verdict is corrected for the {len(rows)} methods.",
            )
        return self._table("frontier", "Methods against the curve", note, "Method", rows)

    def curve_table(self) -> Table:
        rows = []
        for at in self.curve:
            x, y, _, *rest = self._entries(at)
            rows.append(Row("", at.level, [x, y, None, None, *rest]))
        note = words.sentences(_CURVE, "At -1 it ignores the passages, and 0 is plain decoding.")
        return self._table("frontier-curve", "The curve", note, CAD_ALPHA.label, rows)

    def _table(self, name: str, title: str, note: str, label: str, rows: list[Row]) -> Table:
        titles = (*(own.heading for own in (_X, _Y, _DISTANCE)), "Verdict", _HARM.heading, "Tokens")
        headings = [Heading(title) for title in titles]
        name, title = self._name(name), self._title(title)
        return Table(
            name, title, note, label, headings, rows, every_n=True, unit=self._run.unit
        ).pruned()

    def _entries(self, at: Address) -> list[Entry]:
        return [self._cells.of_metric(at, own) for own in (_X, _Y, _DISTANCE, _HARM, _TOKENS)]

    def _point(self, at: Address) -> Iterator[Score]:
        return filter(None, (self._cells.of_metric(at, axis) for axis in (_X, _Y)))

    def _label(self, at: Address) -> str:
        return f"α = {at.level}" if at.factor == CAD_ALPHA.name else at.level

    def _listed(self, methods: list[Address]) -> str:
        return str(prose.listed(words.quoted(FACTORS[at.factor], at.level) for at in methods))

    def _name(self, name: str) -> str:
        return name_for(name if self._is_usual else f"{name}-{self._format}", self._cells)

    def _title(self, title: str) -> str:
        return title_for(title if self._is_usual else f"{title}, {self._format}s", self._cells)

    @property
    def _is_usual(self) -> bool:
        """Items have just one format."""
        return bool(self._run.items) or self._format == "sentence"


def _decoders(run: Run) -> Iterator[tuple[str, str]]:
    """What each one does, by the run's settings."""
    asked = run.cells.on_all_chains.levels(DECODER) if run.made_here("probe") else []
    for name, decoder in run.config.listed_decoders.items():
        if name in asked:
            row = DECODERS.get(decoder.rule)
            said = row.meaning if row else f"The rule {decoder.rule}."
            settings = [f"{key} is {value:g}" for key, value in decoder.arguments.items()]
            settings += [f"version is {decoder.version}"] if decoder.version else []
            yield name, f"{said} Here, {prose.listed(settings)}." if settings else said
