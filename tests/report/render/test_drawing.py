"""A figure's labels: what they say, and that they stay within the picture."""

import io

import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageColor
from reports import cell

from pkgx.report.exhibits import Chart, Panel
from pkgx.report.render.figures import COLOURS, draw


@pytest.fixture
def marks(monkeypatch):
    """The place and text of each mark under a curve over these levels."""
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))

    def marks(levels):
        panel = Panel("lines", "Adoption (%)", "Popularity", levels, {"": [cell()] * len(levels)})
        draw(Chart("bins", "", "", [panel]))
        [axes] = drawn[0].axes
        return [(one.get_position()[0], one.get_text()) for one in axes.get_xticklabels()]

    return marks


@pytest.mark.parametrize(
    "levels",
    [
        ["1 to 5", "900 to 1234567"],  # a table's quantiles, with nothing between them
        ["0 to under 10", "10 to under 100"],  # its own bins, of which the last is empty
    ],
)
def test_each_bin_of_a_tables_column_is_named_in_full(marks, levels):
    assert marks(levels) == list(enumerate(levels))


def test_narrow_bins_that_adjoin_are_marked_at_their_edges(marks):
    found = marks(["-0.2 to +0.0", "+0.0 to +0.2"])
    assert found == [(-0.5, "−0.2"), (0.5, "0"), (1.5, "0.2")]


LONG = ["A name so long that it is wrapped over several lines, " + end for end in "abcdefg"]


@pytest.mark.parametrize("style", ["lines", "dots", "rows", "bars"])
def test_long_names_stay_within_the_picture(monkeypatch, style):
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    series = {f"The series number {n}": [cell(ci_low=0.4, ci_high=0.6)] * 7 for n in range(3)}
    panels = [Panel(style, axis, "Name", LONG, series, "A title") for axis in ("One", "Two")]
    draw(Chart("long", "", "", panels), "A stamp")
    figure = drawn[0]
    assert figure.get_figwidth() == 6.6
    used = figure.get_tightbbox()
    assert min(used.min) >= 0
    assert all(used.max <= figure.get_size_inches())


def test_a_png_keeps_its_colours_and_has_nothing_of_the_figure_before():
    series = {str(number): [cell(ci_low=0.4, ci_high=0.6)] for number in range(len(COLOURS))}
    chart = Chart("all", "", "", [Panel("dots", "Share", "Name", ["Paris"], series)])
    first = draw(chart).png
    found = {colour for _, colour in Image.open(io.BytesIO(first)).convert("RGB").getcolors()}
    assert found >= set(map(ImageColor.getrgb, ["white", *COLOURS]))
    draw(Chart("other", "", "", [Panel("dots", "Other", "Name", ["Rome"], {"": [cell()]})]))
    assert draw(chart).png == first
