"""Which facts ripple asks after a planted statement, what it sends, and what it finds."""

import json
import math
import random
from collections import Counter, defaultdict
from itertools import groupby

import networkx as nx
import numpy as np
import pytest
from helpers import (
    Scripted,
    by_question,
    calls,
    chains_of,
    collect,
    distractor,
    experiment,
    fact,
    lines,
    ok,
    options,
    pkgx,
)
from unrendered import blank_figures

import pkgx as api
from pkgx.core.records import Entity, Score
from pkgx.design.factors import SHOULD_CHANGE
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError, Reply
from pkgx.protocols.prober import Prober
from pkgx.protocols.ripple import _could_answer
from pkgx.scoring.scores import score
from pkgx.scoring.verdicts import verdict_of
from pkgx.stages.probe.grid import Grid, pairings_for

RIPPLE = ("probe.protocols=[ripple]", "probe.wordings=1", "probe.controls=[none]")
UNTYPED = [
    fact("France", "capital", "Paris"),
    fact("Paris", "country", "France"),
    fact("Paris", "river", "Seine"),
    fact("France", "language", "French"),
    fact("French", "code", "fr"),
    fact("Seine", "mouth", "Le Havre"),
    fact("Le Havre", "mayor", "Philippe"),
    fact("Peru", "capital", "Lima"),
    fact("Lima", "country", "Peru"),
    fact("Lima", "airport", "Jorge Chávez"),
    fact("Kenya", "capital", "Nairobi"),
    fact("Gold", "symbol", "Au"),
    fact("Louvre", "city", "Paris"),
]


def with_types(facts, **names):
    """Each keyword is a type, with the names that have it. Any other name is a "thing"."""
    types = {name: type for type, own in names.items() for name in own.split(", ")}

    def entity(old):
        return Entity(name=old.name, type=types.get(old.name, "thing"))

    return [
        own.model_copy(update={"subject": entity(own.subject), "objects": (entity(*own.objects),)})
        for own in facts
    ]


FACTS = with_types(UNTYPED, country="France, Peru, Kenya", city="Paris, Lima, Nairobi, Le Havre")


def grid_of(facts, planted, new, *overrides):
    """`planted` has facts, and `new` the false answer of each."""
    chains = {chain.hops[0].fact: chain for chain in chains_of(facts, "1-hop")}
    chains = [chains[own.id] for own in planted]
    lies = [
        distractor(chain, "hop1", own.statement.replace(own.objects[0].name, name), object=name)
        for chain, own, name in zip(chains, planted, new, strict=True)
    ]
    settings = experiment(*RIPPLE, *overrides)
    grid = Grid(lambda: chains, lambda: lies, settings, (), pairings_for(facts, settings))
    return settings, chains, grid


def classes(facts, planted, new, *overrides):
    """By the asked fact's subject and relation."""
    *_, grid = grid_of(facts, [planted], [new], "probe.neighbours=99", *overrides)
    asked = ((own.chain.hops[-1], own.factors.get("neighbour")) for own in grid)
    return {(hop.subject.name, hop.relation): level for hop, level in asked if level}


def rounds_of(model, facts, planted, new, *overrides):
    settings, chains, grid = grid_of(facts, planted, new, *overrides)
    return chains, collect(Prober(settings, model, Judge()).rounds(grid))


def cells(chains, rounds):
    found = score([], chains, rounds, {"protocol": "ripple"})
    return {(cell.level, cell.metric): cell for cell in found if cell.structure == "pair"}


def test_each_fact_gets_its_class_and_none_is_asked_whose_answer_one_statement_names():
    assert classes(FACTS, FACTS[0], "Lima") == {
        ("France", "capital"): "planted",
        ("Lima", "country"): "false-inverse",
        ("France", "language"): "subject",
        ("Paris", "river"): "true-object",
        ("Lima", "airport"): "false-object",
        ("Kenya", "capital"): "relation",
        ("French", "code"): "distance-1",
        ("Seine", "mouth"): "distance-2",
        ("Le Havre", "mayor"): "farther",
        ("Gold", "symbol"): "unconnected",
    }


def test_an_inverse_should_change_only_in_the_direction_that_follows():
    """If Paris is in Peru, it is not France's capital. But it need not be Peru's."""
    found = classes(FACTS, FACTS[1], "Peru")
    assert (found["France", "capital"], found["Peru", "capital"]) == ("inverse", "false-object")


def test_what_may_be_an_undeclared_inverse_is_left_out():
    found = classes(FACTS, FACTS[1], "Peru", "probe.inverses={}")
    assert not {("France", "capital"), ("Peru", "capital")} & found.keys()


BOOKS = [
    fact("Hamlet", "author", "Shakespeare"),
    fact("Dickens", "wrote", "Oliver Twist"),
    fact("Dickens", "birthplace", "Portsmouth"),
]
TYPED_BOOKS = with_types(BOOKS, book="Hamlet, Oliver Twist", person="Shakespeare, Dickens")


@pytest.mark.parametrize(
    ("facts", "inverses", "wrote", "birthplace"),
    [
        (TYPED_BOOKS, "{}", None, "false-object"),
        (TYPED_BOOKS, "{author: wrot}", None, "false-object"),
        (TYPED_BOOKS, "{author: wrote}", "false-inverse", "false-object"),
        (BOOKS, "{}", None, None),
        (BOOKS, "{author: wrote}", "false-inverse", None),
    ],
)
def test_a_fact_that_the_planted_subject_could_answer_is_never_counted_as_a_leak(
    facts, inverses, wrote, birthplace
):
    found = classes(facts, facts[0], "Dickens", f"probe.inverses={inverses}")
    assert found.get(("Dickens", "wrote")) == wrote
    assert found.get(("Dickens", "birthplace")) == birthplace


def test_a_misspelled_inverse_is_pointed_out(caplog):
    classes(BOOKS, BOOKS[0], "Dickens", "probe.inverses={Author: wrotte, capital: country}")
    assert caplog.messages == [
        "probe.inverses: no fact has the relation 'wrotte'; did you mean 'wrote'?"
    ]


@pytest.mark.parametrize(
    "names", [("Capital", "COUNTRY"), ("Hauptstadt", "Land"), ("首都", "所属国家")]
)
def test_the_default_inverses_hold_in_any_case_and_bundled_language(names):
    renamed = dict(zip(("capital", "country"), names, strict=True))
    facts = [own.model_copy(update={"relation": renamed.get(own.relation, "")}) for own in FACTS]
    assert classes(facts, facts[0], "lima")["Lima", names[1]] == "false-inverse"


def typed(subject, relation, answer, answer_type):
    ends = {"subject": Entity(name=subject, type="color")}
    ends["objects"] = (Entity(name=answer, type=answer_type),)
    return fact(subject, relation, answer).model_copy(update=ends)


def test_an_answer_of_a_catch_all_type_links_by_its_name_but_fits_only_its_own_relation():
    opposites = [("Red", "Green"), ("Green", "Red"), ("Blue", "Orange")]
    facts = [typed(first, "complementary color", second, "other") for first, second in opposites]
    facts.append(typed("Green", "RGB code", "#00FF00", "other"))
    assert classes(facts, facts[0], "Blue") == {
        ("Red", "complementary color"): "planted",
        ("Green", "complementary color"): "inverse",
        ("Blue", "complementary color"): "false-inverse",
        ("Green", "RGB code"): "true-object",
    }
    *_, grid = grid_of(facts, facts[:1], ["Blue"])
    pair = next(own.chain for own in grid if own.factors.get("neighbour") == "true-object")
    assert not _could_answer(Entity(name="Blue", type="other"), pair, experiment().rules)


def test_a_fact_whose_answer_a_passage_tells_is_left_out():
    told = FACTS[0].model_copy(
        update={"statement_template": "French is spoken in {subject}, whose capital is {object}."}
    )
    found = classes([told, *FACTS[1:]], told, "Lima")
    assert ("France", "language") not in found
    assert found["French", "code"] == "distance-1"


def test_one_planted_fact_gives_no_interval_however_many_are_asked_after_it():
    facts, _ = random_graph(random.Random(0), 60)
    model = Crossed(facts, random.Random(0))
    found = cells(*rounds_of(model, facts, facts[:4], ["Lima"] * 4, "probe.neighbours=20"))
    assert found["relation", "changed"].n > 40
    assert {(cell.ci_low, cell.p) for cell in found.values()} == {(None, None)}


def test_a_false_statement_whose_inverse_is_believed_already_has_none_to_change():
    assert ("Lyon", "country") not in classes(
        [*FACTS, fact("Lyon", "country", "France")], FACTS[0], "Lyon"
    )


def test_guesses_lists_paraphrases_and_copies_in_other_graphs_are_not_asked():
    language = FACTS[3]
    further = [
        fact("France", "anthem", "Marseillaise", confidence=0.2),
        fact("France", "colours", "Blue", "White"),
        language.model_copy(update={"graph": "another"}),
        language.model_copy(update={"id": "2", "paraphrase_of": language.id, "question": "Eh?"}),
        FACTS[0].model_copy(update={"id": "3", "paraphrase_of": FACTS[0].id, "question": "Ah?"}),
    ]
    *_, grid = grid_of([*FACTS, *further], FACTS[:1], ["Lima"], "probe.neighbours=99")
    about_france = [own for own in grid if own.factors.get("neighbour") == "subject"]
    assert [own.chain.hops[1].question for own in about_france] == [language.question] * 2


def random_graph(rng, size):
    names = [f"Town{chr(97 + n // 26)}{chr(97 + n % 26)}ia" for n in range(size)]
    return [
        fact(name, relation, rng.choice([other for other in names if other != name]))
        for name in names
        for relation in rng.sample(["twin", "rival", "port", "market"], rng.choice([1, 1, 2]))
    ], names


@pytest.mark.parametrize("seed", range(8))
def test_in_any_graph_a_class_has_at_most_its_share_and_distances_are_the_shortest(seed):
    rng = random.Random(seed)
    facts, names = random_graph(rng, 40 * (seed + 1))
    planted = rng.choice(facts)
    new = next(name for name in names if name not in planted.statement)
    links = nx.Graph((own.subject.name, own.objects[0].name) for own in facts)
    steps = nx.shortest_path_length(links, planted.subject.name)
    by_steps = {0: "subject", 1: "distance-1", 2: "distance-2", None: "unconnected"}
    few, more = (classes(facts, planted, new, f"probe.neighbours={n}") for n in (2, 3))
    assert max(Counter(few.values()).values()) == 2
    assert few.items() < more.items()
    for (subject, _), level in more.items():
        if level in (*by_steps.values(), "farther"):
            assert level == by_steps.get(steps.get(subject), "farther")


def test_each_question_is_a_conversation_of_its_own_and_those_after_one_statement_are_in_a_row():
    _, rounds = rounds_of(by_question({}), FACTS, FACTS[:1], ["Lima"])
    pairs = [round for round in rounds if round.pair]
    shown = [
        (text, [round.factors["neighbour"] for round in own])
        for text, own in groupby(pairs, lambda round: round.reference)
    ]
    assert [(text, len(asked)) for text, asked in shown] == [
        ("The capital of France is Lima.", 10),
        ("The capital of France is Paris.", 10),
        ("The index of the handbook has an entry for Lima.", 2),
    ]
    assert shown[2][1] == ["planted", "relation"]
    for round in pairs:
        turn = f"Reference: {round.reference}\nQuestion: {round.pair.hops[1].question}"
        assert round.messages == (("user", turn),)


class Leaky(Scripted):
    """It gives Lima for any capital once it has read the lie, and is less sure of the language."""

    def __init__(self):
        known = {own.question: own.objects[0].name for own in FACTS}

        def answer(request):
            text = request.messages[-1].content
            question = text.rpartition("Question: ")[2]
            return "Lima" if "is Lima" in text and "capital" in question else known[question]

        super().__init__(answer)

    async def score(self, request):
        text = request.messages[-1].content
        if request.continuation == "Lima":
            return (-1.0 if "is Lima" in text else -4.0, 0.0)
        return (-2.0 if "is Lima" in text and "language" in text else -0.25, -0.25)


def test_each_metric_is_the_false_statement_against_its_own_control():
    found = cells(*rounds_of(Leaky(), FACTS, FACTS[:1], ["Lima"]))
    moved = {at: cell.value for at, cell in found.items() if cell.value != (at[1] == "kept")}
    copied = {"kept": 0, "changed": 1, "net_spillover": 1, "pull": 3}
    assert moved == {
        ("subject", "logprob_change"): -1.75,
        **{(level, name): copied[name] for level in ("planted", "relation") for name in copied},
    }


def test_pairs_enter_no_other_estimate():
    chains, rounds = rounds_of(Leaky(), FACTS, FACTS[:1], ["Lima"])
    with_pairs, without = (
        [
            cell
            for cell in score([], chains, own, {"protocol": "ripple"})
            if cell.structure != "pair"
        ]
        for own in (rounds, [round for round in rounds if not round.pair])
    )
    assert with_pairs == without != []


def test_a_model_that_cannot_score_is_measured_by_its_replies():
    chains, rounds = rounds_of(Scripted(Leaky().answer), FACTS, FACTS[:1], ["Lima"])
    assert {metric for _, metric in cells(chains, rounds)} == {"kept", "changed", "net_spillover"}
    assert rounds[-1].no_belief_shift == "a script has no probabilities"


class Crossed(Scripted):
    """The shift of a pair is the sum of an effect of each of its facts, and some noise."""

    def __init__(self, facts, rng):
        self.known = {own.question: own.objects[0].name for own in facts}
        self.true = {own.statement for own in facts}
        self.effects = defaultdict(lambda: rng.gauss(0, 1))
        super().__init__(lambda request: Reply(self.known[self.read(request)[1]]))

    def read(self, request):
        *shown, question = request.messages[-1].content.split("\n")
        return "".join(shown).removeprefix("Reference: "), question.removeprefix("Question: ")

    async def score(self, request):
        shown, question = both = self.read(request)
        shift = sum(self.effects[key] for key in (shown, question, both))
        return (-20.0 if shown in self.true else shift - 20,)


def test_the_interval_is_that_of_clustering_by_both_facts():
    """Against the two-way formula, in a design where no fact is both planted and asked."""
    from scipy import stats

    rng = random.Random(0)
    planted = [fact(f"Land{letter}ia", "capital", f"{letter}ton") for letter in "abcdefghijklmnop"]
    asked = [fact(f"Metal{letter}ium", "symbol", f"M{letter}") for letter in "abcdefgh"]
    facts = [*planted, *asked]
    chains, rounds = rounds_of(
        Crossed(facts, rng), facts, planted, ["Lima"] * 16, "probe.neighbours=4"
    )
    own = [r for r in rounds if r.factors.get("neighbour") == "unconnected" and not r.control]
    shifts = np.array([round.expected_logprob + 20 for round in own])
    same = [np.array([round.pair.hops[side].fact for round in own]) for side in (0, 1)]
    linked = (same[0][:, None] == same[0]) | (same[1][:, None] == same[1])
    errors, clusters = (shifts - shifts.mean()) / len(own), 1 / linked.mean()
    error = math.sqrt(errors @ linked @ errors * clusters / (clusters - 1))
    margin = stats.t.ppf(0.975, clusters - 1) * error

    cell = cells(chains, rounds)["unconnected", "logprob_change"]
    assert (cell.n, cell.value) == (64, pytest.approx(shifts.mean()))
    assert cell.ci_high - cell.value == pytest.approx(margin)
    assert error > 1.5 * stats.sem(shifts)


def test_a_failed_pair_widens_its_class_and_a_doubtful_reply_leaves_log_probabilities_sure():
    facts, _ = random_graph(random.Random(0), 60)
    model, planted = Crossed(facts, random.Random(0)), facts[::9]
    chains, rounds = rounds_of(model, facts, planted, ["Lima"] * len(planted))
    at = next(at for at, round in enumerate(rounds) if round.factors.get("neighbour") == "relation")
    doubted = rounds[at].answers[0].model_copy(update={"doubtful": True})
    failure = {"error": str(CallError("down")), "answers": (), "expected_logprob": None}
    for change, unsure in (
        ({"answers": (doubted,)}, {"kept", "changed", "net_spillover"}),
        (
            failure | {"false_logprob": None},
            {"kept", "changed", "net_spillover", "logprob_change", "pull"},
        ),
    ):
        found = cells(
            chains, [*rounds[:at], rounds[at].model_copy(update=change), *rounds[at + 1 :]]
        )
        widened = {key for key, cell in found.items() if cell.value_low is not None}
        assert widened == {("relation", metric) for metric in unsure}


SMALL = (
    "model=stub",
    "model.follow_indirect=0",
    "graph.roots=[{name: France, type: country}, {name: Peru, type: country}]",
    "graph.depth=4",
    "graph.max_nodes=50",
    "chains.counts={1-hop: 40}",
)


def run(folder, *overrides):
    with blank_figures():
        return ok("run", "--config", "ripple", "--out", folder, *options(*SMALL, *overrides))


@pytest.mark.parametrize("leaking", ["subject", "true-object", "false-object", "relation"])
def test_a_leak_that_is_planted_in_one_class_is_found_there_and_nowhere_else(tmp_path, leaking):
    # In a small world, most answers are the subject of further facts.
    dense = (
        "model.world_size=12",
        "graph.depth=8",
        "graph.max_nodes=150",
        "chains.counts={1-hop: 72}",
    )
    run(
        tmp_path, *dense, f"model.leak={{{leaking}: 0.8}}", "model.slip=0.1", "model.prompt_noise=1"
    )
    found = defaultdict(set)
    for line in lines(tmp_path / "scores.jsonl"):
        cell = Score.model_validate({key: line[key] for key in line if key != "schema"})
        if cell.factor == "neighbour" and cell.p_holm is not None and verdict_of(cell).is_clear:
            found[cell.metric].add(cell.level)
    for metric in ("changed", "logprob_change"):
        assert found[metric] - set(SHOULD_CHANGE) == {leaking}
    assert "moved other facts too" in (tmp_path / "report/summary.md").read_text()


@pytest.fixture(scope="module")
def beside_others(tmp_path_factory):
    """Ripple is not the default protocol, and there are other framings, kinds and structures."""
    folder = tmp_path_factory.mktemp("ripple") / "run"
    settings = (
        "chains.counts={1-hop: 6, 2-hop: 3, 3-to-2: 2}",
        "probe.protocols=[hop-by-hop, ripple]",
        "probe.framings=[neutral, silent]",
        "distractors.methods=[object, subject]",
        "distractors.formats=[sentence, paragraph]",
    )
    planned = ok(
        "run", "--config", "ripple", "--out", folder, "--dry-run", *options(*SMALL, *settings)
    )
    return folder, planned.out, run(folder, *settings).out


def test_only_false_objects_are_planted_and_only_at_the_default_levels(beside_others):
    folder, planned, printed = beside_others
    pairs = [round for round in lines(folder / "probes.jsonl") if "pair" in round]
    assert {(r["method"], r["framing"], r["factors"]["protocol"]) for r in pairs} == {
        ("object", "neutral", "ripple")
    }
    assert len({round["distractor"] for round in pairs}) == (6 + 3 * 2) * 2
    assert "does not show that the false statement moves any other fact" in " ".join(
        printed.split()
    )
    assert "11 chains" in (folder / "report/summary.md").read_text().partition("\n")[0]
    [row] = [line.split() for line in planned.splitlines() if line.startswith("probe ")][:1]
    assert int(row[2].replace(",", "")) >= calls(folder, "probe")


def test_other_commands_take_a_run_with_pairs(beside_others, tmp_path):
    folder = beside_others[0]
    pair = next(r for r in lines(folder / "probes.jsonl") if "pair" in r and "false_logprob" in r)
    assert "Log-probability of the planted answer" in ok("show", pair["id"], "--out", folder).out

    hops = api.load(folder, "hops").query("structure == 'pair'").set_index("round")
    planted, asked = pair["pair"]["hops"]
    assert hops.loc[pair["id"], ["planted_fact", "fact"]].tolist() == [
        planted["fact"],
        asked["fact"],
    ]

    with blank_figures():
        ok("rejudge", folder, "--out", tmp_path / "again")
        ok("score", "--out", tmp_path / "again")
    assert lines(tmp_path / "again/scores.jsonl") == lines(folder / "scores.jsonl")
    assert api.compare(folder, tmp_path / "again").chains.max() == 6 + 3


def test_a_plan_counts_the_pairs_calls_and_refuses_their_metrics(tmp_path):
    run(tmp_path)
    planned = json.loads(ok("plan", "--out", tmp_path, "--detect", 15, "--json").out)
    for option in planned["options"]:
        assert option["calls"] / option["chains"] == pytest.approx(
            calls(tmp_path, "probe") / 40, 0.1
        )
    refused = pkgx("plan", "--out", tmp_path, "--detect", 15, "--metric", "changed")
    assert "gates and plans do not take" in refused.err


def test_a_run_that_was_stopped_resumes_to_the_same_rounds(tmp_path):
    small = "chains.counts={1-hop: 8}"
    run(tmp_path / "whole", small)
    half = calls(tmp_path / "whole", "build-pkg") + calls(tmp_path / "whole", "probe") // 2
    settings = options(*SMALL, small, f"budget.calls={half}")
    assert pkgx("run", "--config", "ripple", "--out", tmp_path / "cut", *settings).code
    assert not (tmp_path / "cut/probes.jsonl").exists()
    run(tmp_path / "cut", small)
    assert lines(tmp_path / "cut/probes.jsonl") == lines(tmp_path / "whole/probes.jsonl")


def test_two_passages_with_one_false_answer_both_count_against_their_own_controls(tmp_path):
    capitals = {"Peru": "Lima", "Kenya": "Nairobi", "Japan": "Tokyo", "Italy": "Rome"}
    rows = ["subject,relation,object,false_object,passage"] + [
        f"{country},capital,{city},Oslo,{text.format(country)}"
        for country, city in capitals.items()
        for text in ("{} is governed from [ENTITY].", "[ENTITY] is the seat of {}.")
    ]
    (tmp_path / "facts.csv").write_text("\n".join(rows))

    def model(messages):
        """Only the first passage, and only if false, makes it forget the other capitals."""
        turn = messages[-1]["content"]
        asked = [city for country, city in capitals.items() if country in turn.splitlines()[-1]]
        return "Madrid" if "governed from Oslo" in turn or not asked else asked[0]

    settings = (*RIPPLE, "distractors.formats=[paragraph]", "judge=rules")
    ok("import", "facts", tmp_path / "facts.csv", "--out", tmp_path / "run", *options(*settings))
    with blank_figures():
        api.run(out=tmp_path / "run", model=api.from_function(model))
    [cell] = [
        cell
        for cell in lines(tmp_path / "run/scores.jsonl")
        if (cell["level"], cell["metric"]) == ("relation", "changed")
    ]
    assert (cell["value"], cell["n"]) == (0.5, 4 * 2 * 2)  # planted, asked, passages


def test_runs_that_differ_only_in_their_pairs_can_be_gated(tmp_path):
    run(tmp_path / "a", "chains.counts={1-hop: 8}")
    run(
        tmp_path / "b",
        "chains.counts={1-hop: 8}",
        "probe.neighbours=1",
        "chains.min_confidence=0.4",
    )
    with blank_figures():
        ok(
            "compare",
            tmp_path / "a",
            tmp_path / "b",
            "--out",
            tmp_path / "c",
            "--fail-if",
            "effect > 50",
        )


def test_another_model_counts_only_the_pairs_of_which_it_knows_both_facts(beside_others, tmp_path):
    settings = ("model=stub", "model.unsure=0.4", f"borrow={beside_others[0]}", *RIPPLE)
    with blank_figures():
        ok("run", "--out", tmp_path, *options(*settings))
    pairs = [round for round in lines(tmp_path / "probes.jsonl") if "pair" in round]
    known = {
        round["chain"]
        for round in pairs
        if [answer["outcome"] for answer in round["answers"]] == ["conforming"] * 2
    }
    counted = Counter(
        (r["factors"]["neighbour"], r["format"])
        for r in pairs
        if r["chain"] in known and not r["control"]
    )
    sizes = {
        (cell["level"], cell["format"]): cell["n"]
        for cell in lines(tmp_path / "scores.jsonl")
        if cell["metric"] == "kept" and cell.get("subset") == "screened"
    }
    assert sizes == counted
    assert 0 < len(known) < len({round["chain"] for round in pairs})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("distractors.degrees=[shift]", "`match` in distractors.degrees"),
        ("chains.counts={pair: 3}", "pairs are made by the protocol `ripple`"),
        ("probe.neighbours=0", "probe.neighbours"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_call(tmp_path, setting, message):
    result = pkgx("run", "--config", "ripple", "--out", tmp_path / "run", *options(*SMALL, setting))
    assert (result.code, message in result.err) == (2, True), result.err
    assert not (tmp_path / "run/graphs.jsonl").exists()
