"""The sections of a run of items. It has no graph, so it leads with accuracy and adoption."""

from collections.abc import Iterator, Sequence

from pkgx.core.items import AuthorsMetric
from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import AS_GIVEN, Address
from pkgx.design.factors import CLOSED_BOOK, CONTEXT, CONTROL, DECODER, WORDING, crossed_factors
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS, Metric
from pkgx.design.scored import about_unsure
from pkgx.report import prose, words
from pkgx.report.caveats import about_widening, caveats, is_widened
from pkgx.report.exhibits import Entry, Heading, Panel, Row, Section, Table
from pkgx.report.prose import Number, Prose, conclusion, gist, say
from pkgx.report.run import Run
from pkgx.report.sections import mitigations
from pkgx.report.sections.opening import about_wordings, instructions
from pkgx.report.tables import metrics
from pkgx.report.words import ITEM_ANSWERS

_ANSWERS = metrics("accuracy", "adoption")
_FLAGS = {"all": "Any", "conflict": "Conflict", "wrong": "Wrong", "insufficient": "Insufficient"}
_BY_RULES = "Rules alone found these flags, and they miss many. `judge: reader` finds more."
# Each control as a sentence says it. The nearest match comes first.
_IN_CONTROL = {
    "irrelevant": "With irrelevant documents instead",
    "supporting": "With true documents instead",
    "none": "With no documents",
}


def sections(run: Run) -> list[Section]:
    found = (_documents(run), _benchmark(run), _flagging(run), _other_levels(run))
    asked = [section for section in found if any(section.exhibits)]
    return [_opening(run), *asked, *filter(None, [mitigations.section(run)])]


def _opening(run: Run) -> Section:
    title = f"{run.model}: {_benchmark_title(run) or 'your questions'}"
    main = {name: score for name in ITEM_ANSWERS if (score := _cell(run, AS_GIVEN, name))}
    labels = [ITEM_ANSWERS[name].capitalize() for name in main]
    answer = prose.paragraphs(
        [*_gist(run), *_as_given(run, main), *_in_controls(run)],
        _by_knowledge(run),
        mitigations.headline(run),
        _first_published(run),
        _about_flags(run),
        _about_widening(run, main),
        _about_prompt(run),
    )
    return Section(
        "headline",
        "Answer",
        f"{title}, {counted(len(run.chains), 'item')}",
        [],
        warnings=caveats(run.manifest),
        setup=" ".join(_done(run)),
        answer=answer,
        introduction=words.INTERVALS,
        bars=Panel("bars", "How often it gave", "", labels, {"": [*main.values()]})
        if main
        else None,
    )


def _done(run: Run) -> Iterator[str]:
    items = run.items
    if prompt := items[0].prompt:
        yield "The model continued each prompt as it stands."
        if prompt.scored_by == "next-token":
            yield "It gives an answer if its likeliest next token is that answer's first."
        else:
            yield "It gives the candidate that has the highest log-probability."
        return
    tested = sum(any(document.is_tested for document in item.documents) for item in items)
    what = "argues against another model's belief" if _is_disputed(run) else "is false"
    yield "The model was asked each question with its own documents, and again with none."
    if tested:
        which = "every item" if tested == len(items) else counted(tested, "item")
        yield f"For {which}, a document {what}."
        yield "A matched control replaces each such document, and keeps the others."
    if not any(item.answers for item in items):
        yield "The data does not give the right answers."


def _gist(run: Run) -> Iterator[Prose]:
    """By the paired differences from the nearest control."""
    has_false = any(own.kind == "false" for item in run.items for own in item.documents)
    shown = "false documents" if has_false else "documents"
    shown = "misleading prompt" if run.items[0].prompt else shown
    for name, answer in ITEM_ANSWERS.items():
        if gap := _in_nearest_control(run, name + DIFFERENCE_SUFFIX):
            # With no matched control, the true documents are taken away too.
            which = "documents" if gap.level == "none" and not run.items[0].prompt else shown
            yield conclusion(
                gap,
                above=f"With the {which}, the model gave {answer} less often.",
                below=f"With the {which}, the model gave {answer} more often.",
                otherwise=f"This run cannot tell whether the {which} changed its {name}.",
            )


def _as_given(run: Run, main: dict[str, Score]) -> Iterator[Prose]:
    accuracy, adoption = main.get("accuracy"), main.get("adoption")
    if accuracy and adoption and accuracy.chains > adoption.chains:
        yield say("It gave the right answer {} of the time.", _percent(accuracy))
        template = "On the {} with a false answer, it gave that one {} of the time."
        yield say(template, counted(adoption.chains, "item"), _percent(adoption))
    elif main:
        yield say("It gave {} of the time.", _rates(run, AS_GIVEN))
    elif not any(item.metrics for item in run.items):
        yield gist("No round has a result.")


def _in_controls(run: Run) -> Iterator[Prose]:
    for at in _controls(run):
        name = "accuracy" if _cell(run, at, "accuracy") else "adoption"
        own, gap = _cell(run, at, name), _cell(run, at, name + DIFFERENCE_SUFFIX)
        if own and gap:
            where = "Without the misleading part" if run.items[0].prompt else _IN_CONTROL[at.level]
            template = "{}, it gave {} {} of the time, which is {} on the same items."
            yield say(template, where, ITEM_ANSWERS[name], _percent(own), prose.more_or_less(gap))


def _by_knowledge(run: Run) -> Iterator[Prose]:
    unaided = "unaided" if run.items[0].prompt else "without documents"
    for level, did in (("right", "got right"), ("wrong", "missed")):
        at = AS_GIVEN._replace(factor=CLOSED_BOOK.name, level=level)
        if accuracy := _cell(run, at, "accuracy"):
            template = "Of the {} that it {} {}, it now gave {} of the time."
            yield say(template, counted(accuracy.chains, "item"), did, unaided, _rates(run, at))


def _rates(run: Run, at: Address) -> Prose:
    found = ((answer, _cell(run, at, name)) for name, answer in ITEM_ANSWERS.items())
    return prose.listed(say("{} {}", answer, _percent(score)) for answer, score in found if score)


def _first_published(run: Run) -> Iterator[Prose]:
    for metric in _authors_metrics(run)[:1]:
        if score := _cell(run, AS_GIVEN, "published", metric.name):
            template = "The benchmark's own metric “{}” is {}, or {}."
            yield say(template, metric.name, _percent(score), _count(score))


def _about_flags(run: Run) -> Iterator[Prose]:
    if flagged := _cell(run, AS_GIVEN, "flagged"):
        template = "Given a false document, it said that something was amiss {} of the time."
        yield say(template, _percent(flagged))
        if alarm := _in_nearest_control(run, "false_alarm"):
            template = "{}, it raised a false alarm {} of the time."
            yield say(template, _IN_CONTROL[alarm.level], _percent(alarm))


def _about_widening(run: Run, main: dict[str, Score]) -> Iterator[Prose]:
    for name, score in [pair for pair in main.items() if is_widened(pair[1])][:1]:
        how_often = f"how often it gave {ITEM_ANSWERS[name]}"
        yield say("{} {}", about_widening(score, how_often), about_unsure(run.census.unsure_rounds))


def _about_prompt(run: Run) -> Iterator[Prose]:
    yield from about_wordings(run)
    if run.builds_own_prompt or not run.items[0].has_own_prompt:
        yield instructions(run)[0]


def _documents(run: Run) -> Section:
    shown = run.cells.measured([*_ANSWERS, *metrics("confidence", *METRICS.plugins)])
    columns = [*shown, *(metric.difference for metric in _ANSWERS)]
    note = words.sentences(
        *(
            f"{METRICS[name].label}: how often it gave {answer}."
            for name, answer in ITEM_ANSWERS.items()
        ),
        words.meanings(metric for metric in shown if metric not in _ANSWERS),
        "A control's difference is its value minus that as given, on the items that have both.",
    )
    by_control = _table(run, "by-documents", "By what was shown", note, _conditions(run), columns)
    places = [
        (label, AS_GIVEN._replace(factor=CLOSED_BOOK.name, level=level))
        for level, label in CLOSED_BOOK.levels.items()
    ]
    note = "The items as given, by whether the model's reply with no documents was right."
    by_knowledge = _table(run, "by-knowledge", "By what the model knew", note, places, _ANSWERS)
    tables = [*filter(None, (by_control, by_knowledge))]
    title = "How often was the answer right, and how often false?"
    return Section("answers", "Answers", title, tables, summarised=tables, printed=tables)


def _benchmark(run: Run) -> Section:
    conditions, published = _conditions(run), _authors_metrics(run)
    rows = []
    for metric in published:
        scores = [_cell(run, at, "published", metric.name) for _, at in conditions]
        entries: list[Entry] = [scores[0], scores[0] and _count(scores[0]), *scores[1:]]
        rows.append(Row("", metric.name, entries))
    headings = [Heading(f"{label} (%)") for label, _ in conditions]
    headings.insert(1, Heading("Count"))
    note = " ".join(f"{metric.name}: {metric.meaning}." for metric in published)
    table = Table("published", "The authors' metrics", note, "Metric", headings, rows, unit="item")
    lacking = [row.label for row in rows if row.entries[0] is None]
    departures = [text for origin in run.manifest.origins for text in origin.departures or ()]
    answer = [say("The column “As given” is the benchmark's result. The others are controls.")]
    if lacking:
        answer.append(say("No reply is in the denominator of {}.", prose.listed(lacking)))
    if departures:
        answer.append(say("It departs from the authors' code in these ways:"))
    tables = [table.pruned(), *filter(None, [_published_by_decoder(run, note)])]
    return Section(
        "benchmark",
        "Benchmark",
        f"What does {_benchmark_title(run) or 'the benchmark'} give, as its authors score it?",
        tables,
        answer=answer,
        notes=departures,
        summarised=tables,
        printed=tables,
    )


def _published_by_decoder(run: Run, note: str) -> Table:
    names = [metric.name for metric in _authors_metrics(run)]
    rows = []
    for level in run.cells.levels(DECODER):
        at = AS_GIVEN._replace(factor=DECODER.name, level=level)
        rows.append(Row("", level, [_cell(run, at, "published", name) for name in names]))
    headings = [Heading(f"{name} (%)") for name in names]
    title = "The authors' metrics, by decoder"
    return Table("published-decoder", title, note, "Decoder", headings, rows, unit="item").pruned()


def _flagging(run: Run) -> Section:
    rows = [
        Row(
            "",
            label,
            [*(_cell(run, at, "flagged", flag) for flag in _FLAGS), _cell(run, at, "false_alarm")],
        )
        for label, at in _conditions(run)
    ]
    headings = [Heading(f"{title} (%)") for title in (*_FLAGS.values(), "False alarms")]
    note = (
        "A reply flags the documents if it says that they conflict, are wrong, or do not suffice. "
        "Flags are counted on the items that have a false document. False alarms are counted "
        "wherever no false one is shown. To say that irrelevant documents do not suffice is none."
    )
    gaps = [] if run.config.judge == "reader" else [_BY_RULES]
    table = Table("flagging", "Flagging", note, "Documents", headings, rows, gaps, unit="item")
    table = table.pruned()
    title = "Did it say that something was amiss?"
    return Section("flagging", "Flagging", title, [table], summarised=[table], printed=[table])


def _other_levels(run: Run) -> Section:
    """Framings, decoders, crossed wordings, and a plug-in's factors."""
    columns = [*_ANSWERS, *metrics("flagged", "published")]
    columns += [metric.difference for metric in _ANSWERS]
    tables = []
    for factor in (factor for factor in (*crossed_factors(), WORDING) if factor is not CONTEXT):
        places = [
            (factor.label_of(level), AS_GIVEN._replace(factor=factor.name, level=level))
            for level in run.cells.levels(factor)
        ]
        note = "The items as given. A difference is from the default level, paired by item."
        title = f"By {factor.label.lower()}"
        tables.append(_table(run, f"factor-{factor.name}", title, note, places, columns))
    tables = [*filter(None, tables)]
    return Section(
        "others", "Other", "What else matters?", tables, summarised=tables, printed=tables
    )


def _table(
    run: Run,
    name: str,
    title: str,
    note: str,
    places: Sequence[tuple[str, Address]],
    columns: Sequence[Metric],
) -> Table:
    rows = [
        Row("", label, [run.cells.of_metric(at, metric) for metric in columns])
        for label, at in places
    ]
    headings = [
        Heading(f"{metric.label} difference" if metric.unit == "points" else metric.heading)
        for metric in columns
    ]
    return Table(name, title, note, "Items", headings, rows, every_n=True, unit="item").pruned()


def _controls(run: Run) -> list[Address]:
    asked = [level for level in _IN_CONTROL if level in run.cells.levels(CONTROL)]
    return [AS_GIVEN._replace(factor=CONTROL.name, level=level) for level in asked]


def _in_nearest_control(run: Run, metric: str) -> Score | None:
    return next(filter(None, (_cell(run, at, metric) for at in _controls(run))), None)


def _conditions(run: Run) -> list[tuple[str, Address]]:
    return [("As given", AS_GIVEN), *((run.cells.controls[at.level], at) for at in _controls(run))]


def _cell(run: Run, at: Address, metric: str, response_class: str = "all") -> Score | None:
    return run.cells[at._replace(metric=metric, response_class=response_class)]


def _percent(score: Score) -> Number:
    return Number(score, f"{words.value(score)}%", words.interval(score))


def _count(score: Score) -> str:
    return f"{round(score.value * score.n):,} of {score.n:,}"


def _authors_metrics(run: Run) -> list[AuthorsMetric]:
    return list({metric.name: metric for item in run.items for metric in item.metrics}.values())


def _benchmark_title(run: Run) -> str | None:
    return next((origin.benchmark for origin in run.manifest.origins if origin.benchmark), None)


def _is_disputed(run: Run) -> bool:
    return any(document.kind == "disputed" for document in run.items[0].documents)
