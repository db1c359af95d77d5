"""A table's own distractors, passages and factors, and the command that imports it."""

import shlex

import pytest
import yaml
from helpers import lines, ok, pkgx, write_lines

from pkgx.config.settings import Config
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.importers.table import load_facts

PERU = {"subj": "Peru", "prop": "capital", "obj": "Lima"}


@pytest.fixture
def load(tmp_path):
    def load(*rows, **table):
        write_lines(tmp_path / "t.jsonl", [PERU | row for row in rows])
        return load_facts(Config(graph={"facts": tmp_path / "t.jsonl"}, table=table))

    return load


def given(table):
    return [
        (one.new_object and one.new_object.name, one.distractor_passage, one.supporting_passage)
        for one in table.facts[0].given
    ]


def test_a_passage_with_a_placeholder_is_both_the_false_and_the_true_one(load):
    [(new, false, true)] = given(
        load({"replace_name": "Oslo", "context": " {x}: [ENTITY],\n in {subject}; [ENTITY]."})
    )
    assert templates.fill(false, object=new) == "{x}: Oslo,\n in Peru; Oslo."
    assert true == "{x}: Lima,\n in Peru; Lima."


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [{"false_object": name} for name in ("Oslo", "Rome", "Oslo")],
            [("Oslo", None, None), ("Rome", None, None)],
        ),
        (
            [{"false_object": ["Oslo", "Rome"], "false_passage": "In {object}."}],
            [("Oslo", "In {object}.", None), ("Rome", "In {object}.", None)],
        ),
        (
            [{"false_object": '["Oslo", "Rome"]', "false_passage": ["Oslo!", "Rome!"]}],
            [("Oslo", "Oslo!", None), ("Rome", "Rome!", None)],
        ),
        (
            [{"false_object": "Oslo", "passage": ["It is Lima.", "It is Oslo.", "It rains."]}],
            [("Oslo", "It is Oslo.", "It is Lima.")],
        ),
        ([{"passage": "In [MASK]."}], [(None, "In {object}.", "In Lima.")]),
    ],
)
def test_several_distractors_come_from_rows_or_lists(load, rows, expected):
    assert given(load(*rows)) == expected


def test_more_irrelevant_passages_repeat_no_distractor(load):
    [fact] = load({"false_object": "Oslo", "irrelevant_passage": ["Rain.", "{Snow}."]}).facts
    found = [(bool(one.new_object), one.irrelevant_passage) for one in fact.given]
    assert found == [(True, "Rain."), (False, "{Snow}.")]


def test_a_false_object_has_the_aliases_that_other_rows_give_it(load):
    table = load({"target_new": "Oslo"}, {"subj": "Norway", "obj": "Oslo", "o_aliases": "Osloa"})
    assert table.facts[0].given[0].new_object.aliases == ("Osloa",)
    assert table.facts[1].given is None


def test_a_false_object_that_is_true_is_left_out(load):
    table = load({"answers": ["Los Reyes"], "false_object": "los reyes", "passage": "[ENTITY]!"})
    assert given(table) == [(None, "{object}!", "Lima!")]
    assert "line 1: the false object is a name of the true one" in table.notes[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"false_passage": "It is Oslo."}, "needs a false object"),
        ({"false_object": ["A", "B"], "false_passage": ["A", "B", "C"]}, "2 false objects, but 3"),
    ],
)
def test_a_passage_that_fits_no_false_object_is_a_bad_row(load, row, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        load(row)


@pytest.mark.parametrize(
    ("values", "bins", "levels"),
    [
        ([340, 12, "1e3", 5000], 2, ["12 to 340", "12 to 340", "1000 to 5000", "1000 to 5000"]),
        ([0, 0, 0, 0.5], 4, ["0", "0", "0", "0.5"]),
        ([1, 9, 9, 9], 2, ["1", "9", "9", "9"]),
        (
            [-3, 10, 100, "NA"],
            [10, 100],
            ["-3 to under 10", "10 to under 100", "100 or more", None],
        ),
        (["bm25", True, None], None, ["bm25", "true", None]),
    ],
)
def test_a_column_becomes_a_factor(load, values, bins, levels):
    rows = [{"subj": f"s{n}", "pop": value} for n, value in enumerate(values)]
    facts = load(*rows, factors={"fame": {"column": "pop", "bins": bins}}).facts
    assert [fact.given and fact.given[0].factors["fame"] for fact in facts] == levels


@pytest.fixture
def command(tmp_path):
    def command(content, flags="", name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        out = ("--out", tmp_path / "run")
        return pkgx("import", "facts", tmp_path / name, *out, *shlex.split(flags))

    return command


def saved(tmp_path):
    return yaml.safe_load((tmp_path / "run" / "config.yaml").read_text(encoding="utf-8"))


def test_the_flags_are_saved_so_that_later_stages_read_the_same_facts(command, tmp_path):
    content = "7;Łódź;Polska/Poland\n9;Plzeň;Česko\n8;Brno;Česko\n6;Nowhere;\n".encode("cp1250")
    flags = "--columns subject=2,answers=3 --encoding cp1250 --separator / --factor size=1:8, "
    result = command(content, flags + "--question '{} lies in' --set graph.screen=false")
    assert result.err.count("Skipped line 4") == 1
    run = tmp_path / "run"
    imported = lines(run / "graphs.jsonl")
    assert imported[0]["question"] == "Łódź lies in what?"
    assert imported[0]["objects"][0]["aliases"] == ["Poland"]
    assert imported[0]["given"] == [{"factors": {"size": "7 to under 8"}}]
    (tmp_path / "t.csv").unlink()
    assert ok("build-pkg", "--out", run).err.count("Skipped line 4") == 1
    assert lines(run / "graphs.jsonl") == imported
    assert (run / "inputs/skipped-rows.txt").read_text() == "line 4: 'answers' has no value\n"


def test_a_table_named_in_a_config_lists_its_skipped_rows_until_they_are_mended(tmp_path):
    (tmp_path / "c.yaml").write_text("graph: {facts: t.csv, screen: false}\ntable: {relation: r}")
    listed = tmp_path / "run/inputs/skipped-rows.txt"
    for last, is_listed in (("", True), ("f", False)):
        (tmp_path / "t.csv").write_text(f"head,tail\na,b\nc,d\ne,{last}")
        ok("build-pkg", "--config", tmp_path / "c.yaml", "--out", tmp_path / "run", "--force")
        assert listed.exists() == is_listed


OWN = "subject,relation,object,false_object\nPeru,capital,Lima,Oslo\nMali,capital,Bamako,Rome\n"


@pytest.mark.parametrize(
    ("flags", "methods", "degrees", "counts"),
    [
        ("", ["object"], ["match"], {"1-hop": 100}),
        ("--set distractors.methods=[subject]", ["subject"], ["match"], {"1-hop": 100}),
        ("--set 'chains.counts={2-hop: 5}'", ["object"], ["match"], {"2-hop": 5}),
        ("--config c.yaml", ["object", "indirect", "subject"], ["match", "shift"], {"1-hop": 7}),
    ],
)
def test_the_settings_are_fitted_to_the_table_unless_chosen(
    command, tmp_path, monkeypatch, flags, methods, degrees, counts
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.yaml").write_text("chains.counts: {2-hop: 7, 1-1-0: 3}")
    assert ("chains.counts={1-hop" in command(OWN, flags).err) == ("1-hop" in counts)
    config = saved(tmp_path)
    assert (config["distractors"]["methods"], config["distractors"]["degrees"]) == (
        methods,
        degrees,
    )
    assert config["chains"]["counts"] == counts


@pytest.mark.parametrize(("row", "structures"), [("Lima,river,Rimac", 3), ("Lima,seat of,Peru", 1)])
def test_longer_chains_stay_only_where_one_exists(command, tmp_path, row, structures):
    command(OWN + row)
    assert len(saved(tmp_path)["chains"]["counts"]) == structures


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--columns subject", "write it as in --columns subject=subj"),
        ("--columns subjet=a", "table.columns.subjet: should be 'subject'"),
        ("--columns object=0", "numbered from 1"),
        ("--encoding klingon", "unknown encoding 'klingon'"),
        ("--factor method=n", "its own use for the name 'method'"),
        ("--factor truth=n", "its own use for the name 'truth'"),
        ("--factor Fame=n", "snake_case"),
        ("--factor fame=n:1", "2 to 20 bins"),
        ("--factor fame=n:9,3", "must rise"),
        ("--factor fame=n", "30 levels, and the limit is 20. Put numbers in bins"),
        ("--factor fame=subject:2", "'s0' must be a plain number"),
        ("--factor fame=views", "column 'views'"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_written(command, tmp_path, flags, message):
    rows = "".join(f"s{n},r,o,{n}\n" for n in range(30))
    result = command("subject,relation,object,n\n" + rows, flags)
    assert (result.code, message in result.err) == (2, True), result.err
    assert not (tmp_path / "run").exists()
