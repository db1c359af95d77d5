"""summary.md: the report in brief, with nothing in it that differs between equal runs."""

from collections.abc import Iterator, Sequence

from pkgx.report import prose
from pkgx.report.caveats import caveats
from pkgx.report.exhibits import Section
from pkgx.report.render import text as plain
from pkgx.report.render.text import markdown_text as text
from pkgx.report.run import Run
from pkgx.report.sections.example import Example
from pkgx.report.sections.opening import Opening


def summary(
    run: Run, opening: Opening, example: Example | None, sections: Sequence[Section]
) -> str:
    parts = [
        f"# pkgx report: {text(run.model)}",
        *(f"> {text(caveat)}" for caveat in caveats(run.manifest)),
        *map(_paragraph, prose.paragraphs(*opening)),
        *(_example(example) if example else ()),
        *(part for section in sections if section.is_asked for part in _section(section)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _paragraph(paragraph: prose.Prose) -> str:
    return "".join(text(one) if isinstance(one, str) else str(one) for one in paragraph.parts)


def _example(example: Example) -> Iterator[str]:
    yield "## An example"
    for transcript in example.transcripts:
        yield f"{transcript.title}:"
        yield from (f"> {text(passage)}" for passage, _ in transcript.passages)
        yield "\n".join(
            f"- {text(turn.question)} → {text(turn.reply)}"
            + f" ({turn.remark})" * bool(turn.remark)
            if turn
            else "- …"
            for turn in transcript.turns
        )
    yield example.rule


def _section(section: Section) -> Iterator[str]:
    """The paper's numbered tables and figures have nothing to repeat."""
    if section.answer or section.summarised:
        yield f"## {text(section.title)}"
        yield from map(_paragraph, section.answer)
        yield text(section.introduction)
        yield "\n".join(f"- {text(term)}: {text(meaning)}" for term, meaning in section.terms)
        yield from map(text, section.notes)
        yield from (plain.markdown(table, 3) for table in section.summarised if table)
