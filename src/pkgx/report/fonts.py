"""The fonts of figures: one that ships with matplotlib, and installed ones for CJK names."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from matplotlib import font_manager, patheffects
from matplotlib.figure import Figure
from matplotlib.text import Text

from pkgx.report import plain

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
