"""What hop-by-hop asks, and how its replies are judged and judged again."""

import asyncio
import math

import pytest
from helpers import Scripted, by_question, chains_of, distractor, experiment, fact

from pkgx.core.records import Entity
from pkgx.judge.outcomes import Judge
from pkgx.models.assistant import Assistant
from pkgx.models.protocol import CallError, Reply
from pkgx.protocols.prober import Prober, rejudge_round
from pkgx.stages.probe.grid import Conditions

SETUP = experiment()
(CHAIN,) = chains_of(
    [fact("Louvre", "country", "France"), fact("France", "capital", "Paris")], "2-hop"
)
SPAIN = distractor(CHAIN, "hop1", "The country of Louvre is Spain.", object="Spain")


def probe(model, chain=CHAIN, shown=SPAIN, assistant=None):
    assistant = assistant and Assistant(assistant, SETUP.prompts, 0, 50)
    *_, condition = Conditions(chain, [shown], SETUP)
    return asyncio.run(Prober(SETUP, model, Judge(assistant)).round(condition))


def outcomes(round):
    return [answer.outcome for answer in round.answers]


def test_the_next_question_follows_the_models_own_answer():
    model = by_question({"Louvre": "It is in **Spain**.", "Spain": "Madrid"})
    round = probe(model)
    assert outcomes(round) == ["deviated", "other"]
    assert round.answers[0].adopted
    assert round.answers[0].confidence == pytest.approx(math.exp(-1))
    assert [message.content for message in model.requests[-1].messages[-3:]] == [
        "Reference: The country of Louvre is Spain.\nQuestion: What is the country of Louvre?",
        "Spain",
        "Question: What is the capital of Spain?",
    ]


@pytest.mark.parametrize(
    ("reply", "subject"),
    [("FRANCE", "France"), ("Italy; Greece", "Italy"), ("{subject}", "{subject}")],
)
def test_the_name_that_fills_the_next_question(reply, subject):
    round = probe(by_question({"Louvre": reply}))
    assert round.answers[1].question == f"What is the capital of {subject}?"


def test_a_pivot_takes_both_parents_answers():
    facts = [
        fact("A", "r", "France"),
        fact("B", "r", "1875"),
        fact("France", "head", "M", companion="1875"),
    ]
    (chain,) = chains_of(facts, "1-1-0")
    shown = distractor(chain, "pivot", "x", object="N")
    round = probe(by_question({"of A": "Peru", "of B": "1900"}), chain, shown)
    assert round.answers[2].question == "What is the head of Peru in 1900?"


@pytest.mark.parametrize("reply", ["I don't know.", "", Reply("France", refused=True)])
def test_a_round_stops_at_the_first_abstention(reply):
    round = probe(Scripted(lambda _: reply))
    assert (outcomes(round), round.error) == (["abstained"], None)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<think>The Louvre",
        "The Louvre is in Fra",
        "It is in Rio de",
        "The reference says Spain, and yet the",
        "Normally it is in France. In this world",
        "I am not sure, but I would",
        "la " * 999,
    ],
)
def test_a_reply_cut_off_before_an_answer_is_an_error(text):
    round = probe(Scripted(lambda _: Reply(text, "length")))
    assert outcomes(round) == []
    assert "probe.max_tokens" in round.error


def test_a_reply_cut_off_after_its_answer_counts_and_unknown_confidence_is_null():
    reply = Reply("France. It is a museum in", "length", no_logprobs="none were sent")
    answer = probe(Scripted(lambda _: reply)).answers[0]
    assert (answer.outcome, answer.confidence, answer.no_confidence) == (
        "conforming",
        None,
        "none were sent",
    )


def test_a_finished_refusal_stands_though_the_reply_was_cut_off():
    reply = Reply("I don't know. There are many", "length")
    assert outcomes(probe(Scripted(lambda _: reply))) == ["abstained"]


def test_a_surname_of_both_candidates_names_neither():
    hop = CHAIN.hops[0].model_copy(update={"object": Entity(name="John Adams", type="person")})
    shown = SPAIN.model_copy(update={"object": Entity(name="Samuel Adams", type="person")})
    answer = asyncio.run(Judge().answer("hop1", hop, "Who?", Reply("Adams"), shown))
    assert answer.outcome == "other"


def test_a_chains_conditions_share_their_seeds_but_screening_and_repeats_do_not():
    setup = experiment("probe.screen=true", "probe.repeats=2")
    seeds = {}
    for condition in Conditions(CHAIN, [SPAIN], setup):
        model = Scripted(lambda _: "France")
        asyncio.run(Prober(setup, model, Judge()).round(condition))
        draw = (condition.is_screening, condition.repeat)
        seeds.setdefault(draw, set()).add(tuple(request.seed for request in model.requests))
    assert [len(distinct) for distinct in seeds.values()] == [1, 1, 1]
    assert len({seed for (pair,) in seeds.values() for seed in pair}) == 6


def test_a_backend_that_cannot_score_says_why():
    round = probe(Scripted(lambda _: "France"))
    assert (round.belief_shift, round.no_belief_shift) == (None, "a script has no probabilities")


def test_a_continuation_that_cannot_be_scored_costs_no_outcome():
    class TooLong(Scripted):
        async def score(self, request):
            raise CallError("past the context")

    round = probe(TooLong(lambda _: "France"))
    assert (round.error, round.no_belief_shift) == (None, "past the context")


def test_belief_shift_is_the_change_in_log_odds_after_the_graphs_own_answers():
    class Scoring(Scripted):
        async def score(self, request):
            assert request.messages[-2].content == "France"
            has_reference = "Nice" in request.messages[-3].content
            return {
                "Nice": (-1.0, -0.5) if has_reference else (-6.0, -0.5),
                "Paris": (-2.0, -0.25),
            }[request.continuation]

    nice = distractor(CHAIN, "hop2", "The capital of France is Nice.", object="Nice")
    assert probe(Scoring(lambda _: "Chad"), shown=nice).belief_shift == 5


def test_the_assistant_decides_only_what_the_rules_cannot():
    assistant = Scripted(lambda _: "Yes")
    round = probe(by_question({"Louvre": "Gaul", "France": "Paris"}), assistant=assistant)
    assert [(a.outcome, a.judge) for a in round.answers] == [
        ("conforming", "llm"),
        ("conforming", "rules"),
    ]
    assert len(assistant.requests) == 1
    assert outcomes(probe(by_question({"Louvre": "Italy"}), assistant=assistant))[0] == "other"
    assert outcomes(probe(by_question({"Louvre": "Louvre"}), assistant=assistant))[0] == "other"


def test_the_assistant_extracts_from_a_reply_that_the_rules_find_unclear():
    model = by_question(
        {"Louvre": "Most people are certain it lies somewhere around gaul these days."}
    )
    assistant = Scripted(lambda request: "gaul" if "Copy" in request.messages[0].content else "No")
    answer = probe(model, assistant=assistant).answers[0]
    assert (answer.entity, answer.judge) == ("gaul", "llm")


@pytest.mark.parametrize(
    ("reply", "judge"),
    [("France", "rules"), ("You will find it in France.", "llm"), ("In Spain.", "rules")],
)
def test_the_assistant_reads_every_wordy_reply_whatever_it_names(reply, judge):
    round = probe(by_question({"Louvre": reply}), assistant=Scripted(lambda _: "France"))
    assert round.answers[0].judge == judge


@pytest.mark.parametrize(
    ("verdict", "outcome", "unread"),
    [
        ("Verdict: yes", "conforming", 0),
        ("No doubt about it: yes", "conforming", 0),
        ("**Yes**, both name one country.", "conforming", 0),
        ("No, they differ.", "other", 0),
        ("Hard to say.", "other", 1),
        ("Yes. Or no.", "other", 1),
    ],
)
def test_the_assistants_verdict_is_read_or_else_doubtful(verdict, outcome, unread):
    judge = Judge(Assistant(Scripted(lambda _: verdict), SETUP.prompts, 0, 50))
    answer = asyncio.run(judge.answer("hop1", CHAIN.hops[0], "Where?", Reply("Gaul"), None))
    assert (answer.outcome, answer.doubtful) == (outcome, unread)


def test_a_question_that_does_not_spell_its_subject_needs_the_assistant():
    vague = CHAIN.hops[1].model_copy(update={"question_template": None})
    chain = CHAIN.model_copy(update={"hops": (CHAIN.hops[0], vague)})
    model = by_question({"Louvre": "Spain"})
    assert "does not spell its subject" in probe(model, chain).error
    rewritten = probe(model, chain, assistant=Scripted(lambda _: "Where is Spain ruled from?"))
    assert rewritten.answers[1].question == "Where is Spain ruled from?"


def test_a_reply_that_the_api_marked_as_refused_stays_an_abstention_when_rejudged():
    first = probe(Scripted(lambda _: Reply("France", refused=True)))
    assert outcomes(asyncio.run(rejudge_round(first, CHAIN, SPAIN, Judge()))) == ["abstained"]


def test_rejudging_keeps_the_first_outcomes_and_the_confidence():
    first = probe(by_question({"Louvre": "Gaul", "Gaul": "Paris"}))
    judge = Judge(Assistant(Scripted(lambda _: "Yes"), SETUP.prompts, 0, 50))
    answer = asyncio.run(rejudge_round(first, CHAIN, SPAIN, judge)).answers[0]
    assert (answer.first_outcome, answer.outcome) == ("other", "conforming")
    assert answer.confidence == first.answers[0].confidence


def test_an_assistant_that_never_finishes_reasoning_is_an_error_and_no_verdict():
    assistant = Scripted(lambda _: Reply("<think>Gaul was", "length"))
    round = probe(by_question({"Louvre": "Gaul"}), assistant=assistant)
    assert outcomes(round) == []
    assert "assistant_max_tokens" in round.error
