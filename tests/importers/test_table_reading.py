import csv
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.core.errors import InputError
from pkgx.inputs import grids, tables

CLEAN = "name,type,other_aliases\nMénière,NA,\n007,None,a|b\n"
VALUES = [
    {"name": "Ménière", "type": "NA"},
    {"name": "007", "type": "None", "other_aliases": "a|b"},
]


def read(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return tables.read_table(path, ["name", "type"], ["other_aliases"])


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "header case and order": "Other Aliases,TYPE,Name \n,NA,Ménière\na|b,None,007",
    "title": 'My "table, by name\n\n' + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "stray spaces": CLEAN.replace(",", " ,\u00a0 "),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "index column": ",name,type,other_aliases\n0,Ménière,NA,\n1,007,None,a|b\n",
    "trailing separators": "name,type,other_aliases\nMénière,NA,,\n007,None,a|b,\n",
    "two files joined": CLEAN.replace("007", "name,type,other_aliases\n007"),
    "markdown": '|name|type|other_aliases|\n|---|:-:|---|\n|Ménière|NA||\n|007|None|"a|b"|\n',
    "jsonl": '{"name": "Me\\u0301nière", "type": "NA", "other_aliases": null}\n\n'
    '{"Name": "007", "type": "None", "otherAliases": "a|b"}',
    "json list": '[\n  {"name": "Ménière", "type": "NA"},\n'
    '  {"name": "007", "type": "None", "other": {"aliases": "a|b"}}\n]\n',
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    assert [values for _, values in read(tmp_path, SAVED[form])] == VALUES


def test_line_numbers_count_titles_blank_lines_and_broken_cells(tmp_path):
    rows = read(tmp_path, 'Title\nname,type\n"two\nlines",a\n\nb,c\n')
    assert rows == [(3, {"name": "two lines", "type": "a"}), (6, {"name": "b", "type": "c"})]


def test_json_numbers_keep_their_spelling(tmp_path):
    assert read(tmp_path, '{"name": 1.50, "type": 1984}') == [(1, {"name": "1.50", "type": "1984"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column 'name'"),
        ("name,kind\na,b", "no column 'type'"),
        ("name,type\n", "no rows"),
        ("name,type\na,b\nc,\n", "line 3: 'type' has no value"),
        ("name,type\na,b\ntype,name\nc,d", "line 3: a second header"),
        ("name,type,Type\na,b,c", "two columns for 'type'"),
        ("name,type\nWashington, D.C.,city", "line 2: 3 values under 2"),
        ("name,type,other_aliases\na,b,\nWashington, D.C.,city,", "line 3: 4 values under 3"),
        ("name,type,other_aliases\na,b\nWashington, D.C.,city\nc,d", "line 3: 3 values under 2"),
        ('name,type\n"a,b\nc,d\n', "line 2: a double quote is unclosed"),
        ('name,type\na,"b\nc,d\ne,12"\n', "line 2: a double quote .* down to line 4"),
        ("name,type\n\x1b[1ma,b", "line 2: 'name' holds the stray character"),
        ("name,type\n" + "a" * 3000 + ",b", "line 2: 'name' is over the limit"),
        ('{"name": "a", "type": "b"}\n{"name": "a", "ty', "line 2: not valid JSON"),
        ('{"name": "a", "name": "b"}', "line 1: the key 'name' appears twice"),
        ('{"name": ["a", "b"], "type": "c"}', "line 1: 'name' must be text"),
        ('{"name": "\\ud800", "type": "c"}', "line 1: 'name' holds the stray character"),
        ('{"name": ' + "[" * 100_000, "line 1: nested too deeply"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_table_is_refused_with_the_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


def test_a_row_of_another_width_is_pointed_out(tmp_path, caplog):
    read(tmp_path, "name,type,other_aliases\na,b\nWashington,city,DC\nc,d")
    assert "most rows have 2 values, but not line 3" in caplog.text


def test_a_quote_in_an_unquoted_tsv_stays_text(tmp_path):
    [(_, row)] = read(tmp_path, 'name\ttype\n"Weird Al" Yankovic\tperson')
    assert row["name"] == '"Weird Al" Yankovic'


def test_a_mistyped_optional_column_is_pointed_out(tmp_path, caplog):
    read(tmp_path, "name,type,other_alaises\na,b,c")
    assert "'other_alaises' (did you mean 'other_aliases'?)" in caplog.text


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path, CLEAN + "\n" * grids.MAX_BYTES)


names = st.text("ab,;|\"'é語 0", min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(names, names), min_size=1), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("name", "type"), *rows])
    assert [tuple(row.values()) for _, row in tables.read_table(path, ["name", "type"])] == rows
