import asyncio
import math
import random

import pytest
from helpers import Scripted, by_question, collect, experiment

from pkgx.core.records import Entity
from pkgx.models.assistant import Assistant
from pkgx.models.protocol import CallError
from pkgx.models.stub.backend import StubBackend
from pkgx.models.stub.model import StubModel
from pkgx.stages.graph.elicit import TypeChecker
from pkgx.stages.graph.stage import draw_graphs, elicitor_for

FRANCE = "graph.roots=[{name: France, type: country}]"
SETUP = experiment()


def ask(samples, relation="capital", assistant=None):
    model = Scripted(lambda request: samples[(0.3, 0.5, 0.7).index(request.temperature)])
    rule, france = SETUP.rules.find("country", relation), Entity(name="France", type="country")
    return asyncio.run(elicitor_for(SETUP, model, assistant).ask("g", rule, france, None))


def names(fact):
    return [entity.name for entity in fact.objects]


def test_the_rules_cover_the_papers_types_and_relations():
    rules = SETUP.rules.rules
    assert len({rule.source for rule in rules}) == 17
    assert sum(rule.companion is None for rule in rules) == 63
    assert sum(rule.companion is not None for rule in rules) == 8


def test_samples_agree_across_spellings_and_give_their_mean_confidence():
    fact = ask(["Paris", "It is Paris.", "Paris (FR)"])
    assert names(fact) == ["Paris"]
    assert fact.confidence == pytest.approx((2 * math.exp(-1) + math.exp(-2)) / 3)


def test_an_unsure_sample_is_dropped():
    assert names(ask(["Paris", "Not sure", "Paris"])) == ["Paris"]


def test_a_name_that_the_rule_itself_spells_is_an_echo():
    rules = experiment().rules
    rule = next(one for one in rules.rules if "开心" in one.question)
    assert TypeChecker(rules).objection("开心", rule, []) == "echo of the question"


def test_several_shared_entities_make_a_multi_child_fact():
    fact = ask(["Blue; White; Red", "red, blue and green", "Red; Blue"], "flag colors")
    assert names(fact) == ["Blue", "Red"]


@pytest.mark.parametrize(
    ("samples", "relation", "reason"),
    [
        (["Paris", "Not sure", "I don't know"], "capital", "not sure"),
        (["Paris", "Paris", "Lyon"], "capital", "samples disagree"),
        (["Germany"] * 3, "capital", "not of the type city"),
        (["The Seine-based city"] * 3, "capital", "not an entity"),
        (["long ago"] * 3, "year of independence", "not of the type year"),
        (["France"] * 3, "eastern neighbors", "echo of the question"),
    ],
)
def test_a_rejected_question_keeps_its_samples_and_reason(samples, relation, reason):
    fact = ask(samples, relation)
    assert (fact.held, fact.rejected, fact.samples) == (False, reason, tuple(samples))


@pytest.mark.parametrize(
    ("verdict", "kept"), [("Lutetia", ["Lutetia"]), ("None", []), ("Rome", [])]
)
def test_the_assistant_may_only_pick_among_the_samples(verdict, kept):
    assistant = Assistant(Scripted(lambda _: verdict), SETUP.prompts, 0, 50)
    assert names(ask(["Paris", "Lutetia", "Paris"], assistant=assistant)) == kept


def test_a_failed_call_is_an_error_and_no_rejection():
    def fail(request):
        raise CallError("no reply")

    facts = collect(draw_graphs(experiment(FRANCE), Scripted(fail)))
    assert {(fact.error, fact.rejected) for fact in facts} == {("no reply", None)}


def test_aliases_become_one_node_under_the_name_first_seen():
    model = by_question(
        {"border France": "USA", "capital of the USA": "Boston", "city of Boston": "The U.S."}
    )
    held = [fact for fact in collect(draw_graphs(experiment(FRANCE), model)) if fact.held]
    assert [names(fact) for fact in held] == [["USA"], ["Boston"], ["USA"]]


@pytest.mark.parametrize(
    ("order", "expanded"),
    [
        ("depth-first", ["France", "Paris", "Orly", "French"]),
        ("breadth-first", ["France", "Paris", "French", "Orly"]),
    ],
)
def test_the_order_of_expansion(order, expanded):
    model = by_question({"capital": "Paris", "main language": "French", "Which airport": "Orly"})
    facts = collect(draw_graphs(experiment(FRANCE, f"graph.order={order}"), model))
    assert list(dict.fromkeys(fact.subject.name for fact in facts)) == expanded


def test_the_graph_keeps_its_budget_whatever_order_replies_arrive_in():
    class Jittery(StubModel):
        async def generate(self, request):
            for _ in range(rng.randrange(5)):
                await asyncio.sleep(0)
            return await super().generate(request)

    rng, setup = random.Random(0), experiment("graph.max_nodes=25", "graph.depth=5")
    first, second = (
        collect(draw_graphs(setup, kind(StubBackend(name="stub")))) for kind in (StubModel, Jittery)
    )
    assert first == second
    held = [fact for fact in first if fact.held and fact.graph == "China"]
    assert len({entity for fact in held for entity in (fact.subject, *fact.objects)}) == 25
    assert any(fact.companion for fact in first)


def test_the_assistant_picks_the_companions():
    model = by_question({"gain independence": "1789", "border France": "Spain; Italy"})
    picker = Scripted(
        lambda request: (
            "Italy" if "Italy" in request.messages[-1].content.split("\n")[1] else "None"
        )
    )
    setup = experiment(FRANCE, "graph.depth=2")
    facts = collect(draw_graphs(setup, model, Assistant(picker, setup.prompts, 0, 50)))
    assert {fact.companion.name for fact in facts if fact.companion} == {"Italy"}
