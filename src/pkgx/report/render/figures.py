"""A chart as PDF and PNG, sized for a paper: one panel fills a column, and two the page's width."""

import io
import math
import re
import textwrap
import threading
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from PIL import Image, ImageColor

from pkgx.core.records import Score
from pkgx.design.factors import CONTROL
from pkgx.report import words
from pkgx.report.exhibits import Chart, Panel
from pkgx.report.render.fonts import FONT, choose_font, drawable

# Okabe and Ito's colours, which stay apart under colour blindness; shapes do so in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>P"
_COLUMN_INCHES = 3.3
_DPI = 300
# In points: a line of text, a tick with the gap to its label, and the blank edge of a panel.
_LINE, _TICK, _EDGE = 11, 7, 4
_LOWEST_PANEL = 80  # points
_LABEL_WIDTH = 24  # characters in a line of a row's name
_NARROW_BIN = re.compile(r"([-+]\d\.\d) to ([-+]\d\.\d)")
_DRAWING = threading.Lock()  # all threads share the canvases, and matplotlib's style
_STYLE = {
    "font.family": FONT,
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titley": 1.0,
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
    "text.hinting": "no_hinting",  # it is slow, and does nothing for print
    "text.parse_math": False,  # a name such as $x$ is text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


class Drawing(NamedTuple):
    pdf: bytes
    png: bytes


def draw(chart: Chart, stamp: str = "") -> Drawing:
    """`stamp` is a warning that must stay with the picture wherever it is pasted."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        figure = _figure(chart.panels, stamp)
        return Drawing(png=_png(figure), pdf=_pdf(figure))


def _pdf(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def _png(figure: Figure) -> bytes:
    """With a palette, which is quicker to compress, and makes the page smaller."""
    canvas: Any = figure.canvas
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image = image.quantize(palette=_palette(), dither=Image.Dither.NONE)
    file = io.BytesIO()
    image.save(file, "png", dpi=(_DPI, _DPI), compress_level=3)
    return file.getvalue()


@cache
def _palette() -> Image.Image:
    """Each colour in tints, and the greys. With more tints, Pillow would give white one."""
    tints = [np.linspace(ImageColor.getrgb(colour), (255, 255, 255), 15) for colour in COLOURS]
    tints.append(np.linspace((0, 0, 0), (255, 255, 255), 29))
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate(tints).round().astype(np.uint8).tobytes())
    return palette


@lru_cache(maxsize=4)
def _canvas(size: tuple[float, float]) -> FigureCanvasAgg:
    """Figures of one size share it. It holds megabytes of pixels, and the texts' measurements."""
    return FigureCanvasAgg(Figure(size))


def _figure(panels: Sequence[Panel], stamp: str) -> Figure:
    first = panels[0]
    # Panels with the same rows name them once, and so have room for longer names.
    share_rows = all(
        _is_sideways(panel) and panel.categories == first.categories for panel in panels
    )
    share_scale = len({panel.axis for panel in panels}) == 1 and not _is_sideways(first)
    width = _LABEL_WIDTH * (min(len(panels), 2) if share_rows else 1)
    height = max(_height(panel, width) for panel in panels)
    size = (_COLUMN_INCHES * len(panels), height)
    figure, canvas = Figure(size, dpi=_DPI), _canvas(size)
    canvas.figure = figure
    figure.set_canvas(canvas)
    figure.subplots(1, len(panels), sharey=share_scale)
    heads = []
    for axes, panel in zip(figure.axes, panels, strict=True):
        if panel.style == "plane":
            heads.append(_head(axes, panel, _draw_plane(axes, panel)))
        else:
            heads.append(_head(axes, panel, _draw_panel(axes, panel)))
            _label_axes(axes, panel, width)
    if share_rows or share_scale:
        for axes in figure.axes[1:]:
            axes.tick_params(labelleft=False)
            axes.set_ylabel("")
    if stamp:
        figure.suptitle(stamp, color=COLOURS[1], fontsize=7, y=1 - _EDGE / 72 / height)
    _lay_out(figure, top=_EDGE + max(heads) + (_LINE if stamp else 0))
    return figure


def _lay_out(figure: Figure, top: float) -> None:
    """Make room for the labels, and give each panel an equal part of the rest. All is in points.

    matplotlib's layout engines would do it by measuring everything again several times.
    """
    lefts, bottoms = [], []
    for axes in figure.axes:
        below, beside = axes.get_xticklabels(), axes.get_yticklabels()
        legend = axes.get_legend()
        titles = [*figure.texts, axes.title, axes.xaxis.label, axes.yaxis.label]
        for text in [*below, *beside, *titles, *(legend.texts if legend else [])]:
            choose_font(text)
        left = _TICK + _points(text.get_window_extent().width for text in beside) + _EDGE
        bottom = _TICK + _points(text.get_window_extent().height for text in below) + _EDGE
        axes.yaxis.set_label_coords(0, 0.5, offset_copy(axes.transAxes, figure, x=-left / 72))
        axes.xaxis.set_label_coords(0.5, 0, offset_copy(axes.transAxes, figure, y=-bottom / 72))
        lefts.append(left + (_LINE if axes.get_ylabel() else 0))
        bottoms.append(bottom + _LINE)

    page_width, page_height = figure.get_size_inches() * 72
    right, bottom = 2 * _EDGE, max(bottoms)
    width = (page_width - sum(lefts)) / len(lefts) - right
    height = max(page_height - bottom - top, _LOWEST_PANEL)
    page_height = bottom + height + top  # long labels or a long legend make it taller
    figure.set_figheight(page_height / 72)
    x = 0.0
    for axes, left in zip(figure.axes, lefts, strict=True):
        x += left
        axes.set_position(
            (x / page_width, bottom / page_height, width / page_width, height / page_height)
        )
        x += width + right


def _points(pixels: Iterable[float]) -> float:
    """The largest of these sizes."""
    return max(pixels, default=0) * 72 / _DPI


def _is_sideways(panel: Panel) -> bool:
    return panel.style in ("rows", "bars")


def _row_labels(panel: Panel, width: int) -> list[str]:
    return [textwrap.fill(drawable(label), width, max_lines=4) for label in panel.categories]


def _height(panel: Panel, width: int) -> float:
    if panel.style == "plane":
        return _COLUMN_INCHES + 0.3
    lines = max(label.count("\n") + 1 for label in _row_labels(panel, width))
    rows = 0.12 * max(2, len(panel.series), lines)
    per_category = {"rows": rows, "bars": 0.13 * lines}.get(panel.style, 0)
    return max(2.35, 0.8 + per_category * len(panel.categories))


def _draw_panel(axes: Axes, panel: Panel) -> list[tuple[Artist, str]]:
    """Returns the entries of its legend."""
    # A series keeps its colour when another is missing, so that figures of two runs agree.
    series = [
        (index, label, scores)
        for index, (label, scores) in enumerate(panel.series.items())
        if any(scores)
    ]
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
    return legend


def _draw_plane(axes: Axes, panel: Panel) -> list[tuple[Artist, str]]:
    """Each method with a cross of its intervals, over the curve. Returns its legend's entries."""
    (across, xs), (up, ys) = panel.series.items()
    points = [
        (drawable(label), *words.scaled(x), *words.scaled(y))
        for label, x, y in zip(panel.categories, xs, ys, strict=True)
        if x and y
    ]
    methods, legend = len(points) - panel.on_curve, list[tuple[Artist, str]]()
    for index, (label, x, x_ends, y, y_ends) in enumerate(points[:methods]):
        colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)]
        if x_ends and y_ends:
            axes.plot(x_ends, (y, y), (x, x), y_ends, color=colour, linewidth=0.6)
        face = colour if x_ends and y_ends else "white"
        (mark,) = axes.plot(x, y, marker, color=colour, markerfacecolor=face, markersize=4.5)
        legend.append((mark, label))
    if curve := points[methods:]:
        labels, along, _, heights, _ = zip(*curve, strict=True)
        (line,) = axes.plot(along, heights, ".-", color="#777777", linewidth=1, zorder=1)
        legend.append((line, "constant α"))
        for end, offset in ((0, (0, 4)), (-1, (0, -9))):
            style: dict[str, Any] = {"ha": "center", "color": "#555555", "fontsize": 6}
            place = along[end], heights[end]
            axes.annotate(labels[end], place, offset, textcoords="offset points", **style)
    axes.set(xlabel=drawable(across), ylabel=drawable(up))
    axes.margins(0.08)
    axes.grid(visible=True)
    return legend


def _head(axes: Axes, panel: Panel, legend: Sequence[tuple[Artist, str]]) -> float:
    """Put the legend above the panel, and the title above that. Returns their height in points."""
    columns = 3 if all(len(label) < 15 for _, label in legend) else 1
    height = _EDGE + _LINE * math.ceil(len(legend) / columns)
    if legend:
        handles, labels = zip(*legend, strict=True)
        axes.legend(handles, labels, loc="lower right", bbox_to_anchor=(1, 1), ncols=columns)
    if panel.title:
        axes.set_title(drawable(panel.title), pad=height + _EDGE)
        height += _LINE
    return height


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
