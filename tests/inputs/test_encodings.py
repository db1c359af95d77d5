"""Bytes become the text that was saved, and the user hears of any encoding but UTF-8."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pkgx.core.errors import InputError
from pkgx.inputs.text import MEGABYTE, decode

TABLE = "subject,relation,object\nBayern,motto,{}\n"
# Any but NUL, a carriage return and the surrogates.
code_points = st.integers(1, 0xD7FF).filter(lambda point: point != 13) | st.integers(
    0xE000, 0x10FFFF
)
texts = st.lists(code_points.map(chr)).map("".join).map(TABLE.format)


@given(texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_any_unicode_text_comes_back(text, encoding):
    assert decode(text.encode(encoding), Path("t.csv")) == text


@pytest.mark.parametrize(
    "name", ["é語", "\u200b", "Ã©", "±", "\x1b[31m€", "é charset=windows-1252"]
)
def test_valid_utf_8_is_never_taken_for_another_encoding(name, caplog):
    assert decode(TABLE.format(name).encode(), Path("t.csv")) == TABLE.format(name)
    assert not caplog.text


@pytest.mark.parametrize("name", ["„Viel Spaß“", "Égalité\u00a0»", "São Paulo", "5 €", "±"])
@pytest.mark.parametrize(
    ("encoding", "shown"),
    [
        ("cp1252", "Windows-1252"),
        ("utf-16", "UTF-16"),
        ("utf-16-le", "UTF-16-LE"),
        ("utf-16-be", "UTF-16-BE"),
    ],
)
def test_another_encoding_is_named_once_with_a_sample(name, encoding, shown, caplog, tmp_path):
    for _ in range(2):
        assert decode(TABLE.format(name).encode(encoding), tmp_path) == TABLE.format(name)
    assert caplog.text.count(f"was read as {shown}. If “{name}” looks wrong") == 1


def test_one_accent_at_the_end_of_a_large_file_counts():
    text = "a,b,c\n" * 2 * MEGABYTE + "Zürich,x,y\n"
    assert decode(text.encode("cp1252"), Path("t.csv")).endswith("Zürich,x,y\n")


def test_a_spreadsheets_own_file_is_refused():
    with pytest.raises(InputError, match="not text in a known encoding"):
        decode(b"PK\3\4\24\0\0\0\0\0" + bytes(range(256)), Path("t.xlsx"))
