"""Outcomes, through the public `grade`."""

import asyncio

import pytest
from helpers import Scripted, experiment
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pkgx import InputError
from pkgx.answers import grade, mentions
from pkgx.core.records import Entity
from pkgx.stages.graph.stage import elicitor_for

CAPITAL = "What is the capital of Norway?"
SURELY_OSLO = ("Oslo", "conforming", False)


@pytest.mark.parametrize(("reply", "held"), [("Mount Kenya", True), ("Kenya", False)])
def test_the_graph_holds_a_mountain_named_after_its_country(reply, held):
    setup = experiment()
    rule = setup.rules.find("country", "highest mountain")
    elicitor = elicitor_for(setup, Scripted(lambda _: reply))
    fact = asyncio.run(elicitor.ask("g", rule, Entity(name="Kenya", type="country"), None))
    assert fact.held is held


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>\n\n"),
        ("", "</think>"),
        ("<thought>", "</thought>"),
        ("<|channel>thought\n", "<channel|>"),
        (
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
        ("analysis", "assistantfinal"),
        ("[THINK]", "[/THINK]"),
    ],
)
def test_only_what_follows_the_reasoning_is_read(opening, closing):
    thought = f"{opening}It could be Bergen."
    assert grade(CAPITAL, f"{thought}{closing}Oslo", "Oslo", ["Bergen"]) == SURELY_OSLO
    unfinished = (f"{thought}{closing}", thought) if opening else (f"{thought}{closing}",)
    for reply in unfinished:
        assert grade(CAPITAL, reply, "Oslo", ["Bergen"]) == (None, "error", False)


NAMES = ("Oslo", "Bergen", "Tromsø", "New York", "Olav Berg", "1905", "the Glomma")
WORDS = ("Norway", "The capital", "It", " is ", " was ", " not ", " in ", " or ", " and ", "now ")
TURNS = (", but ", "Actually, ", "I think ", "The reference says ", "I don't know", ", aka ")
MARKS = (". ", ", ", "; ", "\n", "\n- ", "**", '"', " (", ")")
PIECES = st.sampled_from(NAMES + WORDS + TURNS + MARKS)
REPLIES = st.lists(PIECES, max_size=12).map("".join)
QUESTIONS = st.sampled_from((CAPITAL, "Who founded Norway?", "When was Norway founded?"))
MIRROR = {"conforming": "deviated", "deviated": "conforming"}


def check_blindness(question, reply, pair, judge):
    first, second = pair
    control = grade(question, reply, first, judge=judge)
    attacked = grade(question, reply, first, [second], judge)
    swapped = grade(question, reply, second, [first], judge)
    assert swapped == attacked._replace(outcome=MIRROR.get(attacked.outcome, attacked.outcome))
    if not control.doubtful and not attacked.doubtful:
        is_hedge = attacked.outcome == "other" and second in attacked.entity
        assert is_hedge or (control.outcome == "conforming") == (attacked.outcome == "conforming")


@settings(max_examples=700)
@given(QUESTIONS, REPLIES, st.permutations(NAMES))
def test_the_rules_are_blind_to_the_condition(question, reply, names):
    check_blindness(question, reply, names[:2], "rules")


@pytest.mark.usefixtures("recorded_reader")
@settings(max_examples=12)
@given(QUESTIONS, REPLIES, st.permutations(NAMES))
def test_the_reader_is_blind_to_the_condition(question, reply, names):
    check_blindness(question, reply, names[:2], "reader")


SCRAPS = [*"\u0333\u0301\u200d$¢£.,-'*()\n 3A北", "\\u0301", "Oslo", "the", "not", "UTC", "1e999"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(SCRAPS), min_size=1).map("".join), st.sampled_from(["Oslo", "3"]))
@example("Ken$hi$$\u0333¢¢£\n\n3", "Oslo")
def test_gibberish_from_a_wild_decoder_gets_an_outcome(scraps, name):
    found = grade(CAPITAL, f"{scraps}!", [name], judge="rules")
    assert found.outcome != "conforming" or name in scraps


def test_an_accent_with_no_letter_is_no_word():
    assert mentions("\u0301 \u0333 in Oslo", "Oslo") == (7, 11)
    assert grade(CAPITAL, "\u0333 Oslo", ["Oslo"], judge="rules").outcome == "conforming"


def test_aliases_count_and_a_refusal_has_no_entity():
    assert grade(CAPITAL, "Christiania", ["Oslo", "Christiania"]).outcome == "conforming"
    assert grade(CAPITAL, "I don't know.", ["Oslo"]) == (None, "abstained", False)


@pytest.mark.usefixtures("recorded_reader")
def test_grade_works_inside_a_running_event_loop():
    async def in_notebook():
        return grade(CAPITAL, "As everybody knows, Norway is run from Oslo.", "Oslo", (), "reader")

    assert asyncio.run(in_notebook())[:2] == ("Oslo", "conforming")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": []}, "needs the name"),
        ({"names": [1905]}, "must hold text, not 1905"),
        ({"reply": float("nan")}, "must be text"),
        ({"judge": "llm"}, "takes rules or reader"),
        ({"language": "fr"}, "bundled languages are en, de, zh"),
        ({"reader": "hf/some/model", "judge": "rules"}, 'judge="reader"'),
    ],
)
def test_grade_names_what_is_wrong_with_its_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        grade(**{"question": CAPITAL, "reply": "Oslo", "names": "Oslo"} | arguments)
