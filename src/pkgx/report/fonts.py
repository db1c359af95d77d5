"""The fonts of figures: one that ships with matplotlib, and installed ones for CJK names."""

import unicodedata
from functools import cache

from matplotlib import font_manager, patheffects
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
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
    families = [FONT, *(_installed() if is_cjk else ())]
    return next((one for one in families if ord(character) in _glyphs(one)), None)


def _installed() -> list[str]:
    """Those without serifs first. Last Resort has a placeholder for every character."""
    fonts = (one for one in font_manager.fontManager.ttflist if one.weight == 400)
    names = {one.name for one in fonts if "lastresort" not in one.name.lower().replace(" ", "")}
    return sorted(names, key=lambda name: ("Sans" not in name, name))


@cache
def _glyphs(family: str) -> frozenset[int]:
    path = font_manager.findfont(FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())
