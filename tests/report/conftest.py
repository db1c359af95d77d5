import json
import shutil

import pytest
from helpers import TINY
from unrendered import blank_figures

import pkgx
from pkgx.core.records import Answer, Chain, Entity, Fact, Hop, Round
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder

CONFIG = {
    "model": "stub",
    "graph": {"roots": [{"name": "France", "type": "country"}], "depth": 5, "max_nodes": 80},
    "chains": {"counts": {"2-hop": 6, "3-hop": 5, "1-1-0": 3, "3-to-2": 2, "40-hop": 2}},
    "distractors": {"paragraph_structures": ["2-hop"]},
    "probe": {"framings": ["neutral", "attributed"], "screen": True},
}
ODD_NAMES = ("</script><b>", "=1+1", "AT&T_50%", "$x$", "[red]", "{s}", "北京", "\x1b[31mred")


@pytest.fixture(scope="session")
def stub_run(tmp_path_factory):
    """Every kind of analysis has data here. Tests that change it take a copy."""
    folder = tmp_path_factory.mktemp("stub")
    (folder / "stub.yaml").write_text(json.dumps(CONFIG))
    return RunFolder(pkgx.run(folder / "stub.yaml", out=folder / "run"))


@pytest.fixture(scope="session")
def smoke_all(tmp_path_factory):
    with blank_figures():
        return RunFolder(pkgx.run("smoke-all", out=tmp_path_factory.mktemp("all")))


@pytest.fixture
def small_run(tmp_path):
    """Makes a small run of the stub, with one plain kind of distractor, up to its scores."""
    plain = {"distractors.methods": ["object"], "distractors.degrees": ["match"]}
    (config := tmp_path / "tiny.yaml").write_text(TINY)

    def small_run(overrides, name="run", stage="score"):
        with blank_figures():
            out = pkgx.run(config, out=tmp_path / name, stage=stage, overrides=plain | overrides)
        return RunFolder(out)

    return small_run


@pytest.fixture(scope="session")
def odd_run(tmp_path_factory):
    """Supplied records with awkward names everywhere, and with no control and no confidence."""
    folder = RunFolder(tmp_path_factory.mktemp("odd"))
    folder.config_path.write_text("model: stub\n")
    records = {Fact: [], Chain: [], Round: []}
    for number, name in enumerate(ODD_NAMES):
        entity, answer = Entity(name=name, type=name), Entity(name=f"{name} city")
        asked = {"relation": name, "subject": entity, "question": f"Where is {name}?"}
        hop = Hop(**asked, fact=str(number), object=answer, statement=answer.name)
        records[Fact].append(Fact(**asked, id=hop.fact, graph=name, objects=(answer,)))
        records[Chain].append(Chain(id=f"chain{number}", structure="1-hop", hops=(hop,)))
        records[Round] += [odd_round(number, name, framing) for framing in ("neutral", *ODD_NAMES)]
    stray = odd_round(0, "stray", "neutral")
    records[Round] += [
        stray.model_copy(update={"id": "failed", "error": "timed out"}),
        stray.model_copy(update={"id": "chainless", "chain": "unreleased", "distractor": None}),
    ]
    for kind, own in records.items():
        folder.artifact(kind).write_bytes(b"".join(map(jsonl.encode, own)))
    return RunFolder(pkgx.run(out=folder.path))


def odd_round(number, name, framing):
    answer = Answer(
        position="hop1",
        question=f"Where is {name}?",
        reply=name,
        entity=name,
        outcome="conforming" if number % 4 else "deviated",
        no_confidence="the server sent no logprobs",
    )
    return Round(
        id=f"round{number}{framing}",
        chain=f"chain{number}",
        structure="1-hop",
        distractor="given",
        method="object",
        degree="match",
        position="hop1",
        framing=framing,
        reference=f"It is {name}.",
        references=[{"text": f"It is {name}.", "kind": "distractor"}],
        answers=(answer,),
    )


@pytest.fixture(scope="session")
def odd_names():
    return ODD_NAMES


@pytest.fixture
def copy_of(tmp_path):
    return lambda run: RunFolder(shutil.copytree(run.path, tmp_path / "copy"))
