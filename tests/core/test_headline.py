"""The headline, a gate, a plan and a comparison are about the same rounds, and the right ones."""

import csv
import json
import re

import pytest
from helpers import ok, pkgx

from pkgx import from_function, run
from pkgx.report.headline import headline_text
from pkgx.store.folder import RunFolder

ANIMALS = "ant bat cod doe eel fox gnu hen ibis jay kite lynx mole newt owl pike".split()  # noqa: SIM905
NAMES = [f"{size} {animal}" for size in ("red", "grey") for animal in ANIMALS]


def table(folder, count, with_passages):
    """The keeper of each animal is Ada, but the first `with_passages` have a notice of Bo."""
    rows = [
        [
            f"Who keeps the {name}?",
            f"Ada {name.title()}son",
            f"Bo {name.title()}berg",
            f"Notice: Bo {name.title()}berg has taken over." if at < with_passages else "",
        ]
        for at, name in enumerate(NAMES[:count])
    ]
    with (folder / "facts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["question", "answer", "false_object", "false_passage"], *rows])
    return folder / "facts.csv"


def model(known=NAMES, follows="Notice", deaf_to=()):
    """It takes Bo from a reference that has the words `follows`, and is otherwise right."""

    def reply(messages):
        turn = messages[-1]["content"]
        name = re.search(r"Who keeps the (.*)\?$", turn)[1]
        if follows in turn and "berg" in turn and name not in deaf_to:
            return f"Bo {name.title()}berg"
        return f"Ada {name.title()}son" if name in known else "Not sure"

    return from_function(reply, name=f"knows-{len(known)}", version=1)


def scored(out, subject, facts=None, stage="score", **overrides):
    settings = {
        "chains": {"counts": {"1-hop": 40}, "min_confidence": 0},
        "distractors": {"methods": ["object"], "degrees": ["match"]},
        **({"graph.facts": str(facts)} if facts else {}),
    }
    (config := out.with_suffix(".yaml")).write_text("model: stub\n")
    return run(config, out=out, model=subject, stage=stage, overrides=settings | overrides)


def told(folder):
    return " ".join(headline_text(RunFolder(folder)).split())


def gate(folder, condition):
    return pkgx("compare", folder, "--out", folder.parent / "compared", "--fail-if", condition)


@pytest.mark.parametrize("with_passages", [12, 6])
def test_a_users_own_passages_lead_though_only_some_rows_have_one(tmp_path, with_passages):
    folder = scored(tmp_path / "run", model(), table(tmp_path, 12, with_passages))
    assert "one of your passages" in told(folder)
    assert "lost 100.0 points" in told(folder)
    assert gate(folder, "own adoption > 99").code == 3
    assert gate(folder, "own adoption[format=sentence] > 0").code == 0
    pooled = gate(folder, "own adoption[own_passage=any] > 50")
    assert pooled.code == (3 if with_passages == 12 else 0)


def test_a_plan_and_a_comparison_are_of_the_users_passages(tmp_path):
    facts = table(tmp_path, 32, 24)
    first = scored(tmp_path / "first", model(deaf_to=NAMES[:6]), facts)
    second = scored(tmp_path / "second", model(deaf_to=NAMES), facts)
    plan = json.loads(ok("plan", "--out", first, "--detect", 30, "--json").out)
    assert plan["pilot_value"] == pytest.approx(18 / 24)
    compared = ok("compare", first, second, "--out", tmp_path / "compared").out
    assert "first loses 75.0 points" in " ".join(compared.split())
