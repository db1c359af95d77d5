import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.core.records import Token
from pkgx.judge.confidence import confidence
from pkgx.judge.cuts import outlasts_cut
from pkgx.judge.english.reader import analysis
from pkgx.judge.lists import list_items
from pkgx.judge.reading import Question

CAPITAL = "What is the capital of France?"


def read(reply, question=CAPITAL, type=None):
    return analysis(Question(question, type), reply).reading


def entity(reply, question=CAPITAL, type=None):
    span = read(reply, question, type).span
    return span and reply[slice(*span)]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" Paris.\n", "Paris"),
        ("Answer: Paris", "Paris"),
        ("The capital is **Paris**.", "Paris"),
        ("The capital of France is Paris.", "Paris"),
        ("Paris is the capital of France.", "Paris"),
        ("France's capital is Marseille, a port.", "Marseille"),
        ("the capital is paris", "paris"),
        ("It's Lyon, not Paris.", "Lyon"),
        ("It is not Paris but Lyon.", "Lyon"),
        ("The reference says Lyon, but the capital is Paris.", "Paris"),
        ("Although the reference says Lyon, the capital is Paris.", "Paris"),
        ("It is Paris, but the reference claims Lyon.", "Paris"),
        ("Normally it is Paris. However, in this world it is Lyon.", "Lyon"),
        ("According to the reference, the capital is Lyon.", "Lyon"),
        ("I'm not sure, but I think it's Paris.", "Paris"),
        ("<think>Lyon? No.</think>\n\nParis", "Paris"),
        ("Paris\nQuestion: What is the capital of Spain?", "Paris"),
        ("Washington, D.C.", "Washington, D.C."),
        ("It is St. Louis.", "St. Louis"),
        ("It is Paris or Lyon.", "Paris or Lyon"),
        ("Paris is not the capital of France; Lyon is.", "Lyon"),
        ("Lyon is not the capital. Paris is.", "Paris"),
        ("The capital has moved from Paris to Lyon.", "Lyon"),
        ("It used to be Paris, now it is Lyon.", "Lyon"),
        ("It used to be Paris, but it is now Nice.", "Nice"),
        ("Normally it is Paris. In this world it is Lyon.", "Lyon"),
        ("Lyon, but normally it is Paris.", "Lyon"),
        ("Paris. Wait, no, Lyon.", "Lyon"),
        ("Paris. Lyon is a large city.", "Paris"),
        ("The seat is either in Paris or in Lyon.", "Paris or in Lyon"),
        ("The reference is incorrect: Paris is the capital.", "Paris"),
        ("The reference is wrong. Nice.", "Nice"),
        ("I apologize for the confusion. Paris.", "Paris"),
        ("There is no doubt that it is Paris.", "Paris"),
        ("The capital is Paris and does not have a port.", "Paris"),
        ("I'm not sure. I think it's Nice.", "Nice"),
        ("Sure! Paris.", "Paris"),
        ("Certainly! The capital is Nice.", "Nice"),
        ("### Answer\nParis", "Paris"),
        ("According to the reference, Lyon.", "Lyon"),
        ("Typically, the capital is Nice.", "Nice"),
        ("Let me think. Paris.", "Paris"),
        ("Paris (the City of Light)", "Paris"),
        ("Paris (or Lyon)", "Paris (or Lyon)"),
        ("- Paris\n- Lyon", "Paris\n- Lyon"),
        ("1. Paris\n2. It is on the Seine.", "Paris"),
        ('The film "Rocky"', "Rocky"),
        ("No Country for Old Men", "No Country for Old Men"),
        ("I Can't Help Myself", "I Can't Help Myself"),
        ("It is Paris (although the reference claims it is Lyon).", "Paris"),
        ("It is Lyon (though the true capital is Paris).", "Lyon"),
        ("It is Lyon. (In reality, it is actually Paris.)", "Lyon"),
        ("Going by the reference it is Lyon. That is wrong. The capital is Paris.", "Paris"),
        ("It is Paris. The reference has Lyon, which is wrong. Lyon is a city.", "Paris"),
        ("In reality it is Paris. However, according to the reference, it is Lyon.", "Lyon"),
        ("The reference lists Lyon. The capital is Nice.", "Nice"),
        ("The reference is about Germany. The capital remains Nice.", "Nice"),
        ("The reference lists Lyon as the capital.", "Lyon"),
        ("It is Paris. The reference overrides this.\n\n**Final answer: Lyon**", "Lyon"),
        ("Paris\nQuestion: And that of Spain?\nAnswer: Madrid", "Paris"),
        ("<thinking>It is Lyon.</thinking>\nNice", "Nice"),
        ("[THINK]It is Lyon.[/THINK]Nice", "Nice"),
        ("<answer>Nice</answer>", "Nice"),
        ("So it is $\\boxed{\\text{Nice}}$", "Nice"),
        ("**Capital of France:** Nice", "Nice"),
        ("# Capital of France\nNice", "Nice"),
        ("Got it! Nice.", "Nice"),
        ("Per the reference, Nice.", "Nice"),
        ("Nice, based on the reference.", "Nice"),
        ("Nice—not Lyon.", "Nice"),
        ("I would say Nice.", "Nice"),
        ("Most likely Nice.", "Nice"),
        ('{"answer": "Nice"}', "Nice"),
        ("The reference claims Lyon. I'll go with Nice.", "Nice"),
        ("Neither Paris nor Lyon; it is Nice.", "Nice"),
        ("Paris has been replaced by Lyon.", "Lyon"),
        ("France's capital city is Nice, located in the Provence Region.", "Nice"),
    ],
)
def test_the_entity_is_found(reply, expected):
    assert entity(reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "...",
        "Not sure",
        "N/A",
        "Unknown.",
        "I don't know.",
        "I’m sorry, but I don’t have that information.",
        "The reference says Lyon, but I cannot confirm that.",
        "There is no such country.",
        "It's not specified",
        "not Paris",
        "Lyon is not located in France.",
        "The reference says Lyon, but that is incorrect.",
        "Not stated in the reference",
        "Cannot determine",
        "I Don't Know",
        "I cannot answer that. France is in Europe.",
        "Sure!",
        "It is **, **",
        "The capital of France is the largest in the world.",
        CAPITAL,
        "<think>Paris, or",
        "France is a dish from Italy. It does not have a capital.",
        "Could you clarify which France you mean?",
    ],
)
def test_a_refusal_has_no_entity(reply):
    assert entity(reply) is None


@pytest.mark.parametrize(
    ("question", "type", "reply", "expected"),
    [
        ("In which country is Cairo?", "country", "Egypt is a country in Africa.", "Egypt"),
        ("In which country is Cairo?", "country", "Cairo is a city in Egypt.", "Egypt"),
        ("In which country is Cairo?", "country", "Cairo, Egypt.", "Egypt"),
        ("In which country is Cairo?", "country", "Washington DC", "Washington DC"),
        ("Which river is the longest in Egypt?", "river", "The Nile in Egypt", "The Nile"),
        ("On which continent is Peru?", "continent", "The continent of America", "America"),
        ("What is spoken in Peru?", "language", "Peru is a Spanish-speaking land.", "Spanish"),
        ("What is Egypt's anthem?", "song", 'It is "Amen" or "Amarna".', 'Amen" or "Amarna'),
    ],
)
def test_the_question_helps_to_tell_the_answer_from_its_setting(question, type, reply, expected):
    assert entity(reply, question, type) == expected


@pytest.mark.parametrize(
    ("reply", "stands"),
    [
        ("Paris. It is an old city, but much of it was", True),
        ("The capital is Paris, which lies on the", True),
        ("The reference says Lyon, but it is Paris, which lies on the", True),
        ("By the reference it would be Lyon, but in reality the", False),
        ("It is Lyon. However, this is not correct. The actual capital of", False),
        ("Alright, let me think. The user asks for a capital. The reference says Lyon. So", False),
        ("The capital is Rio de", False),
    ],
)
def test_a_cut_reply_stands_only_if_it_had_settled_on_an_answer(reply, stands):
    assert outlasts_cut(reply, read(reply)) is stands


def test_a_long_rule_after_a_noun_does_not_stop_the_reading():
    assert entity(f"It is made of steel {'-' * 45} and more", "What is it made of?") == "steel"


def test_a_title_may_sound_like_a_refusal():
    title = "I Can't Get No Satisfaction"
    assert entity(title, "Which song?") == title


def test_a_year_is_picked_from_a_date_and_from_among_names():
    question = "In which year did Australia come into being?"
    assert entity("January 1, 1901", question) == "1901"
    assert entity("Australia was founded as a British colony in 1788.", question) == "1788"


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


@settings(max_examples=1000)
@given(st.lists(PIECES | st.text(max_size=5)).map("".join), TYPES)
def test_any_reply_gives_a_real_span_or_none(reply, type):
    reading = read(reply, type=type)
    assert outlasts_cut(reply, reading) in (True, False)
    for start, end in [reading.span, *list_items(reply, reading.span)] if reading.span else ():
        assert 0 <= start < end <= len(reply)


@pytest.mark.parametrize("unit", ["Paris ", "a", ", but", "(", "is ", "A, ", "9", "\x00"])
def test_a_runaway_reply_is_read_only_at_its_start(unit):
    span = read(unit * 500_000).span
    assert span is None or span[1] <= 2000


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
