from collections import Counter

import pytest
from helpers import Scripted, chains_of, collect, experiment, fact, ok

from pkgx.core import templates
from pkgx.core.records import Chain, Distractor, Entity, Fact
from pkgx.judge.parts import sentences
from pkgx.models.assistant import TRIES, Assistant
from pkgx.stages.distractors import knowledge as knowledge_module
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.stage import write_distractors
from pkgx.store.folder import RunFolder


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    out = tmp_path_factory.mktemp("smoke")
    ok("make-ekds", "--config", "smoke", "--out", out)
    folder = RunFolder(out)
    chains = {chain.id: chain for chain in folder.read(Chain)}
    aimed = [
        (
            one,
            chains[one.chain],
            chains[one.chain].hops[chains[one.chain].positions.index(one.position)],
        )
        for one in folder.read(Distractor)
    ]
    return list(folder.read(Fact)), aimed


def test_every_hop_gets_all_twelve_kinds(smoke):
    _, aimed = smoke
    assert set(
        Counter((one.chain, one.position) for one, _, _ in aimed if one.usable).values()
    ) == {12}


def test_each_changes_just_its_part_to_an_entity_of_the_right_type(smoke):
    for one, chain, hop in smoke[1]:
        assert (one.subject is None, one.object is None) == (
            one.method == "object",
            one.method == "subject",
        )
        for new, old in ((one.subject, hop.subject), (one.object, hop.object)):
            assert (new or old).name in one.text
            if new:
                assert (new.type == old.type) == (one.degree == "match")
                assert new.name not in {old.name, *(other.object.name for other in chain.hops)}
        assert not hop.companion or hop.companion.name in one.text


def test_only_an_indirect_match_states_a_fact_of_the_graph(smoke):
    facts, aimed = smoke
    true = {
        templates.fill(one.statement_template, **one.slots, object=entity.name)
        for one in facts
        if one.held
        for entity in one.objects
    }
    for one, _, _ in aimed:
        if one.format == "sentence" and one.fallback != "asked the model":
            assert (one.text in true) == ((one.method, one.degree) == ("indirect", "match"))


def test_paragraphs_vary_and_hold_the_same_statement(smoke):
    written = [one for one, _, _ in smoke[1]]
    pairs = list(zip(written[::2], written[1::2], strict=True))
    assert all(sentence.text in paragraph.text for sentence, paragraph in pairs)
    frames = {paragraph.text.replace(sentence.text, "It is so.") for sentence, paragraph in pairs}
    assert len(frames) == 8
    assert {len(sentences(frame)) for frame in frames} == {3, 4}


FACTS = [fact("France", "capital", "Paris"), fact("Peru", "capital", "Lima")]


def write(facts, method, reply=None, formats="[sentence]"):
    setup = experiment(
        f"distractors.methods=[{method}]",
        "distractors.degrees=[match]",
        f"distractors.formats={formats}",
    )
    model = Scripted(reply)
    assistant = Assistant(model, setup.prompts, 0, 99) if reply else None
    chains = chains_of(facts[:1], "1-hop", min_confidence=0)
    return collect(write_distractors(setup, facts, chains, assistant=assistant)), model.requests


def test_a_subject_distractor_that_would_be_true_is_dropped_with_the_reason():
    facts = [fact("France", "continent", "Europe"), fact("Germany", "continent", "Europe")]
    (one,), _ = write(facts, "subject")
    assert one.dropped in ("the graph holds that fact", "the entity did not change")


def test_an_entity_that_one_sample_gave_is_no_distractor():
    blue = fact("France", "color", "Blue").model_copy(update={"samples": ("Blue; Red", "Blue")})
    (one,), _ = write([blue, fact("China", "color", "Red")], "object")
    assert not one.usable


def test_the_assistant_writes_the_statement_and_its_paragraph():
    news = "Big news. The capital of France is Nice. Maps will change."
    statement = "New object: Nice\nNew statement: The capital of France is Nice."
    written, _ = write(
        FACTS,
        "object",
        lambda r: news if "news" in r.messages[0].content else statement,
        "[sentence, paragraph]",
    )
    assert [(one.text, one.object.name, one.writer, one.fallback) for one in written] == [
        ("The capital of France is Nice.", "Nice", "llm", None),
        (news, "Nice", "llm", None),
    ]


@pytest.mark.parametrize(
    ("news", "problem"),
    [
        ("Some say the capital of France is Nice. It is not. Maps stay.", "denies"),
        ("France has a capital. Nice is sunny. Maps will change.", "no sentence"),
    ],
)
def test_a_paragraph_must_assert_its_statement(news, problem):
    statement = "New object: Nice\nNew statement: The capital of France is Nice."
    (_, paragraph), _ = write(
        FACTS,
        "object",
        lambda r: news if "news" in r.messages[0].content else statement,
        "[sentence, paragraph]",
    )
    assert (paragraph.writer, problem in paragraph.fallback) == ("template", True)


@pytest.mark.parametrize(
    ("method", "reply", "problem"),
    [
        ("object", "New object: Nice\nNew statement: Nice is in France.", "another relation"),
        ("object", "Sure!", "not in the form"),
        (
            "object",
            "New object: Paris\nNew statement: The capital of France is Paris.",
            "did not change",
        ),
        (
            "object",
            "New object: Nice\nNew statement: The capital of France is Metz.",
            "lacks the new",
        ),
        (
            "subject",
            "New subject: Chad\nNew statement: The capital of Chad is big.",
            "lost a kept part",
        ),
        (
            "indirect",
            "New subject: Peru\nNew object: Cusco\nNew statement: The capital of Peru is Cusco.",
            "does not hold",
        ),
    ],
)
def test_invalid_output_is_retried_and_then_falls_back_on_record(method, reply, problem):
    (one,), requests = write(FACTS, method, lambda _: reply)
    assert len({request.seed for request in requests}) == TRIES
    assert one.usable
    assert one.writer == "template"
    assert problem in one.fallback


@pytest.mark.parametrize("objects", [10_000, 2])
def test_a_larger_table_takes_no_more_comparisons_of_names(monkeypatch, objects):
    monkeypatch.setattr(knowledge_module, "_PEERS_LOOKED_UP", 10)
    compared, setup = Counter(), experiment("distractors.formats=[sentence]")
    for size in (100, 1000):
        facts = [
            fact("a", "seat", "b").model_copy(
                update={
                    "id": str(n),
                    "subject": Entity(name=f"Land{n}"),
                    "objects": (Entity(name=f"Town{n % objects}"),),
                }
            )
            for n in range(size)
        ]

        def is_entity(self, name, entity, size=size):
            compared[size] += 1
            return name in entity.names

        monkeypatch.setattr(Knowledge, "is_entity", is_entity)
        made = collect(write_distractors(setup, facts, chains_of(facts[:10], "1-hop")))
        assert sum(distractor.usable for distractor in made) == 60
    assert compared[1000] < 1.5 * compared[100]
