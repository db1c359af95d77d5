"""Names in scripts that the usual font lacks."""

import subprocess

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from matplotlib import font_manager
from reports import cell, needs

from pkgx.report.exhibits import Chart, Panel
from pkgx.report.render import fonts
from pkgx.report.render.figures import draw


@pytest.fixture
def one_cjk_font(tmp_path, monkeypatch):
    """It has only 北, and is OpenType with PostScript outlines, as Noto CJK is."""
    pen, builder = T2CharStringPen(1000, None), FontBuilder(1000, isTTF=False)
    pen.moveTo((100, 0))
    for corner in ((100, 800), (900, 800), (900, 0)):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "north"], pen.getCharString())
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord("北"): "north"})
    builder.setupCFF("OneGlyph", {}, glyphs, {})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "One Glyph", "styleName": "Regular"})
    builder.setupOS2(usWeightClass=400)
    builder.setupPost()
    builder.save(tmp_path / "one.otf")
    manager = font_manager.fontManager
    bundled = [one for one in manager.ttflist if "mpl-data" in one.fname]
    monkeypatch.setattr(manager, "ttflist", bundled)
    manager.addfont(tmp_path / "one.otf")
    fonts._family_with.cache_clear()
    yield
    fonts._family_with.cache_clear()


@needs("pdffonts")
@pytest.mark.filterwarnings("error")  # matplotlib warns of a glyph that it cannot draw
def test_a_cjk_name_is_drawn_where_a_font_has_it_and_the_pdf_is_valid(one_cjk_font, tmp_path):
    assert fonts.drawable("北京") == "北<U+4EAC>"
    panel = Panel("rows", "Consistency (%)", "City", ["北京"], {"北": [cell()]})
    (tmp_path / "names.pdf").write_bytes(draw(Chart("names", "", "", [panel])).pdf)
    listed = subprocess.run(["pdffonts", tmp_path / "names.pdf"], capture_output=True, text=True)
    assert listed.stderr == ""
    assert ["CID TrueType" in line for line in listed.stdout.splitlines()[2:]] == [True]
