"""A table as LaTeX that needs the packages booktabs and adjustbox."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pkgx.core.records import Score
from pkgx.core.terminal import one_line
from pkgx.report import words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Entry, Table
from pkgx.report.render import text as plain

_ESCAPES = str.maketrans(
    {mark: rf"\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*`"}  # each means something after \\ or in a ligature
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "α": r"\ensuremath{\alpha}",
    }
)
# pdfLaTeX stops at a character that its default fonts lack. XeLaTeX and LuaLaTeX take any.
_BEYOND_PDFLATEX = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿ–—‘’“”]+")
# About what a page holds, in characters and lines. adjustbox shrinks what is then still too large.
_PAGE_WIDTH, _PAGE_LINES = 145, 56
_CAPTION_WIDTH, _LONGEST_CAPTION = 90, 30  # characters in a line, and lines
_LONGEST_LABEL = 70  # characters; a longer one, such as a fact's statement, is wrapped
_ANY_SCRIPT = r"\providecommand{\anyscript}[2]{\ifdefined\Umathcode#1\else#2\fi}"


def escape(text: str) -> str:
    def either(found: re.Match[str]) -> str:
        code_points = " ".join(f"U+{ord(character):04X}" for character in found[0])
        return rf"\anyscript{{{found[0]}}}{{{code_points}}}"

    quoted = re.sub(r'"([^"]*)"', r"“\1”", one_line(text))
    return _BEYOND_PDFLATEX.sub(either, quoted.translate(_ESCAPES))


def latex(table: Table, about: str) -> str:
    """`about` says whose numbers they are, since a pasted table leaves the page behind."""
    title = re.sub(r"^Table \w+\. ", "", table.title)  # LaTeX numbers it anew
    notes = filter(None, [f"{title}.", about, table.note, *table.gaps, *table.footnotes])
    caption = rf"\caption{{{escape(' '.join(notes))}}}\label{{tab:pkgx-{table.name}}}"
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(title)}, continued.}}"
    first, *others = _pages(table)
    return "\n".join([_float(first, caption), *(_float(page, continued) for page in others)])


def _pages(table: Table) -> Iterator[list[Table]]:
    """A wide table is set in parts, one below the other. A tall one goes on in further floats."""
    longest = max(len(label) for row in table.rows for label in (row.label, row.group))
    width = _PAGE_WIDTH + max(longest - _LONGEST_LABEL, 0)
    parts = [table] if table.spans else list(plain.parts(table, width))
    lines = sum(1 + len(row.label) // _LONGEST_LABEL for row in table.rows)
    lines += len(table.groups) + 3  # with the headings and rules
    pages = math.ceil(lines * len(parts) / _PAGE_LINES)
    count = math.ceil(len(table.rows) / pages)
    for start in range(0, len(table.rows), count):
        yield [replace(part, rows=part.rows[start : start + count]) for part in parts]


def _float(parts: Sequence[Table], caption: str) -> str:
    tabulars = "\\\\\\noalign{\\medskip}\n".join("\n".join(_tabular(part)) for part in parts)
    caption_points = 12 * min(len(caption) // _CAPTION_WIDTH + 3, _LONGEST_CAPTION)
    room = rf"max width=\linewidth, max totalheight=\textheight-{caption_points}pt"
    lines = [
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"{caption}\smallskip",
        rf"\begin{{adjustbox}}{{{room}}}\begin{{tabular}}{{@{{}}c@{{}}}}",
        tabulars,
        r"\end{tabular}\end{adjustbox}",
    ]
    if any(r"\anyscript" in line for line in lines):
        lines.insert(0, _ANY_SCRIPT)
    return "\n".join([r"\begin{table*}", *lines, r"\end{table*}", ""])


def _tabular(table: Table) -> Iterator[str]:
    table = table.with_n()
    is_long = any(len(row.label) > _LONGEST_LABEL for row in table.rows)
    labels = r"p{0.45\textwidth}" if is_long else "l"
    yield rf"\begin{{tabular}}{{{labels}{'r' * len(table.headings)}}}"
    yield r"\toprule"
    if table.spans:
        yield _line("", *(rf"\multicolumn{{{n}}}{{c}}{{{escape(t)}}}" for t, n in table.spans))
        start = 2
        for title, width in table.spans:
            if title:
                yield rf"\cmidrule(lr){{{start}-{start + width - 1}}}"
            start += width
    titles = ("$n$" if title == "n" else escape(title) for title, _ in table.headings)
    yield _line(escape(table.label), *titles)
    for group, rows in table.groups:
        yield r"\midrule"
        if group:
            yield _line(
                rf"\multicolumn{{{len(table.headings) + 1}}}{{l}}{{\emph{{{escape(group)}}}}}"
            )
        for row in rows:
            yield _line(escape(row.label), *map(_entry, row.entries))
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _line(*cells: str) -> str:
    return "  " + " & ".join(cells) + r" \\"


def _entry(entry: Entry) -> str:
    if not isinstance(entry, Score | Published):
        return "--" if entry is None else escape(plain.text(entry))
    number = words.value(entry)
    if isinstance(entry, Score) and (interval := words.interval(entry)):
        number += rf" {{\scriptsize{interval}}}"
    return number.replace("-", "$-$")
