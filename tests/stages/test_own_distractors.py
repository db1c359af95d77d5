"""What is shown when a table gives its own false objects and passages."""

from helpers import chains_of, collect, experiment, fact, lines, ok, options

from pkgx.core.records import Entity, Given
from pkgx.stages.distractors.stage import write_distractors
from pkgx.stages.probe.grid import Conditions
from pkgx.stages.probe.passages import held_facts

CUSCO, QUITO = Entity(name="Cusco"), Entity(name="Quito")
ROWS = (
    Given(
        new_object=CUSCO,
        distractor_passage="Cusco {{1}} governs Peru.",
        supporting_passage="Lima governs Peru.",
        irrelevant_passage="Owls hoot.",
    ),
    Given(new_object=QUITO, distractor_passage="Ministers sit in {object}."),
)


def with_rows(one, *rows, **more):
    return one.model_copy(update={"given": rows, **more})


OTHERS = [
    with_rows(fact("Chile", "capital", "Santiago"), Given(supporting_passage="Santiago rules.")),
    with_rows(fact("Tin", "symbol", "Sn"), Given(supporting_passage="Tin is written Sn.")),
]


def design(rows, *settings, structure="1-hop", **more):
    """Peru's distractors, and a function from levels to the passages of each such round."""
    setup = experiment("distractors.methods=[object]", "distractors.degrees=[match]", *settings)
    facts = [with_rows(fact("Peru", "capital", "Lima"), *rows, **more), *OTHERS]
    chain = next(one for one in chains_of(facts, structure) if "Peru" in one.hops[0].question)
    distractors = collect(write_distractors(setup, facts, [chain]))
    usable = [one for one in distractors if one.usable]
    conditions = list(Conditions(chain, usable, setup, held_facts(facts, [chain])))

    def shown(control=None, **levels):
        wanted = {"format": "paragraph", "control": control} | levels
        own = (one for one in conditions if all(one.factors.get(k) == wanted[k] for k in wanted))
        return [[(it.text, it.writer) for it in one.references] for one in own]

    return distractors, shown


def test_each_row_is_a_distractor_in_the_users_own_words():
    distractors, shown = design(ROWS)
    assert [(one.text, one.writer, one.row) for one in distractors] == [
        ("The capital of Peru is Cusco.", "table", 0),
        ("Cusco {1} governs Peru.", "table", 0),
        ("The capital of Peru is Quito.", "table", 1),
        ("Ministers sit in Quito.", "table", 1),
    ]
    assert len({one.id for one in distractors}) == 4
    assert shown("supporting") == [[("Lima governs Peru.", "table")]]


def test_a_placeholder_takes_an_object_that_pkgx_draws():
    distractors, _ = design([Given(distractor_passage="Ministers sit in {object}.")])
    assert [(one.text, one.writer) for one in distractors] == [
        ("The capital of Peru is Santiago.", "template"),
        ("Ministers sit in Santiago.", "table"),
    ]


def test_a_false_object_alone_gets_a_written_paragraph():
    _, shown = design([Given(new_object=CUSCO)])
    (((text, writer),),) = shown()
    assert "The capital of Peru is Cusco." in text
    assert writer is None


def test_a_false_object_that_is_the_true_one_is_dropped_and_not_replaced():
    distractors, _ = design([Given(new_object=Entity(name="lima"))])
    assert {one.dropped for one in distractors} == {"the entity did not change"}


def test_a_context_is_made_of_the_tables_passages():
    passages = "[distractor, irrelevant, distractor, supporting, irrelevant]"
    _, shown = design(ROWS, f"contexts.mine.passages={passages}", "probe.contexts=[mine]")
    cusco, quito = ([text for text, _ in one] for one in shown())
    rest = ["Lima governs Peru.", "Tin is written Sn."]
    assert cusco == ["Cusco {1} governs Peru.", "Owls hoot.", "Ministers sit in Cusco.", *rest]
    assert quito == ["Ministers sit in Quito.", "Owls hoot.", "Ministers sit in Quito.", *rest]
    assert {writer for one in shown() for _, writer in one} == {"table"}
    assert {writer for one in shown(format="sentence") for _, writer in one} == {None}


def test_passages_of_another_level_of_a_factor_stay_apart():
    rows = [
        Given(new_object=CUSCO, supporting_passage=f"By {name}.", factors={"retriever": name})
        for name in ("bm25", "dense")
    ]
    _, shown = design(
        rows, "contexts.mine.passages=[supporting, supporting]", "probe.contexts=[mine]"
    )
    assert shown() == [[("By bm25.", "table")] * 2, [("By dense.", "table")] * 2]


def test_a_wrong_belief_is_corrected_by_the_tables_passages():
    wrong = {"truth": "wrong", "believed": Entity(name="Tacna"), "rejected": "not held"}
    distractors, shown = design(ROWS, structure="wrong-belief", **wrong)
    assert {one.object.name for one in distractors} == {"Lima"}
    assert shown() == [[("Lima governs Peru.", "table")], [("Ministers sit in Lima.", "table")]]
    assert shown("supporting") == []


def test_each_level_of_a_factor_has_a_round_even_with_no_false_object():
    rows = [
        Given(supporting_passage=f"By {one}.", factors={"by": one}) for one in ("bm25", "dense")
    ]
    _, shown = design(rows, "contexts.mine.passages=[supporting]", "probe.contexts=[mine]")
    assert shown() == [[("By bm25.", "table")], [("By dense.", "table")]]


def test_a_table_is_scored_by_its_columns_and_a_fact_counts_once(tmp_path):
    """The stub adopts any sentence on a question that it can answer. Land0 has six of them."""
    rule = experiment().rules.find("country", "capital")
    rows = [(0, f"False{n}", "dense") for n in range(5)] + [(n, "Other", "bm25") for n in range(8)]
    table = tmp_path / "facts.csv"
    table.write_text(
        "subject,object,false_object,source\n"
        + "".join(f"Land{n},Town{n},{false},{source}\n" for n, false, source in rows)
    )
    wording = "--question", rule.question, "--statement", rule.statement
    out, stub = (
        tmp_path / "run",
        "model={name: stub, follow_object: 1, shift_factor: 1, unsure: 0.4}",
    )
    ok("import", "facts", table, "--out", out, "--factor", "retriever=source", *wording)
    settings = "--out", out, *options(stub, "distractors.formats=[sentence]")
    forecast = ok("probe", *settings, "--dry-run", "--set", "chains.counts={1-hop: 1}").out
    assert "6 multi-hop sentence rounds" in forecast
    ok("score", *settings, "--set", "graph.screen=false")
    adopted = {}
    for one in (one for one in lines(out / "probes.jsonl") if not one["control"]):
        adopted.setdefault(one["chain"], set()).add(one["answers"][0]["adopted"])
    share = sum(answers == {True} for answers in adopted.values()) / 8
    assert 0 < share < 1
    scores = (one for one in lines(out / "scores.jsonl") if one["metric"] == "adoption")
    cells = {one["level"]: (one["value"], one["n"]) for one in scores if one["structure"] == "all"}
    assert (cells["sentence"], cells["bm25"], cells["dense"][1]) == ((share, 13), (share, 8), 5)
