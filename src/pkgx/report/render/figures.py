"""A chart as PDF and PNG, sized for a paper: one panel fills a column, and two the page's width."""

import io
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import matplotlib.style
from matplotlib import font_manager, patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from pkgx.core.records import Score
from pkgx.design.factors import CONTROL
from pkgx.report import words
from pkgx.report.exhibits import Chart, Panel
from pkgx.report.render import text as plain

FONT = "DejaVu Sans"


def drawable(text: str) -> str:
    """A character that no font has is spelled out, since a blank box would hide which it was."""
    return "".join(c if _family_with(c) else f"<U+{ord(c):04X}>" for c in plain.one_line(text))


def lend_fonts(figure: Figure) -> None:
    """Give each text the further fonts that it needs, and draw it as outlines.

    Most CJK fonts are not TrueType, and matplotlib would embed them as if they were, which makes
    an invalid PDF.
    """
    for text in figure.findobj(Text):
        if further := sorted(set(filter(None, map(_family_with, text.get_text()))) - {FONT}):
            text.set_fontfamily([FONT, *further])
            text.set_path_effects([patheffects.Normal()])


@cache
def _family_with(character: str) -> str | None:
    # Emoji are wide too, but their fonts hold bitmaps. Other scripts may need shaping.
    is_cjk = unicodedata.east_asian_width(character) in "WFH"
    is_cjk &= unicodedata.category(character)[0] in "LNPZ"
    fonts = [(FONT, font_manager.findfont(FONT)), *(_installed() if is_cjk else ())]
    return next((family for family, path in fonts if ord(character) in _glyphs(path)), None)


def _installed() -> list[tuple[str, str]]:
    """Each family with its file, sans-serif first. Last Resort holds only placeholders."""
    regular = (one for one in font_manager.fontManager.ttflist if one.weight == 400)
    fonts = {(one.name, one.fname) for one in regular if not re.match(r"\.?Last ?Resort", one.name)}
    present = (font for font in fonts if Path(font[1]).exists())  # matplotlib's list is a cache
    return sorted(present, key=lambda font: ("Sans" not in font[0], font))


@cache
def _glyphs(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


# Okabe and Ito's colours, which stay apart under colour blindness; shapes do so in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>P"
_COLUMN_INCHES = 3.3
_LABEL_WIDTH = 24  # characters in a line of a row's name
_NARROW_BIN = re.compile(r"([-+]\d\.\d) to ([-+]\d\.\d)")
_STYLE = {
    "font.family": FONT,
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.4,
    "legend.handlelength": 1.4,
    "legend.borderaxespad": 0.1,
    "text.parse_math": False,  # a name such as $x$ is text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


class Drawing(NamedTuple):
    pdf: bytes
    png: bytes


def draw(chart: Chart, stamp: str = "") -> Drawing:
    """`stamp` is a warning that must stay with the picture wherever it is pasted."""
    panels = chart.panels
    with matplotlib.style.context(["default", _STYLE]):
        # Panels with the same rows name them once, and so have room for longer names.
        has_one_list = all(
            _is_sideways(one) and one.categories == panels[0].categories for one in panels
        )
        width = _LABEL_WIDTH * (min(len(panels), 2) if has_one_list else 1)
        size = (_COLUMN_INCHES * len(panels), max(_height(one, width) for one in panels))
        figure = Figure(figsize=size, layout="constrained")
        FigureCanvasAgg(figure)
        is_shared = len({panel.axis for panel in panels}) == 1 and not _is_sideways(panels[0])
        grid = figure.subplots(1, len(panels), sharey=is_shared, squeeze=False)
        for axes, panel in zip(grid[0], panels, strict=True):
            _draw_panel(axes, panel)
            _label_axes(axes, panel, width)
        for axes in grid[0, 1:] if has_one_list else ():
            axes.tick_params(labelleft=False)
        for axes in grid[0, 1:] if is_shared else ():
            axes.set_ylabel("")
        if stamp:
            figure.suptitle(stamp, color=COLOURS[1], fontsize=7)
        lend_fonts(figure)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # laid out once, not again for each format
        pdf, png = io.BytesIO(), io.BytesIO()
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        figure.savefig(png, format="png", dpi=300)
    return Drawing(pdf.getvalue(), png.getvalue())


def _is_sideways(panel: Panel) -> bool:
    return panel.style in ("rows", "bars")


def _row_labels(panel: Panel, width: int) -> list[str]:
    return [textwrap.fill(drawable(label), width, max_lines=4) for label in panel.categories]


def _height(panel: Panel, width: int) -> float:
    lines = max(label.count("\n") + 1 for label in _row_labels(panel, width))
    rows = 0.12 * max(2, len(panel.series), lines)
    per_category = {"rows": rows, "bars": 0.13 * lines}.get(panel.style, 0)
    return max(2.35, 0.8 + per_category * len(panel.categories))


def _draw_panel(axes: Axes, panel: Panel) -> None:
    # A series keeps its colour when another is missing, so that figures of two runs agree.
    series = [(i, *one) for i, one in enumerate(panel.series.items()) if any(one[1])]
    step = min(0.09 if panel.style == "lines" else 0.26, 0.7 / len(series))
    legend: list[tuple[Artist, str]] = []
    for place, (index, label, scores) in enumerate(series):
        handle = _draw_series(axes, panel, scores, index, (place - (len(series) - 1) / 2) * step)
        if label:
            legend.append((handle, drawable(label)))
    if panel.baseline:
        value, ends = words.scaled(panel.baseline)
        line = axes.axvline(value, color="#444444", linewidth=0.9, linestyle="--", zorder=1)
        legend.append((line, CONTROL.label_of(panel.baseline.level)))
        if ends:
            axes.axvspan(*ends, color="#000000", alpha=0.07, linewidth=0, zorder=0)
    if words.quantity(panel.scores[0]).bounds[0] < 0:
        zero = axes.axvline if _is_sideways(panel) else axes.axhline
        zero(0, color="#444444", linewidth=0.7, zorder=1)
    columns = 3 if all(len(label) < 15 for _, label in legend) else 1
    if legend:
        handles, labels = zip(*legend, strict=True)
        axes.legend(handles, labels, loc="lower right", bbox_to_anchor=(1, 1), ncols=columns)
    if panel.title:
        axes.set_title(drawable(panel.title), pad=6 + 11 * -(-len(legend) // columns))


def _draw_series(
    axes: Axes, panel: Panel, scores: Sequence[Score | None], index: int, offset: float
) -> Artist:
    colour = COLOURS[index % len(COLOURS)]
    points = [(at + offset, *words.scaled(score)) for at, score in enumerate(scores) if score]
    places, values = [at for at, _, _ in points], [value for _, value, _ in points]
    if panel.style == "bars":
        return axes.barh(places, values, height=0.7, color=colour).patches[0]

    def plot(places: list[float], values: list[float], **style: Any) -> Artist:
        x, y = (values, places) if _is_sideways(panel) else (places, values)
        return axes.plot(x, y, color=colour, **style)[0]

    if bars := [(at, *ends) for at, _, ends in points if ends]:
        lines = axes.hlines if _is_sideways(panel) else axes.vlines
        lines(*zip(*bars, strict=True), color=colour, linewidth=1)
    mark = {"marker": _MARKERS[index % len(_MARKERS)], "markersize": 4, "markeredgewidth": 0.8}
    handle = plot(places, values, linewidth=1 if panel.style == "lines" else 0, **mark)
    if small := [(at, value) for at, value, ends in points if not ends]:
        places, values = [at for at, _ in small], [value for _, value in small]
        plot(places, values, linewidth=0, markerfacecolor="white", **mark)
    return handle


def _label_axes(axes: Axes, panel: Panel, width: int) -> None:
    count = len(panel.categories)
    labels = [drawable(category) for category in panel.categories]
    if _is_sideways(panel):
        axes.set_yticks(range(count), _row_labels(panel, width))
        axes.set(ylim=(count - 0.5, -0.5), xlabel=drawable(panel.axis))
        axes.tick_params(axis="y", length=0)
    else:
        if edges := _shared_edges(labels):
            marks = [f"{edge:g}".replace("-", "−") for edge in edges]
            axes.set_xticks([at - 0.5 for at in range(count + 1)], marks, fontsize=6)
        else:
            wrapped = [label.replace(", ", "\n").replace(" av", "\nav") for label in labels]
            axes.set_xticks(range(count), wrapped, rotation=90 if count > 6 else 0)
        axes.set(
            xlim=(-0.5, count - 0.5), xlabel=drawable(panel.across), ylabel=drawable(panel.axis)
        )
    measured = axes.xaxis if _is_sideways(panel) else axes.yaxis
    measured.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    measured.grid(visible=True)


def _shared_edges(labels: Sequence[str]) -> list[float]:
    """For bins such as "+0.2 to +0.4", each of which starts where the last ends. Else empty."""
    bins = [found.groups() for found in map(_NARROW_BIN.fullmatch, labels) if found]
    if len(bins) < len(labels) or any(low[1] != high[0] for low, high in pairwise(bins)):
        return []
    return [*(float(low) for low, _ in bins), float(bins[-1][1])]
