import asyncio
import csv
import logging
from collections import Counter, defaultdict

import pytest
from helpers import read_facts

from pkgx.core.records import Entity
from pkgx.core.resources import bundled
from pkgx.core.walks import Paths
from pkgx.judge import is_entity, mentions
from pkgx.judge.matching import Question
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import Reply

TABLE = bundled("data/facts/world.csv")


@pytest.fixture(scope="module")
def rows():
    with TABLE.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def facts():
    return read_facts(TABLE)


@pytest.fixture(scope="module")
def answers(facts):
    found = defaultdict(dict)
    for fact in facts:
        found[fact.relation][fact.objects[0]] = fact
    return found


def test_it_spans_relations_and_fields(rows, answers):
    assert 600 <= len(rows) <= 700
    assert len(answers) >= 10
    assert min(map(len, answers.values())) >= 5
    fields = Counter(row["field"] for row in rows)
    assert len(fields) >= 3
    assert min(fields.values()) >= 50


def test_each_row_is_a_fact_with_one_answer(rows, facts):
    assert len({(row["subject"], row["relation"]) for row in rows}) == len(rows)
    assert len({fact.question for fact in facts}) == len(facts) == len(rows)


def test_an_entity_has_one_type_and_one_set_of_aliases(rows):
    details = defaultdict(set)
    for row in rows:
        for role in ("subject", "object"):
            details[row[role]].add((row[f"{role}_type"], row[f"{role}_aliases"]))
    assert [name for name, seen in details.items() if len(seen) > 1] == []


def test_facts_link_into_chains_through_many_entities(facts):
    paths = Paths(facts, pivots_as_hops=True)
    assert paths.count(2) >= 700
    assert paths.count(3) >= 300
    onward = Counter(fact.subject for fact in facts)
    through = Counter()
    for fact in facts:
        through[fact.objects[0]] += onward[fact.objects[0]]
    assert len(+through) >= 150
    assert max(through.values()) < 0.03 * paths.count(2)


def test_no_name_is_of_two_answers_to_one_relation(answers):
    for entities in answers.values():
        for one in entities:
            others = Entity(
                name="nobody",
                aliases=[name for other in entities if other != one for name in other.names],
            )
            assert not is_entity(one.name, others), one
            assert not {*one.names} & {*others.names}, one


def test_no_question_names_its_answer(facts):
    for fact in facts:
        names = (name for name in fact.objects[0].names if len(name) > 2)
        assert not any(mentions(fact.question, name) for name in names), fact.question


def test_the_judge_takes_every_answer_by_each_name_and_in_its_statement(answers):
    async def misread():
        judge, found = Judge(), []
        for entities in answers.values():
            for entity, fact in entities.items():
                for reply in (*entity.names, fact.statement):
                    asked = Question(fact.question, entity.type)
                    reading = await judge.read_reply(asked, Reply(reply), [entity])
                    found += [(fact.question, reply)] * (reading.named is not entity)
        return found

    assert asyncio.run(misread()) == []


@pytest.mark.parametrize(
    ("relation", "name", "other"),
    [
        ("currency", "euro", "EUR"),
        ("currency", "Japanese yen", "Yen"),
        ("country", "United States", "USA"),
        ("element", "sodium", "Sodium"),
        ("calling code", "+44", "44"),
        ("city served", "Sevilla", "Seville"),
        ("official language", "Khmer", "Cambodian"),
        ("official language", "Spanish", "Castilian"),
        ("currency", "Chinese yuan", "RMB"),
    ],
)
def test_an_answer_is_right_in_other_words(answers, relation, name, other):
    assert [one.name for one in answers[relation] if is_entity(other, one)] == [name]


def test_no_row_draws_a_warning(caplog):
    with caplog.at_level(logging.WARNING):
        read_facts(TABLE, "table.factors.field.column=field")
    assert caplog.messages == []
