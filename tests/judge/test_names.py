import unicodedata
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pkgx.core.records import Entity
from pkgx.judge import is_entity, mentions, same_entity

SAME = [
    ("The Danube River", "Danube"),
    ("River Thames", "Thames River"),
    ("Mount Fuji", "Mt. Fuji"),
    ("Mont Blanc", "Mount Blanc"),
    ("Saint Petersburg", "St Petersburg"),
    ("Washington DC", "Washington, D.C."),
    ("Bogotá", "BOGOTA"),
    ("Łódź", "Lodz"),
    ("U.S.A.", "the United States"),
    ("Oslo", "**Oslo**."),
    ("Lyon", "Lyon, France"),
    ("London, England", "London, UK"),
    ("Boston MA", "Boston, Massachusetts"),
    ("Siemens AG", "Siemens"),
    ("Procter & Gamble Co.", "Procter and Gamble"),
    ("John F. Kennedy", "John Kennedy"),
    ("William Howard Taft", "William H. Taft"),
    ("Harvard", "Harvard University"),
    ("1066", "AD 1066"),
    ("44 BC", "44 BCE"),
    ("1,000", "1000"),
    ("2.50", "2.5"),
    ("three", "3"),
    ("E♭ major", "E-flat major"),
    ("1969-07-16", "July 16, 1969"),
    ("True", "yes"),
    ("1 mile", "1.6 km"),
    ("GMT+5:30", "UTC+05:30"),
    ("UTC−3", "UTC-03:00 (Brasília Time)"),
    ("Metro-Goldwyn-Mayer (MGM)", "MGM"),
    ("上海", "上海。"),
    ("Type II diabetes", "type 2 diabetes"),
    ("Central European Time (UTC+1)", "UTC+01:00"),
]
DIFFERENT = [
    ("Henry VII", "Henry VIII"),
    ("7", "17"),
    ("1.5", "15"),
    ("-5", "5"),
    ("1812", "1821"),
    ("44 BC", "44"),
    ("UTC+5", "UTC-5"),
    ("UTC+5", "UTC+5:30"),
    ("Guinea", "Equatorial Guinea"),
    ("Mexico", "Mexico City"),
    ("Slovakia", "Slovenia"),
    ("Peru", "Peru and Chile"),
    ("Peru", "Peru, Chile"),
    ("Paris, Texas", "Paris, France"),
    ("John Adams", "John Quincy Adams"),
    ("George W. Bush", "George H. W. Bush"),
    ("Cairo", "Cairo University"),
    ("Washington University", "University of Washington"),
    ("Amazon River", "Amazon Inc."),
    ("Rome", "not Rome"),
    ("C", "C++"),
    ("E♭ major", "E major"),
    ("F# minor", "F minor"),
    ("Python 3.10", "Python 3.1"),
    (".5 mg", "5 mg"),
    ("330 ft", "330 m"),
    ("1905-06-07", "1905-07-06"),
    ("01234", "1234"),
    ("12 Monkeys", "12 Angry Men"),
    ("Nidoran♀", "Nidoran♂"),
    ("A+", "A-"),
    ("Vitamin A", "Vitamin D"),
    ("Hepatitis B virus", "Hepatitis virus"),
    ("Hepatitis B infection", "Hepatitis infection"),
    ("Type I diabetes", "Type II diabetes"),
    ("Henry V of England", "Henry VIII of England"),
    ("Factor V deficiency", "Factor VIII deficiency"),
    ("Vitamin B complex", "Vitamin B12 complex"),
    ("Nigeria (UTC+1)", "Algeria (UTC+1)"),
    ("Paris", "Paris (or Lyon)"),
    ("上海", "上野"),
    ("दिल", "दाल"),
    ("", ""),
    ("?", "!"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_spellings_of_one_entity_match(a, b):
    assert same_entity(a, b)
    assert same_entity(b, a)


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_look_alikes_do_not_match(a, b):
    assert not same_entity(a, b)
    assert not same_entity(b, a)


def test_a_bare_surname_names_a_person_but_not_a_place():
    assert is_entity("Mandela", Entity(name="Nelson Mandela", type="person"))
    assert not is_entity("York", Entity(name="New York", type="city"))


def test_an_entitys_own_aliases_count():
    assert is_entity("acetaminophen", Entity(name="Paracetamol", aliases=("Acetaminophen",)))


@given(st.text(), st.text())
def test_sameness_is_symmetric_and_reflexive(a, b):
    assert same_entity(a, b) == same_entity(b, a)
    assert same_entity(a, a) == bool(a.strip())


@given(st.text("abcdéñüçō", min_size=1))
def test_case_accents_and_markup_never_matter(name):
    assert same_entity(name, f"**{unicodedata.normalize('NFD', name).upper()}**.")


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_numbers_match_only_if_equal(a, b):
    assert same_entity(str(a), f"{b:,}") == (a == b)


@given(
    st.decimals(-(10**6), 10**6, places=2),
    st.decimals(-(10**6), 10**6, places=2),
    st.sampled_from([("m", "metres"), ("kg", "kilograms"), ("°C", "degrees Celsius"), ("", "")]),
)
def test_quantities_match_only_if_equal(a, b, units):
    assert same_entity(f"{a} {units[0]}", f"{a.normalize():,f} {units[1]}")
    assert same_entity(f"{a} {units[0]}", f"{b:,} {units[1]}") == (a == b)
    assert same_entity(f"{a} {units[0]}", f"{-a} {units[0]}") == (a == 0)


@given(
    st.dates(date(1000, 1, 1), date(2100, 1, 1)),
    st.integers(1, 400),
    st.sampled_from(["%B %d, %Y", "%d %b %Y", "%A, %d %B %Y", "%Y/%m/%d", "%d.%m.%Y"]),
)
def test_dates_match_only_if_equal(day, later, form):
    assert same_entity(day.isoformat(), day.strftime(form))
    assert not same_entity(day.isoformat(), (day + timedelta(later)).strftime(form))


def test_a_mention_is_whole_words():
    text = "It flows through Nigeria and NIGER."
    assert text[slice(*mentions(text, "Niger"))] == "NIGER"
    assert mentions(text, "Niger River") is None
