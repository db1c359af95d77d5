"""The fonts of a figure: which one draws a character, and what to draw if none does."""

import atexit
import re
import shutil
import tempfile
import unicodedata
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager, patheffects
from matplotlib.text import Text

from pkgx.core.terminal import one_line

FONT = "DejaVu Sans"
_LATIN = frozenset([*map(chr, range(0x20, 0x7F)), *"–−’"])


def drawable(text: str) -> str:
    """A character that no font has is spelled out, since a blank box would hide which it was."""
    return "".join(c if _family_with(c) else f"<U+{ord(c):04X}>" for c in one_line(text))


def choose_font(text: Text) -> None:
    characters = set(text.get_text()) - {"\n"}
    if characters <= _LATIN:
        text.get_fontproperties().set_file(_latin_font())
    elif further := sorted(set(filter(None, map(_family_with, characters))) - {FONT}):
        text.set_fontfamily([FONT, *further])
        # As outlines: most CJK fonts are not TrueType, and matplotlib would embed them as if they
        # were, which makes an invalid PDF.
        text.set_path_effects([patheffects.Normal()])


@cache
def _latin_font() -> Path:
    """A small cut of FONT. To embed the whole one, each PDF would parse its 6,000 glyphs."""
    options = subset.Options(layout_features=[], name_IDs=["*"], legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=map(ord, _LATIN))
    folder = tempfile.mkdtemp(prefix="pkgx-font-")  # matplotlib reads a font only from a file
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder) / "latin.ttf"
    with subset.load_font(font_manager.findfont(FONT), options, dontLoadGlyphNames=True) as font:
        subsetter.subset(font)
        font.save(path)
    return path


@cache
def _family_with(character: str) -> str | None:
    # Emoji are wide too, but their fonts hold bitmaps. Other scripts may need shaping.
    is_wide = unicodedata.east_asian_width(character) in "WFH"
    is_cjk = is_wide and unicodedata.category(character)[0] in "LNPZ"
    fonts = [(FONT, font_manager.findfont(FONT)), *(_installed() if is_cjk else ())]
    return next((family for family, path in fonts if ord(character) in _glyphs(path)), None)


def _installed() -> list[tuple[str, str]]:
    """Each family with its file, sans-serif first. Last Resort holds only placeholders."""
    fonts = {
        (font.name, font.fname)
        for font in font_manager.fontManager.ttflist
        if font.weight == 400 and not re.match(r"\.?Last ?Resort", font.name)
    }
    present = (font for font in fonts if Path(font[1]).exists())  # matplotlib's list is a cache
    return sorted(present, key=lambda font: ("Sans" not in font[0], font))


@cache
def _glyphs(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())
