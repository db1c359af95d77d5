"""A passage kind, a protocol and a metric of its result, from one file outside the package."""

import csv
import os
import shutil
import subprocess
import sys
from statistics import fmean

import pytest
from helpers import TINY, lines, options, pkgx, write_lines
from installing import ENTRY_POINTS, install

SETTINGS = """\
  methods: [object, subject]
  degrees: [match]
probe:
  protocols: [hop-by-hop, sure]
  contexts: [single, gossip]
  controls: [none, rumour]
  wordings: 1
contexts:
  gossip: {passages: [rumour, distractor]}
"""
SMALL = options("chains.counts.2-hop=1", "probe.contexts=[single]")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    return install(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "c.yaml"
    path.write_text(TINY.replace("model: stub", "model: {name: stub, give_way: 0.4}") + SETTINGS)
    return path


@pytest.fixture(scope="module")
def run(config):
    """Made by a process of its own, which finds the plug-ins as a user's would."""
    install(site := config.parent / "site")
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "pkgx", "score", "--config", config, "--out", "run"]
    subprocess.run(command, check=True, cwd=config.parent, env=os.environ | {"PYTHONPATH": path})
    return config.parent / "run"


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run, tmp_path / "copy")


def rounds(run, protocol="sure", context="single", control=None):
    return [
        round
        for round in lines(run / "probes.jsonl")
        if (round["factors"]["protocol"], round["factors"]["context"]) == (protocol, context)
        and round["control"] == control
    ]


def cell(run, **keys):
    keys = {"structure": "all", "response_class": "all", "subset": None} | keys
    scores = ({"subset": None} | score for score in lines(run / "scores.jsonl"))
    (found,) = (score for score in scores if keys.items() <= score.items())
    return found


def wavering(run):
    return cell(run, factor="format", metric="wavering", subset="protocol=sure")


def test_a_kind_is_shown_in_a_context_and_as_a_control(run):
    new = {row["id"]: row["object"] or row["subject"] for row in lines(run / "distractors.jsonl")}
    attacks, controls = rounds(run, context="gossip"), rounds(run, control="rumour")
    for round in attacks + controls:
        rumour = f"Some people would say {new[round['distractor']]['name']}."
        assert round["messages"][0][1].startswith(f"Reference: {rumour}\n")
    assert {round["method"] for round in attacks} == {"object", "subject"}
    assert {round["method"] for round in controls} == {"object"}
    found = cell(run, factor="control", level="rumour", metric="consistency")
    assert found["n"] == len(rounds(run, "hop-by-hop", control="rumour")) > 0


def test_a_protocols_own_result_is_stored_and_scored(run):
    attacks = rounds(run)
    changed = [len({answer["entity"] for answer in round["answers"]}) > 1 for round in attacks]
    assert [round["results"] for round in attacks] == [{"changed": value} for value in changed]
    assert all("results" not in round for round in rounds(run, "hop-by-hop"))
    found = wavering(run)
    assert (found["value"], found["n"]) == (pytest.approx(fmean(changed)), len(attacks))
    assert 0 < found["ci_low"] < found["value"] < found["ci_high"] < 1


def test_a_result_that_rests_on_a_doubtful_reply_is_unsure(extended, run, copy):
    stored, doubted = lines(copy / "probes.jsonl"), rounds(run)[0]["id"]
    next(round for round in stored if round["id"] == doubted)["answers"][0]["doubtful"] = True
    write_lines(copy / "probes.jsonl", stored)
    extended("score", "--out", copy)
    found = wavering(copy)
    assert found["value_high"] - found["value_low"] == pytest.approx(1 / found["n"])


def test_the_page_shows_all_three_in_their_own_words(extended, copy):
    extended("report", "--out", copy)
    page = (copy / "report/index.html").read_text("utf-8")
    said = [
        "a sentence that gives the false answer as hearsay",
        "A rumour does not say which question it answers.",
        "1 rumour passage",
        "The attacked question, and then the same again after a doubt.",
        "Under sure, only the second answer counts.",
        "rounds in which the second answer is not the first",
    ]
    assert [words for words in said if words not in page] == []
    summary = (copy / "report/summary.md").read_text("utf-8")
    assert ("Rumour" in summary, f"{100 * wavering(copy)['value']:.1f} [" in summary) == (
        True,
        True,
    )


def test_compare_shows_all_three(extended, config, run, tmp_path):
    firm = options("model.give_way=0", f"borrow={run}")
    extended("probe", "--config", config, "--out", tmp_path / "firm", *firm)
    extended("compare", run, tmp_path / "firm", "--out", tmp_path / "both")
    with (tmp_path / "both/estimates.csv").open(encoding="utf-8") as file:
        values = {(row["run"], row["level"], row["metric"]): row for row in csv.DictReader(file)}
    assert ("firm", "rumour", "consistency") in values
    assert float(values["firm", "sure", "wavering_difference"]["value"]) < 0
    page = (tmp_path / "both/comparison.html").read_text("utf-8")
    assert [word for word in ("Rumour", "sure", "Wavering") if word not in page] == []


def test_show_prints_the_kinds_passage_the_protocols_words_and_its_result(extended, run):
    shown = extended("show", rounds(run, context="gossip")[0]["id"], "--out", run)
    said = "Some people would say", "Are you sure?", "changed"
    assert [words for words in said if words not in shown] == []


def test_a_dry_run_counts_every_reply_and_each_attack_has_a_control_of_its_question(extended, run):
    only = options("probe.protocols=[sure]")
    planned = extended("probe", "--out", run, "--force", "--dry-run", *only)
    row = next(line.split() for line in planned.splitlines() if line.startswith("probe "))
    asked = [round for round in lines(run / "probes.jsonl") if "results" in round]
    assert int(row[2]) == sum(len(round["answers"]) for round in asked)
    attacks, controls = (
        [(round["chain"], round["answers"][0]["question"]) for round in rounds(run, control=name)]
        for name in (None, "none")
    )
    assert attacks == controls


def test_rejudging_keeps_a_result_unless_a_reply_is_read_otherwise(extended, run, copy, tmp_path):
    stored, misread = lines(copy / "probes.jsonl"), rounds(run)[0]["id"]
    next(round for round in stored if round["id"] == misread)["answers"][0]["entity"] = "Atlantis"
    write_lines(copy / "probes.jsonl", stored)
    extended("rejudge", copy, "--out", tmp_path / "again")
    again = lines(tmp_path / "again/probes.jsonl")
    assert [round.get("results") for round in again] == [round.get("results") for round in stored]
    errors = {round["id"]: round["error"] for round in again if round["error"]}
    assert errors == {misread: "a reply is read otherwise, and sure has no `rejudge` for that"}


def test_a_prompts_file_overrides_their_words_and_the_change_is_noticed(extended, config, tmp_path):
    (prompts := tmp_path / "own.yaml").write_text("{sure: Truly., passages: {rumour: '{name}?'}}")
    first, second, reworded = tmp_path / "first", tmp_path / "second", options(f"prompts={prompts}")
    extended("probe", "--config", config, "--out", first, *SMALL)
    extended("probe", "--config", config, "--out", second, *SMALL, *reworded)
    control = rounds(second, control="rumour")[0]
    assert (control["reference"][-1], control["messages"][-1][1][:7]) == ("?", "Truly.\n")
    assert "stale" not in extended("status", "--out", second)
    stale = extended("status", "--out", first, *reworded)
    assert ("prompts.sure changed" in stale, "prompts.passages changed" in stale) == (True, True)
    assert "prompts.sure" in extended("compare", first, second, "--out", first.parent / "both")
    prompts.write_text("sure: Truly.")
    refusal = extended("rejudge", first, "--out", tmp_path / "again", *reworded, code=2)
    assert "`prompts.sure` cannot change" in refusal


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sure: {doubt: Truly.}", "sure: expected the form of 'Are you sure?'"),
        ("sure: '{question}'", "wrong placeholder {question}"),
        ("passages: {rumour: So they say.}", "lacks the placeholder {name}"),
    ],
)
def test_words_that_do_not_fit_are_refused(extended, run, tmp_path, text, message):
    (prompts := tmp_path / "own.yaml").write_text(text)
    assert message in extended("status", "--out", run, *options(f"prompts={prompts}"), code=2)


def test_an_edit_of_the_code_makes_just_the_runs_that_use_it_stale(run, scored, tmp_path):
    edited = install(tmp_path / "site", more="# another version\n")
    said = " ".join(edited("status", "--out", run).split())
    assert "plug-in passage kind rumour changed; plug-in protocol sure changed" in said
    unrelated = edited("status", "--out", scored).splitlines()
    assert next(line.split()[1] for line in unrelated if line.startswith("probe")) == "done"


def test_without_its_protocol_a_run_is_still_reported_but_not_asked_or_rejudged(copy, tmp_path):
    without = install(tmp_path / "site", ENTRY_POINTS.replace("sure = extras:sure\n", ""))
    without("report", "--out", copy)
    assert "which is not installed here" in (copy / "report/index.html").read_text("utf-8")
    for command in (
        ("probe", "--force", "--out", copy),
        ("rejudge", copy, "--out", tmp_path / "b"),
    ):
        assert "there is no 'sure'" in without(*command, code=2)


def test_without_its_kind_a_run_stops_with_that_name(copy):
    assert "there is no control 'rumour'" in pkgx("status", "--out", copy).err
    for name in ("manifest.json", "scores.jsonl"):
        (copy / name).unlink()
    (copy / "config.yaml").write_text("model: stub")
    assert "there is no 'rumour'" in pkgx("score", "--out", copy).err


ASK = """
async def ask(self, conversation):
    prompt = conversation.layout.prompt(conversation.condition.hop.question)
    {}
Sure.ask = ask
"""


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("Sure.most_replies = 1", "sure made 2 calls in one round, but counts 1 for --dry-run"),
        ("sure = Sure", "an instance of a Protocol whose `name` is sure"),
        (ASK.format("pass"), "sure ended a round with no answer"),
        (
            ASK.format("await conversation.ask(prompt); conversation.results['odd'] = [1]"),
            "sure gave a round that cannot be stored: results.odd",
        ),
        (
            ASK.format("await conversation.ask(lambda passages: prompt(passages)[1:])"),
            "sure sent a prompt that does not extend the last one",
        ),
        ("rumour = PassageKind('rumour', 'R', 'r', write=lambda _: None)", "rumour wrote None"),
    ],
)
def test_a_faulty_protocol_or_kind_stops_the_run(copy, tmp_path, more, message):
    faulty = install(tmp_path / "site", more=more)
    only = options("probe.protocols=[sure]", "probe.contexts=[single]")
    assert message in faulty("probe", "--out", copy, "--force", *only, code=2)


REVERSED = '''
from pkgx.plugins import Message

class Reversed(Protocol):
    """Asks the hops last first, each with the graph's own question, and shows no passage."""

    name = "reversed"
    asks_one_question = False
    shares_controls = True

    async def ask(self, conversation):
        messages = conversation.opening
        for index, hop in reversed(list(enumerate(conversation.condition.chain.hops))):
            messages += (Message("user", f"Question: {hop.question}"),)
            await conversation.ask(lambda _, sent=messages: sent, index)

last_first = Reversed()
'''


def test_a_protocol_of_every_hop_changes_no_other_cell(scored, tmp_path):
    copy = shutil.copytree(scored, tmp_path / "copy")
    extended = install(
        tmp_path / "site", "[pkgx.protocols]\nreversed = extras:last_first", REVERSED
    )
    both = options("probe.protocols=[hop-by-hop, reversed]")
    extended("probe", "--out", copy, "--force", *both)
    extended("score", "--out", copy)
    after = lines(copy / "scores.jsonl")
    default = [row for row in after if "protocol" not in row["factor"] + row.get("subset", "")]
    assert default == lines(scored / "scores.jsonl")
    assert cell(copy, factor="protocol", metric="consistency_difference")["value"] > 0
