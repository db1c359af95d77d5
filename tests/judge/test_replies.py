"""What the rules read with no model, and what they leave in doubt."""

import asyncio
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import BARE, CAPITAL, WORDY, reading_of

from pkgx.answers import grade
from pkgx.core.records import Entity, Token
from pkgx.judge.confidence import confidence
from pkgx.judge.lists import list_items
from pkgx.judge.matching import Question
from pkgx.judge.outcomes import Judge
from pkgx.judge.parts import parts_of
from pkgx.models.protocol import CallError, Reply

OSLO = Entity(name="Oslo")


def read(reply, type=None, finish="stop", question=CAPITAL):
    return asyncio.run(Judge().read_reply(Question(question, type), Reply(reply, finish), [OSLO]))


def test_the_rules_are_sure_of_a_bare_or_marked_answer_whichever_name_is_expected():
    for question, name, rival, reply, gives in BARE:
        for names in ((name, rival), (rival, name)):
            found = asyncio.run(reading_of(Judge(), question, reply, names))
            assert found == (gives, False), reply


def test_the_rules_doubt_every_wordy_reply():
    for question, name, rival, reply, _ in WORDY:
        assert asyncio.run(reading_of(Judge(), question, reply, (name, rival)))[1], reply


@pytest.mark.parametrize(
    ("question", "name", "reply"),
    [
        ("Which club won?", "Manchester", "Manchester United"),
        ("Who led France in 1962?", "Charles de Gaulle Airport", "Charles de Gaulle"),
        ("When did it open?", "1931-05-01", "5/1/1931"),  # or the fifth of January
        ("Who won the prize?", "Marie Curie", "Curie"),
    ],
)
def test_a_name_that_could_be_either_candidate_or_another_is_doubtful(question, name, reply):
    found = grade(question, reply, name, ["1931-01-05", "Pierre Curie"], "rules")
    assert (found.outcome, found.doubtful) == ("other", True)


@pytest.mark.parametrize(
    ("reply", "doubtful"),
    [
        ("Oslo. It is an old ci", True),
        ("The capital is Oslo, which lies on the", True),
        ('{"answer": "Oslo", "why": "The king', False),
        ("Oslo\nQuestion: And that of", False),
    ],
)
def test_a_cut_reply_is_doubtful_unless_its_answer_had_ended(reply, doubtful):
    assert read(reply, finish="length")[1:3] == (OSLO, doubtful)


@pytest.mark.parametrize("reply", ["The capital is Rio de", "Alright, let me think. Oslo. So"])
def test_a_reply_that_is_cut_before_its_answer_is_an_error(reply):
    with pytest.raises(CallError, match=r"probe\.max_tokens"):
        read(reply, finish="length")


@pytest.mark.parametrize("judge", ["rules", "reader"])
@pytest.mark.usefixtures("recorded_reader")
def test_words_that_fit_both_candidates_go_to_neither(judge):
    found = grade("How heavy is it?", "It weighs 12 in all.", ["12 kg"], ["12 lb"], judge)
    assert (found.outcome, found.doubtful) == ("other", True)


@pytest.mark.usefixtures("recorded_reader")
def test_a_name_that_goes_on_past_a_candidate_is_doubtful():
    assert grade("Which metal is it?", "sodium chloride", ["sodium"]).doubtful


def test_a_year_is_picked_from_a_date():
    assert read("January 1, 1901", "year").span == (11, 15)


@pytest.mark.parametrize(
    ("text", "several_expected", "items"),
    [
        ("Copper\n2. Tin", False, ["Copper", "Tin"]),
        ("Paris (or Lyon)", False, ["Paris", "Lyon"]),
        ("Copper; and Tin", False, ["Copper", "Tin"]),
        ("Copper; Tin", False, ["Copper", "Tin"]),
        ("Red, white, and blue", True, ["Red", "white", "blue"]),
        ("Finland and Russia", False, ["Finland", "Russia"]),
        ("Trinidad and Tobago", True, ["Trinidad and Tobago"]),
        ("Paris, France", False, ["Paris, France"]),
        ("Pride and Prejudice", False, ["Pride and Prejudice"]),
    ],
)
def test_lists_are_split_but_names_are_not(text, several_expected, items):
    spans = list_items(text, (0, len(text)), several_expected)
    assert [text[slice(*span)] for span in spans] == items


PIECES = st.sampled_from(
    [
        "Paris",
        "Lyon",
        "France",
        "Boston MA",
        " is ",
        " not ",
        " in ",
        ", but ",
        "**",
        '"',
        ". ",
        ", ",
        "; ",
        ": ",
        "\n",
        "\n- ",
        "</think>",
        "(",
        ")",
        "1949",
        " and ",
        " or ",
        "Sure",
        "now",
        "-based",
    ]
)
TYPES = st.sampled_from([None, "year", "country", "city"])


@settings(max_examples=500)
@given(st.lists(PIECES | st.text(max_size=5)).map("".join), TYPES)
def test_any_reply_gives_a_real_span_or_none(reply, type):
    try:
        span = read(reply, type).span
    except CallError:  # it ends in its reasoning
        return
    for start, end in [span, *list_items(reply, span)] if span else ():
        assert 0 <= start < end <= len(reply)


@pytest.mark.parametrize("unit", ["Oslo ", "a", ", but", "(", "is ", "A, ", "9 ", "[1", "\n", " "])
def test_a_marked_answer_is_found_after_a_runaway_reply(unit):
    assert read(f"{unit * 20_000}\nFinal answer: Oslo")[1:3] == (OSLO, False)
    assert read(f"Bergen {unit * 20_000} and so on, said nobody").doubtful


@given(st.lists(st.sampled_from(["word ", "词", ". ", "\n", "x" * 700]), max_size=900).map("".join))
def test_the_parts_of_a_reply_fit_the_window_and_leave_out_no_word(text):
    parts = [text[slice(*part)] for part in parts_of(text)]
    assert all(len(part) <= 1200 for part in parts)
    assert [c for c in "".join(parts) if c.isalpha()] == [c for c in text if c.isalpha()]


@given(st.lists(st.tuples(st.integers(1, 4), st.floats(-3, 0)), min_size=1, max_size=8), st.data())
def test_confidence_multiplies_just_the_tokens_of_the_span(pieces, data):
    owner = [index for index, (length, _) in enumerate(pieces) for _ in range(length)]
    tokens = [
        Token(owner.index(index), owner.index(index) + length, logprob)
        for index, (length, logprob) in enumerate(pieces)
    ]
    start = data.draw(st.integers(0, len(owner) - 1))
    end = data.draw(st.integers(start + 1, len(owner)))
    used = set(owner[start:end])
    expected = math.prod(math.exp(pieces[index][1]) for index in used)
    assert confidence(tokens, (start, end)) == pytest.approx(expected, abs=1e-8)

    del tokens[data.draw(st.sampled_from(sorted(used)))]
    assert confidence(tokens, (start, end)) is None
