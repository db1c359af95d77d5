"""A table as LaTeX that needs only booktabs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pkgx.core.records import Score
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
    }
)
# pdfLaTeX stops at a character that its default fonts lack. XeLaTeX and LuaLaTeX take any.
_BEYOND_PDFLATEX = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿ–—‘’“”]+")
# In characters. The page holds the rows' labels too.
_PAGE_WIDTH, _INTERVAL_WIDTH, _COUNT_WIDTH, _PADDING = 117, 18, 4, 2
_LONGEST_LABEL = 70  # characters; a longer one, such as a fact's statement, is wrapped
_WRAPPED = 0.45  # its share of the page's width
_PAGE_LINES, _CAPTION_WIDTH = 62, 80  # rows on a page, and the characters of caption that cost one
_ANY_SCRIPT = r"\providecommand{\anyscript}[2]{\ifdefined\Umathcode#1\else#2\fi}"


def escape(text: str) -> str:
    def either(found: re.Match[str]) -> str:
        code_points = " ".join(f"U+{ord(character):04X}" for character in found[0])
        return rf"\anyscript{{{found[0]}}}{{{code_points}}}"

    quoted = re.sub(r'"([^"]*)"', r"“\1”", plain.one_line(text))
    return _BEYOND_PDFLATEX.sub(either, quoted.translate(_ESCAPES))


def latex(table: Table, about: str) -> str:
    """`about` says whose numbers they are, since a pasted table leaves the page behind."""
    table = table.with_n()
    title = re.sub(r"^Table \w+\. ", "", table.title)  # LaTeX numbers it anew
    caption = " ".join(
        filter(None, [f"{title}.", about, table.note, *table.gaps, *table.footnotes])
    )
    is_long = any(len(row.label) > _LONGEST_LABEL for row in table.rows)
    labels = rf"p{{{_WRAPPED}\textwidth}}" if is_long else "l"
    floats: list[list[str]] = []
    for parts in _pages(table, len(caption) // _CAPTION_WIDTH):
        body = [r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
        if floats:
            body.append(rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(title)}, continued.}}")
        else:
            body += [rf"\caption{{{escape(caption)}}}", rf"\label{{tab:pkgx-{table.name}}}"]
        body[-1] += r"\smallskip"
        for index, part in enumerate(parts):
            body += [r"\par\medskip"] * bool(index)
            body.append(rf"\begin{{tabular}}{{{labels}{'r' * len(part.headings)}}}")
            body += [*(f"  {line}" for line in _tabular(part)), r"\end{tabular}"]
        if any(r"\anyscript" in line for line in body):
            body.insert(0, _ANY_SCRIPT)
        floats.append([r"\begin{table*}", *(f"  {line}" for line in body), r"\end{table*}", ""])
    return "\n".join(line for lines in floats for line in lines)


def _pages(table: Table, caption_lines: int) -> Iterator[list[Table]]:
    """What is too tall for a page goes on in further floats. A part is cut only if it must be."""
    page: list[Table] = []
    used = caption_lines
    for part in _parts(table):
        if page and used + _lines(part) > _PAGE_LINES:
            yield page
            page, used = [], 0
        piece = replace(part, rows=[])
        for row in part.rows:
            longer = replace(part, rows=[*piece.rows, row])
            if piece.rows and used + _lines(longer) > _PAGE_LINES:
                yield [piece]
                longer, used = replace(part, rows=[row]), 0
            piece = longer
        page.append(piece)
        used += _lines(piece)
    yield page


def _lines(table: Table) -> int:
    """Its height, with its headings and rules."""
    wrapped = sum(len(row.label) // _LONGEST_LABEL for row in table.rows)
    return 4 + len(table.rows) + wrapped + len(table.groups) * 3 // 2


def _parts(table: Table) -> Iterator[Table]:
    """A table that is too wide for the page is set in parts, one below the other."""
    labels = max((len(row.label) for row in table.rows), default=0)
    labels = int(_WRAPPED * _PAGE_WIDTH) if labels > _LONGEST_LABEL else labels
    starts, used = [0], labels
    for index, heading in enumerate(() if table.spans else table.headings):
        width = max(map(len, [heading.title, *(plain.text(r.entries[index]) for r in table.rows)]))
        if any(score.chains for score in table.scores(index)):
            width = max(width, _INTERVAL_WIDTH)
        elif heading.title == "n":
            width = _COUNT_WIDTH
        else:
            width += _PADDING
        if (used := used + width) > _PAGE_WIDTH and index and heading.title != "n":
            starts.append(index)
            used = labels + width
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield table.columns(start, end)


def _tabular(table: Table) -> Iterator[str]:
    yield r"\toprule"
    if table.spans:
        yield _line("", *(rf"\multicolumn{{{n}}}{{c}}{{{escape(t)}}}" for t, n in table.spans))
        start = 2
        for title, width in table.spans:
            if title:
                yield rf"\cmidrule(lr){{{start}-{start + width - 1}}}"
            start += width
    titles = ("$n$" if one.title == "n" else escape(one.title) for one in table.headings)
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


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _entry(entry: Entry) -> str:
    if not isinstance(entry, Score | Published):
        return "--" if entry is None else escape(plain.text(entry))
    number = words.value(entry)
    if isinstance(entry, Score) and (interval := words.interval(entry)):
        number += rf" {{\scriptsize{interval}}}"
    return number.replace("-", "$-$")
