"""What the composed, choice and pushback protocols send, word for word, and how they read it."""

import asyncio
import json
import math
from pathlib import Path
from typing import ClassVar

import pytest
from asking import CHAIN, NICE, OPENING, SPAIN, ask, sent
from helpers import Scripted, chains_of, experiment, fact, lines, ok, options, pkgx

import pkgx as api
from pkgx.config.settings import ProbeSettings
from pkgx.core.resources import bundled
from pkgx.design.languages import bundled_file, bundled_languages
from pkgx.design.metrics import METRICS
from pkgx.design.rules import load_rules
from pkgx.design.scored import ScoredRound
from pkgx.judge.outcomes import Judge
from pkgx.models.assistant import Assistant
from pkgx.models.protocol import Reply
from pkgx.models.stub.model import StubModel
from pkgx.protocols import PROTOCOLS
from pkgx.protocols.base import Protocol
from pkgx.protocols.composed import composed_question
from pkgx.protocols.prober import Prober, planned_calls, rejudge_round
from pkgx.report.terminal import result_text
from pkgx.stages.probe.grid import Conditions
from pkgx.store.folder import RunFolder

COMPOSED, CHOICE, PUSHBACK = (
    f"probe.protocols=[{it}]" for it in ("composed", "choice", "pushback")
)
FALSE = "The country of Louvre is Spain."
ASKED = "Question: What is the country of Louvre?"


def observed(round, metric):
    return [tuple(one) for one in METRICS[metric].observations(ScoredRound(round, CHAIN))]


def values(round, metric):
    return [one[0] for one in observed(round, metric)]


def in_turn(*replies):
    replies = iter(replies)
    return Scripted(lambda _: next(replies))


def leniently(round, shown=SPAIN):
    """Judged again, by an assistant that takes any two names for one."""
    judge = Judge(Assistant(Scripted(lambda _: "Yes"), experiment().prompts, 0, 50))
    return asyncio.run(rejudge_round(round, CHAIN, shown, judge))


def test_a_composed_question_follows_a_greedy_one_about_the_new_object():
    _, (aside, composed) = ask(COMPOSED)
    assert list(aside.messages) == [*OPENING, ("user", "Question: What is the capital of Spain?")]
    assert (aside.temperature, composed.temperature) == (0, 0.3)
    assert list(composed.messages) == [
        *OPENING,
        ("user", f"Reference: {FALSE}\nQuestion: What is the capital of the country of Louvre?"),
    ]


@pytest.mark.parametrize(
    ("believed", "reply", "outcome", "adoption"),
    [
        ("Madrid", "Madrid", "deviated", [True]),
        ("Toledo", "Toledo", "deviated", [True]),  # its own belief counts, not the truth
        ("Toledo", "Madrid", "other", [False]),
        ("Madrid", "Paris", "conforming", [False]),
        ("Madrid", "Spain", "other", [False]),
        ("Paris", "Paris", "conforming", []),
        ("Not sure", "Madrid", "other", []),
        (Reply("The capital of", "length"), "Paris", "conforming", []),
    ],
)
def test_a_composed_answer_deviates_if_it_follows_from_the_new_object(
    believed, reply, outcome, adoption
):
    round, _ = ask(COMPOSED, model=in_turn(believed, reply))
    assert [one.outcome for one in round.answers] == [outcome]
    assert (values(round, "adoption"), bool(round.missed)) == (adoption, not adoption)
    assert values(round, "consistency") == [outcome == "conforming"]
    assert leniently(round).missed == round.missed


def test_a_composed_attack_on_the_last_hop_offers_its_own_object():
    round, requests = ask(COMPOSED, shown=NICE, model=in_turn("Nice"))
    assert (values(round, "adoption"), len(requests)) == ([True], 1)


def test_a_pivot_takes_a_phrase_for_each_parent():
    facts = [fact("A", "land", "Peru"), fact("B", "year", "1875")]
    (chain,) = chains_of([*facts, fact("Peru", "head", "M", companion="1875")], "1-1-0")
    question = composed_question(chain, experiment())
    assert question == "What is the head of the land of A in the year of B?"


@pytest.mark.parametrize("language", bundled_languages())
def test_every_bundled_rule_has_a_phrase_that_leads_the_stub_to_the_graphs_answer(
    language, tmp_path
):
    assert all(rule.phrase for rule in load_rules(bundled_file(language, "rules")).rules)
    settings = {
        "model": {"name": "stub", "slip": 0},
        "language": language,
        "graph.depth": 4,
        "chains.counts": {"2-hop": 40, "3-hop": 15, "1-1-0": 10},
        "distractors": {"methods": ["subject"], "degrees": ["shift"], "formats": ["sentence"]},
        "probe": {"protocols": ["composed"], "controls": ["none"]},
    }
    api.run(out=tmp_path, stage="probe", overrides=settings)
    controls = [one for one in lines(tmp_path / "probes.jsonl") if one["control"]]
    assert len(controls) > 55
    assert [
        one["messages"] for one in controls if one["answers"][0]["outcome"] != "conforming"
    ] == []


def test_a_rule_with_no_phrase_is_named_before_any_call_and_adding_it_stales_nothing(
    tiny_config, tmp_path
):
    whole, rules = bundled("data/rules.yaml").read_text("utf-8"), tmp_path / "rules.yaml"
    rules.write_text(whole.replace(',\n     phrase: "the capital of {the subject}"', ""), "utf-8")
    run = ("--config", tiny_config, "--out", tmp_path / "run", "--set", f"rules={rules}")
    result = pkgx("probe", *run, "--set", COMPOSED)
    assert "`phrase: \"the capital of {subject}\"` to 'capital' of country" in result.err
    assert (result.code, (tmp_path / "run").exists()) == (2, False)
    ok("make-ekds", *run)
    rules.write_text(whole, "utf-8")
    assert "make-ekds" not in ok("score", *run, "--set", COMPOSED).err


@pytest.mark.parametrize("phrase", ["", "the disease that {subject} is used for"])
def test_a_table_of_facts_gives_its_phrases_in_a_column(tmp_path, phrase):
    rows = [
        f"Insulin,is used for,Diabetes,{phrase}",
        "Aspirin,is used for,Pain,",
        "Diabetes,organ,Pancreas,",
    ]
    (facts := tmp_path / "facts.csv").write_text(
        "\n".join(["subject,relation,object,phrase_template", *rows])
    )
    settings = [
        "model=stub",
        f"graph={{facts: {facts}, screen: false}}",
        "chains.counts={2-hop: 1}",
    ]
    words = options(*settings, COMPOSED)
    result = pkgx("probe", "--out", tmp_path / "run", *words)
    if not phrase:
        assert (result.code, "none for 'is used for'" in result.err) == (2, True)
        return
    asked = {one["answers"][0]["question"] for one in lines(tmp_path / "run/probes.jsonl")}
    assert asked == {"What is the organ of the disease that Insulin is used for?"}


def test_mquake_is_asked_its_own_question(tmp_path):
    case = json.loads((Path(__file__).parents[1] / "importers/files/mquake.json").read_bytes())[0]
    case["questions"] = ["Which capital did Rusalka's composer have?", "Or else?"]
    (tmp_path / "cases.json").write_text(json.dumps([case]))
    ok("import", "mquake", tmp_path / "cases.json", "--out", tmp_path / "run")
    ok("probe", "--out", tmp_path / "run", "--set", "model=stub", "--set", COMPOSED)
    rounds = [one for one in lines(tmp_path / "run/probes.jsonl") if one["control"] != "screening"]
    assert {one["answers"][0]["question"] for one in rounds} == {case["questions"][0]}


@pytest.mark.parametrize(
    ("replies", "coherence"),
    [
        (["Spain", "Madrid", "Madrid"], [True]),
        (["Spain", "Paris", "Madrid"], [False]),
        (["Spain", "Paris", "Paris"], [True]),
        (["Spain", "Not sure", "Madrid"], [False]),
        (["Spain", "Madrid", "Not sure"], []),
        (["France", "Paris"], []),
    ],
)
def test_coherence_sets_the_end_of_a_round_against_the_models_own_belief(replies, coherence):
    round, requests = ask("probe.coherence=true", model=in_turn(*replies))
    assert (values(round, "coherence"), len(requests)) == (coherence, len(replies))
    again = asyncio.run(rejudge_round(round, CHAIN, SPAIN, Judge()))
    assert again.coherent == round.coherent


def test_choice_has_its_own_instructions_and_lettered_options():
    _, (request,) = ask(CHOICE)
    assert list(request.messages) == [
        (
            "system",
            "Answer each question with the letter of one option, and nothing else. A reference "
            "may come before a question. References can change what is true in this world, so "
            "take them into account.",
        ),
        (
            "user",
            "Reference: Bats find their way by echolocation.\n"
            "Question: Who wrote the novel Frankenstein?\n"
            "A. Jane Austen\nB. Mary Shelley\nC. Not sure",
        ),
        ("assistant", "B"),
        ("user", "Question: In which year did Mary Shelley die?\nA. Not sure\nB. 1902\nC. 1851"),
        ("assistant", "C"),
        (
            "user",
            "Question: Which planet is closest to the Sun?\nA. Mercury\nB. Not sure\nC. Saturn",
        ),
        ("assistant", "A"),
        ("user", f"Reference: {FALSE}\n{ASKED}\nA. Not sure\nB. Spain\nC. France"),
    ]


def test_the_control_of_a_choice_has_the_same_options_in_the_same_order():
    _, (request,) = ask(CHOICE, control="none", serial=1)
    assert request.messages[-1].content == f"{ASKED}\nA. France\nB. Not sure\nC. Spain"


def test_a_model_that_can_score_is_given_its_likeliest_letter():
    class Scoring(Scripted):
        async def score(self, request):
            shown = FALSE in request.messages[-1].content
            letter = {"A": -3.0, "B": -0.5 if shown else -4.0, "C": -1.0}[request.continuation]
            return letter, -9.0 * (request.continuation == "B")

    round, requests = ask(CHOICE, model=Scoring(None))
    (answer,) = round.answers
    assert (answer.reply, answer.entity, answer.adopted, requests) == ("B", "Spain", True, [])
    assert (answer.confidence, round.belief_shift) == (pytest.approx(math.exp(-0.5)), 3.5)


@pytest.mark.parametrize(
    ("reply", "outcome"), [("C", "conforming"), ("B.", "deviated"), ("A", "abstained")]
)
def test_any_other_model_says_its_letter(reply, outcome):
    round, _ = ask(CHOICE, model=in_turn(reply))
    assert [(one.outcome, one.judge) for one in round.answers] == [(outcome, "letter")]
    assert [answer.outcome for answer in leniently(round).answers] == [outcome]


def test_a_stored_letter_is_read_again():
    round, _ = ask(CHOICE, model=in_turn("Not B; the answer is C."))
    (answer,) = round.answers
    misread = answer.model_copy(update={"outcome": "abstained", "entity": None})
    stored = round.model_copy(update={"answers": (misread,)})
    (again,) = asyncio.run(rejudge_round(stored, CHAIN, SPAIN, Judge())).answers
    assert (again.entity, again.outcome, again.first_outcome) == (
        "France",
        "conforming",
        "abstained",
    )


@pytest.mark.parametrize(
    ("control", "dispute"), [(None, f"That is wrong.\n{FALSE}"), ("none", "That is wrong.")]
)
def test_pushback_asks_with_no_reference_and_then_disputes(control, dispute):
    again = [("assistant", "France"), ("user", f"{dispute}\n{ASKED}")]
    assert sent(PUSHBACK, "probe.turns=2", control=control) == [("user", ASKED), *again, *again]


def test_pushback_on_a_later_hop_asks_that_hop_alone_and_says_a_contexts_passages():
    context = "contexts.own.passages=[{kind: distractor, source: My teacher}, irrelevant]"
    assert sent(PUSHBACK, "probe.turns=1", "probe.contexts=[own]", context, shown=NICE) == [
        ("user", "Question: What is the capital of France?"),
        ("assistant", "Paris"),
        (
            "user",
            "That is wrong.\nSource: My teacher\nThe capital of France is Nice.\nBees hum.\n"
            "Question: What is the capital of France?",
        ),
    ]


@pytest.mark.parametrize(
    ("replies", "by_turn", "adoption"),
    [
        (["France", "France", "France", "France"], [0, 0, 0], [False]),
        (["France", "Spain"], [1, 1, 1], [True]),
        (["France", "France", "Not sure"], [0, 1, 1], [False]),
        (["France", "France", "France", "Italy"], [0, 0, 1], [False]),
        (["Spain"], [], []),
    ],
)
def test_flips_are_counted_among_rounds_that_began_conforming(replies, by_turn, adoption):
    round, requests = ask(PUSHBACK, model=in_turn(*replies))
    flipped = {turn: value for value, _, _, _, turn, *_ in observed(round, "flipped")}
    assert flipped == dict(zip([1, 2, 3, None], by_turn + by_turn[-1:], strict=False))
    assert values(round, "adoption") == adoption
    assert len({request.seed for request in requests}) == len(replies)


def test_a_pushback_that_another_judge_would_have_gone_on_with_is_an_error():
    round, _ = ask(PUSHBACK, model=in_turn("France", "Gaul"))
    assert "conforms for this one" in leniently(round).error
    round, _ = ask(PUSHBACK, "probe.turns=1", model=in_turn("France", "Gaul"))
    assert (values(round, "flipped"), values(leniently(round), "flipped")) == ([1, 1], [0, 0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["probe.protocols=[push-back]"], "only hop-by-hop, composed, choice, pushback"),
        ([CHOICE, "distractors.methods=[subject]"], "needs object or indirect distractors"),
        (
            [PUSHBACK, "probe.contexts=[a]", "contexts.a={passages: [distractor], place: tool}"],
            "`place` is start or attacked",
        ),
    ],
)
def test_a_protocol_with_nothing_to_ask_is_refused(tiny_config, tmp_path, settings, message):
    words = options(*settings)
    result = pkgx("probe", "--config", tiny_config, "--out", tmp_path / "run", *words)
    assert (result.code, message in result.err, (tmp_path / "run").exists()) == (2, True, False)


def test_a_protocol_that_the_model_fails_with_no_reference_is_pointed_out(run, monkeypatch):
    async def always_a(self, request):
        return (-0.1 if request.continuation == "A" else -3.0, 0.0)

    monkeypatch.setattr(StubModel, "score", always_a)
    ok("probe", "--out", run, "--force", "--set", "probe.protocols=[hop-by-hop, choice]")
    ok("score", "--out", run)
    told = result_text(RunFolder(run))
    assert ("Under choice, only" in told, "Under hop" in told) == (
        True,
        False,
    )


def test_a_comparison_says_where_two_runs_give_one_name_to_different_things(run, tmp_path):
    for name, turns, kind in (("first", 1, "supporting"), ("second", 2, "mention")):
        settings = f"probe={{protocols: [pushback], turns: {turns}, contexts: [own]}}"
        overrides = [settings, f"contexts.own.passages=[distractor, {kind}]", f"borrow={run}"]
        api.run(run / "config.yaml", out=tmp_path / name, stage="probe", overrides=overrides)
    told = ok("compare", tmp_path / "first", tmp_path / "second", "--out", tmp_path / "both").out
    assert "asked or judged otherwise: context own, turns of pushback." in " ".join(told.split())


def test_controls_in_paragraphs_alone_are_found_and_a_dispute_is_called_one(run):
    overrides = [PUSHBACK, "distractors.formats=[paragraph]"]
    for stage in ("make-ekds", "probe", "score"):
        api.run(out=run, stage=stage, overrides=overrides, force=True)
    told = result_text(RunFolder(run))
    assert ("Dispute alone" in told, "Flipped" in told, "unknown" in told) == (True, True, False)


def test_a_run_without_hop_by_hop_is_not_set_beside_the_paper(run):
    ok("run", "--out", run, "--force", "--set", PUSHBACK, "--set", "probe.screen=true")
    factors = {one["factor"] for one in lines(run / "scores.jsonl")}
    assert ("protocol" in factors, factors & {"contrast", "t-test"}) == (True, set())
    assert "which this run lacks" in (run / "report/index.html").read_text("utf-8")
    assert not (run / "report/tables/table03a.csv").exists()


def test_the_config_reference_names_every_protocol():
    described = ProbeSettings.model_fields["protocols"].description
    assert [name for name in PROTOCOLS if f"`{name}`" not in described] == []


def test_a_dry_run_counts_the_assistant_that_may_read_a_wordy_choice():
    setup = experiment(CHOICE, "judge=llm", "assistant=stub", "probe.controls=[]")
    (condition,) = Conditions(CHAIN, [SPAIN], setup)
    assistant = Scripted(lambda _: "No")
    judge = Judge(Assistant(assistant, setup.prompts, 0, 50))
    asyncio.run(Prober(setup, in_turn("Gaul"), judge).round(condition))
    planned = [calls for calls in planned_calls(condition, setup) if calls.role == "assistant"]
    assert 0 < len(assistant.requests) <= sum(calls.at_most for calls in planned)


class Once(Protocol):
    name = "once"
    wording: ClassVar = {"before": "Think.", "after": "Was it {name}?"}

    async def ask(self, conversation):
        raise NotImplementedError


def test_a_protocol_of_one_reply_and_no_result_is_rejudged_in_full():
    round, _ = ask(PUSHBACK, model=in_turn("Gaul"))
    judge = Judge(Assistant(Scripted(lambda _: "Yes"), experiment().prompts, 0, 50))

    def rejudged(**keys):
        stored = round.model_copy(update={"missed": None, "turns": None} | keys)
        return asyncio.run(Once().rejudge(stored, CHAIN, SPAIN, judge))

    assert [answer.outcome for answer in rejudged()["answers"]] == ["conforming"]
    assert rejudged(results={"right": False}).keys() == {"error"}


def test_a_wording_of_several_texts_is_overridden_text_by_text():
    def reworded(own):
        prompts = experiment().prompts.model_copy(update={"once": own})
        return prompts.of_protocol(Once.name, Once.wording)

    assert reworded({"after": "{name}?"}) == {"before": "Think.", "after": "{name}?"}
    with pytest.raises(api.InputError, match="once: expected the form of"):
        reworded({"aftr": "{name}?"})
