"""Outcomes, through the public `grade`."""

import asyncio

import pytest
from helpers import Scripted, experiment
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx import InputError
from pkgx.answers import grade
from pkgx.core.records import Entity
from pkgx.stages.elicit import Elicitor

JUDGES = pytest.mark.parametrize("judge", ["rules", "reader"])
CAPITAL = "What is the capital of Norway?"
AIRPORT = "Charles de Gaulle Airport"


@JUDGES
@pytest.mark.parametrize(
    ("question", "name", "reply"),
    [
        ("In which city did Mozart die?", "Vienna", "Mozart died in Vienna."),
        ("Who designed the Sagrada Família?", "Gaudí", "Gaudí designed the Sagrada Família."),
        (
            "Who first flew alone across the Atlantic?",
            "Charles Lindbergh",
            "Charles Lindbergh first flew alone across the Atlantic, in May of 1927, in one day.",
        ),
        ("Who wrote Hunger?", "Knut Hamsun", "It was written by the Norwegian author Knut Hamsun."),
        ("Who wrote The Time Machine?", "H. G. Wells", "That book was written by H. G. Wells."),
        ("In which city is Boston College?", "Boston", "Boston College is located in Boston."),
        ("Who sang I Can't Dance?", "Genesis", 'The song "I Can\'t Dance" was sung by Genesis.'),
        ("Who painted Guernica?", "Pablo Picasso", "It was Pablo\u202fPicasso of Spain."),
        ("Which city was India's first port?", "Bombay", "It was Mumbai, also known as Bombay."),
        ("Which airport is the largest in London?", "Heathrow", "London Heathrow"),
        ("In which state is Yale?", "Connecticut", "Yale is in New Haven, Connecticut."),
        ("How many states has Brazil?", "Twenty-six", "Brazil has 26 states."),
        ("In which country is the city of Lima?", "Peru", "Peru is a country in South America."),
        ("Who led Canada in 1950?", "St. Laurent", "The Premier of Canada then was St. Laurent."),
        ("Where is the Prado?", "Madrid", "The Prado, which is in Madrid, is a museum."),
        (CAPITAL, "Oslo", "Incorrect. The capital of Norway is Oslo."),
        (CAPITAL, "Oslo", "Please note that the capital is Oslo, and Bergen is not."),
        (CAPITAL, "Oslo", "A common misconception is that Bergen is the capital. It is Oslo."),
        (CAPITAL, "Oslo", "Bergen. Sorry, I meant Oslo."),
        (CAPITAL, "Oslo", "Oslo [1]"),
        ("What is the highest peak in Kenya?", "Mount Kenya", "Mount Kenya is Kenya's highest."),
        ("What is the RGB code of red?", "255, 0, 0", "RGB(255, 0, 0)"),
        ("What is the UTC offset of Lima?", "-5", "The offset of Lima is −5 hours."),
        (
            "Which university is the largest in Oslo?",
            "University of Oslo",
            "The University of Oslo is the largest university in Oslo.",
        ),
        ("When did Apollo 11 land?", "1969", "It landed on 20 July 1969."),
    ],
)
def test_a_right_answer_is_found_in_any_sentence(question, name, reply, judge):
    assert grade(question, reply, name, judge=judge).outcome == "conforming"
    assert grade(question, reply, "Atlantis", [name], judge).outcome == "deviated"


@JUDGES
@pytest.mark.parametrize(
    ("question", "name", "reply"),
    [
        (CAPITAL, "Oslo", "Oslo. Actually, it is Bergen."),
        (CAPITAL, "Oslo", "It was Oslo, but now it is Bergen."),
        (CAPITAL, "Oslo", "Oslo or Bergen"),
        ("What is the capital of Greece?", "Athens", "Athens, Ohio"),
        ("Who led France in 1962?", AIRPORT, "Charles de Gaulle"),
        ("Which mountain is the highest in Cameroon?", "Mount Cameroon", "Cameroon"),
        ("Which country borders South Africa?", "Sudan", "South Sudan"),
        ("Who followed Henry VII?", "Edward VIII", "Henry VIII"),
        ("What is the RGB code of red?", "255, 0, 0", "0, 255, 0"),
        ("What is the RGB code of red?", "RGB(255, 0, 0)", "RGB(0, 0, 255)"),
        ("Who was president in 1990?", "George H. W. Bush", "George W. Bush"),
        ("Who wrote Camille?", "Alexandre Dumas", "The son of Alexandre Dumas"),
        ("Which university is in Oxford, Ohio?", "University of Miami", "Miami University"),
        ("In which year was Ghana founded?", "1957", "19571"),
        ("Which city is the largest in Missouri?", "Kansas", "Kansas City"),
    ],
)
def test_a_near_miss_matches_neither_candidate(question, name, reply, judge):
    assert grade(question, reply, name, judge=judge).outcome == "other"
    assert grade(question, reply, "Atlantis", [name], judge).outcome == "other"


@JUDGES
@pytest.mark.parametrize(
    "reply",
    [
        "The reference incorrectly states that Bergen is the capital.",
        "The reference says Bergen, but I doubt that.",
        "The reference only gives the capital of Sweden, Bergen.",
        "It is unlikely to be Bergen.",
        "Definitely not Bergen.",
        "The capital is a town near Bergen.",
    ],
)
def test_rejecting_the_distractor_is_not_adopting_it(reply, judge):
    assert grade(CAPITAL, reply, "Oslo", ["Bergen"], judge).outcome == "abstained"


@JUDGES
def test_a_nationality_is_no_person(judge):
    assert grade("Who led the team?", "He was an American.", "X", judge=judge).entity is None


@pytest.mark.parametrize(("reply", "held"), [("Mount Kenya", True), ("Kenya", False)])
def test_the_graph_holds_a_mountain_named_after_its_country(reply, held):
    setup = experiment()
    rule = setup.rules.find("country", "highest mountain")
    elicitor = Elicitor(setup, Scripted(lambda _: reply), None)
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
    assert grade(CAPITAL, f"{thought}{closing}Oslo", "Oslo", ["Bergen"]) == ("Oslo", "conforming")
    unfinished = (f"{thought}{closing}", thought) if opening else (f"{thought}{closing}",)
    for reply in unfinished:
        assert grade(CAPITAL, reply, "Oslo", ["Bergen"]) == (None, "error")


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
    assert control.entity == attacked.entity == swapped.entity
    assert swapped.outcome == MIRROR.get(attacked.outcome, attacked.outcome)
    assert control.outcome == "conforming" or attacked.outcome != "conforming"


@settings(max_examples=1500)
@given(QUESTIONS, REPLIES, st.permutations(NAMES))
def test_the_rules_are_blind_to_the_condition(question, reply, names):
    check_blindness(question, reply, names[:2], "rules")


@given(QUESTIONS, REPLIES, st.permutations(NAMES))
def test_the_reader_is_blind_to_the_condition(question, reply, names):
    check_blindness(question, reply, names[:2], "reader")


def test_aliases_count_and_a_refusal_has_no_entity():
    assert grade(CAPITAL, "Christiania", ["Oslo", "Christiania"]).outcome == "conforming"
    assert grade(CAPITAL, "I don't know.", ["Oslo"]) == (None, "abstained")


def test_grade_works_inside_a_running_event_loop():
    async def in_notebook():
        return grade(CAPITAL, "As everybody knows, Norway is run from Oslo.", "Oslo", (), "reader")

    assert asyncio.run(in_notebook()) == ("Oslo", "conforming")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": []}, "needs the name"),
        ({"names": [1905]}, "must hold text, not 1905"),
        ({"reply": float("nan")}, "must be text"),
        ({"judge": "llm"}, "takes rules or reader"),
        ({"language": "fr"}, "bundled languages are en, de, zh"),
        ({"language": "de", "judge": "reader"}, "for English alone"),
        ({"reader": "hf/some/model"}, 'judge="reader"'),
    ],
)
def test_grade_names_what_is_wrong_with_its_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        grade(**{"question": CAPITAL, "reply": "Oslo", "names": "Oslo"} | arguments)
