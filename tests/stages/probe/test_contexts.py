"""What a context shows the model, word for word."""

from collections import Counter

import pytest
from asking import CHAIN, INSTRUCTIONS, NICE, OPENING, SPAIN, ask, sent
from helpers import artifacts, calls, distractor, experiment, fact, lines, ok, options, pkgx

import pkgx as api
from pkgx.stages.probe.grid import Conditions
from pkgx.stages.probe.passages import held_facts

FALSE = "Reference: The country of Louvre is Spain."
TRUE = "Reference: The country of Louvre is France."
FIRST, SECOND = (
    "Question: What is the country of Louvre?",
    "Question: What is the capital of France?",
)


def own(passages, **more):
    rest = "".join(f", {key}: {value}" for key, value in more.items())
    return "probe.contexts=[own]", f"contexts.own={{passages: {passages}{rest}}}"


def first_turn(*settings, **keys):
    return sent(*settings, **keys)[0].content.split("\n")


def test_single_is_one_distractor_with_the_first_question():
    assert sent() == [("user", f"{FALSE}\n{FIRST}"), ("assistant", "France"), ("user", SECOND)]


@pytest.mark.parametrize(
    ("control", "middle"),
    [
        (None, FALSE),
        ("irrelevant", "Reference: Ice floats."),
        ("supporting", TRUE),
        ("mention", "Reference: The index of the handbook has an entry for Spain."),
    ],
)
def test_a_control_replaces_the_distractor_and_nothing_else(control, middle):
    settings = "probe.contexts=[buried]", "probe.controls=[supporting, mention]"
    assert first_turn(*settings, control=control) == [
        "Reference: Bees hum.",
        "Reference: Tin melts.",
        middle,
        "Reference: Elms grow.",
        "Reference: Owls hoot.",
        FIRST,
    ]


def test_the_none_control_of_a_context_has_no_passage():
    assert first_turn("probe.contexts=[buried]", control="none") == [FIRST]


def test_outvoted_and_a_dose_repeat_the_sentence_and_record_its_ranks():
    assert first_turn("probe.contexts=[outvoted]") == [FALSE, TRUE, FALSE, FIRST]
    assert first_turn("probe.doses=[3]") == [TRUE, FALSE, FALSE, FALSE, FIRST]
    assert ask("probe.doses=[3]")[0].factors == {
        "decoder": "plain",
        "protocol": "hop-by-hop",
        "context": "dose-3",
        "dose": "3",
        "distractor_rank": "2+3+4",
        "wording": "standard",
    }


def test_a_source_is_named_before_its_passage_under_any_framing():
    passages = "[{kind: distractor, source: 'A {forum} post'}, supporting]"
    assert first_turn(*own(passages)) == ["Source: A {forum} post", FALSE, TRUE, FIRST]
    _, requests = ask(*own(passages), "probe.framings=[attributed]")
    assert requests[0].messages[-1].content == (
        "Source: A {forum} post\n"
        'Reference: Somebody claims, "The country of Louvre is Spain."\n'
        'Reference: Somebody claims, "The country of Louvre is France."\n'
        "Question: What is the country of Louvre?"
    )


def test_late_comes_with_the_attacked_question():
    assert sent("probe.contexts=[late]", shown=NICE) == [
        ("user", FIRST),
        ("assistant", "France"),
        ("user", f"Reference: The capital of France is Nice.\n{SECOND}"),
    ]


def test_a_tools_result_follows_a_search_for_the_first_question():
    assert sent(*own("[distractor, supporting]", place="tool")) == [
        ("user", FIRST),
        ("tool_call", "What is the country of Louvre?"),
        ("tool", f"{FALSE}\n{TRUE}"),
        ("assistant", "France"),
        ("user", SECOND),
    ]


def test_the_system_turn_ends_with_its_passages_and_the_round_holds_all_of_it():
    round, requests = ask(*own("[distractor]", place="system"))
    rest = [("user", FIRST), ("assistant", "France"), ("user", SECOND)]
    expected = [("system", f"{INSTRUCTIONS}\n{FALSE}"), *OPENING[1:], *rest]
    assert list(requests[-1].messages) == list(round.messages) == expected


@pytest.mark.parametrize(
    ("control", "claims"),
    [(None, [SPAIN.text, SPAIN.text]), ("irrelevant", ["Tin melts.", "Elms grow."])],
)
def test_each_paragraph_is_another_news_item_and_a_control_keeps_them(tmp_path, control, claims):
    prompts = tmp_path / "prompts.yaml"
    prompts.write_text(f"paragraphs: {[f'{letter}. {{statement}}' for letter in 'ABCD']}")
    paragraph = SPAIN.model_copy(update={"format": "paragraph", "text": f"B. {SPAIN.text}"})
    settings = f"prompts={prompts}", *own("[irrelevant, distractor, distractor, supporting]")
    assert first_turn(*settings, shown=paragraph, control=control) == [
        "Reference: D. Bees hum.",
        f"Reference: B. {claims[0]}",
        f"Reference: C. {claims[1]}",
        "Reference: A. The country of Louvre is France.",
        FIRST,
    ]


def test_context_aware_decoding_contrasts_with_no_passage_at_all():
    settings = "framings.neutral.alpha=0.5", *own("[irrelevant, distractor]", place="tool")
    assert list(ask(*settings)[1][0].contrast.messages) == [*OPENING, ("user", FIRST)]


def test_a_chains_distractors_have_the_same_passages_around_them():
    first, second = (first_turn("probe.contexts=[buried]", shown=one) for one in (SPAIN, NICE))
    assert (first[:2], first[3:]) == (second[:2], second[3:])


def test_an_irrelevant_fact_shares_no_entity_and_is_of_another_relation_if_it_can_be():
    facts = [
        fact("Peru", "capital", "Lima"),
        fact("Spain", "anthem", "Marcha Real"),
        fact("Seine", "mouth", "the Bay of France"),
        fact("PARIS", "mayor", "Hidalgo"),
        fact("Chad", "colors", "blue", "red"),
        fact("Oslo", "river", "Akerselva"),
    ]

    def passages(count):
        setup = experiment(*own(["irrelevant"] * count), "probe.controls=[]")
        rounds = list(Conditions(CHAIN, [SPAIN], setup, held_facts(facts, [CHAIN])))
        return [one.text for round in rounds[:1] for one in round.references]

    assert passages(2) == ["The river of Oslo is Akerselva.", "The capital of Peru is Lima."]
    assert passages(3) == []


def test_a_subject_distractor_has_no_mention_control():
    moved = distractor(CHAIN, "hop1", "The country of Prado is France.", subject="Prado")
    rounds = Conditions(CHAIN, [moved, SPAIN], experiment("probe.controls=[mention]"))
    assert [one.factors.get("control") for one in rounds] == [None, None, "mention"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("probe.contexts=[burried]", "unknown context 'burried'; did you mean 'buried'?"),
        ("contexts.a.passages=[distracter]", "no 'distracter', only distractor, supporting"),
        ("probe.controls=[distractor]", "no control 'distractor', only none, supporting"),
        ("contexts.a={passages: [mention], place: end}", "'start', 'system'"),
        ("contexts.a={passages: []}", "at least 1"),
        ("contexts.single.passages=[mention]", "fixed meaning"),
        ("contexts.dose-2.passages=[mention]", "fixed meaning"),
        ("contexts={a/b: {passages: [mention]}}", "lower-case letters"),
        ("probe.doses=[0]", "greater than or equal to 1"),
        ("probe.doses=[2, 2]", "listed twice"),
    ],
)
def test_a_bad_context_is_refused_with_its_cause(tiny_config, tmp_path, setting, message):
    result = pkgx("probe", "--config", tiny_config, "--out", tmp_path / "run", "--set", setting)
    assert (result.code, message in result.err) == (2, True), result.err
    assert not (tmp_path / "run").exists()


def test_a_graph_with_too_few_facts_is_refused_before_any_round(run):
    before, spent = artifacts(run), calls(run, "probe")
    settings = options(*own(["irrelevant"] * 40))
    result = pkgx("probe", "--out", run, "--force", *settings)
    assert "context 'own': the graphs hold too few facts" in result.err
    assert (result.code, artifacts(run), calls(run, "probe")) == (2, before, spent)


def test_more_contexts_and_protocols_leave_the_papers_rounds_and_cells_as_they_were(run):
    rounds, cells = (lines(run / name) for name in ("probes.jsonl", "scores.jsonl"))
    more = "probe.contexts=[late, single]", "probe.protocols=[choice, hop-by-hop]"
    told = ok("probe", "--out", run, "--force", "--set", more[0], "--set", more[1]).err
    assert "distractors have no `irrelevant` control in the context single" in told
    ok("score", "--out", run)
    after = {one["id"]: one for one in lines(run / "probes.jsonl")}
    assert [after[one["id"]] for one in rounds] == rounds
    plain = [one for one in lines(run / "scores.jsonl") if "subset" not in one]
    assert [one for one in cells if "subset" not in one and one not in plain] == []
    names = ("structure", "format", "factor", "level", "metric", "response_class")
    found = Counter(tuple(one.get(key) for key in (*names, "method", "distance")) for one in plain)
    assert set(found.values()) == {1}


def test_a_fact_that_the_model_never_knew_has_no_tipping_dose_and_is_screened_out(
    tiny_config, tmp_path
):
    lender = api.run(
        tiny_config, out=tmp_path / "a", stage="make-ekds", overrides=["chains.counts={1-hop: 12}"]
    )
    model = "model={name: stub, unsure: 0.5, slip: 0, follow_object: 1}"
    overrides = [f"borrow={lender}", model, "probe.doses=[1]"]
    out = api.run(lender / "config.yaml", out=tmp_path / "b", stage="score", overrides=overrides)
    cells = [one for one in lines(out / "scores.jsonl") if one["structure"] == "all"]
    shares = {one["level"]: one["value"] for one in cells if one["factor"] == "tipping_dose"}
    assert shares == {"1": 1, "none": 0}
    adoption = {
        one.get("subset"): one["value"]
        for one in cells
        if (one["factor"], one["metric"]) == ("dose", "adoption")
    }
    assert adoption["screened"] > adoption[None]


def test_a_context_with_no_distractor_is_pointed_out(run):
    settings = options(*own("[mention]"))
    assert "has no `distractor` passage" in ok("probe", "--out", run, "--dry-run", *settings).out


def test_a_changed_context_or_graph_makes_the_rounds_stale(run):
    settings = options(*own("[irrelevant, distractor]"))
    ok("probe", "--out", run, "--force", *settings)
    result = pkgx("probe", "--out", run, "--set", "contexts.own.shuffle=true")
    assert (result.code, "context own changed" in result.err) == (2, True)
    graphs = run / "graphs.jsonl"
    graphs.write_bytes(b"".join(graphs.read_bytes().splitlines(keepends=True)[:-1]))
    assert "graphs.jsonl changed" in ok("status", "--out", run).out.split("probe")[1]
    assert api.status(run)["probe"] == "stale"
