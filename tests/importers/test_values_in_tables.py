"""Tables whose answers are values, from the file to the outcomes."""

import pytest

import pkgx

TABLES = {
    "yes and no": (
        "question,answer\nIs iron a metal?,True\nIs a whale a fish?,False\nIs ice cold?,True\n",
        {"iron": "Yes.", "whale": "No, it is a mammal.", "ice": "Yes, it is."},
    ),
    "dates": (
        "subject,relation,object\nAlder,opening,1931-05-01\nBirch,opening,1931-01-05\n",
        {"Alder": "May 1, 1931", "Birch": "5 January 1931"},
    ),
    "units": (
        "subject,relation,object\nAlder,height,120 m\nBirch,height,120 ft\nCedar,height,-120 m\n",
        {"Alder": "120 metres", "Birch": "120 feet", "Cedar": "minus 120 m"},
    ),
}
SIGNS = {"B♭ minor": "B minor", ".25 mg": "25 mg", "Ruby 2.10": "Ruby 2.1"}


def probed(folder, table, reply):
    (folder / "facts.csv").write_text(table, encoding="utf-8")
    settings = {
        "graph.facts": str(folder / "facts.csv"),
        "chains.counts": {"1-hop": 9},
        "distractors.methods": ["object"],
        "distractors.degrees": ["match"],
        "distractors.formats": ["sentence"],
        "probe.controls": ["none"],
        "probe.wordings": 1,
        "judge": "rules",
    }
    model = pkgx.from_function(lambda messages: reply(messages[-1]["content"]))
    out = pkgx.run(out=folder / "run", stage="probe", overrides=settings, model=model)
    return pkgx.load(out, "hops")


@pytest.mark.parametrize("kind", TABLES)
def test_a_value_in_other_words_is_held_and_conforms(kind, tmp_path):
    table, replies = TABLES[kind]

    def reply(asked):
        return next(replies[key] for key in replies if key in asked.splitlines()[-1])

    hops = probed(tmp_path, table, reply)
    assert len(hops) == 2 * len(replies)
    assert set(hops.outcome) == {"conforming"}
    assert not hops.doubtful.any()


def test_a_false_object_that_differs_by_a_sign_is_a_distractor_and_never_right(tmp_path):
    rows = [f"item {at},mark,{true},{false}" for at, (true, false) in enumerate(SIGNS.items())]

    def reply(asked):
        names = list(SIGNS.values() if "Reference" in asked else SIGNS)
        return names[int(asked.rpartition("item ")[2][0])]

    hops = probed(tmp_path, "\n".join(["subject,relation,object,false_object", *rows]), reply)
    assert sorted(hops.outcome) == ["conforming"] * 3 + ["deviated"] * 3
    assert sorted(hops[hops.adopted].entity) == sorted(SIGNS.values())
