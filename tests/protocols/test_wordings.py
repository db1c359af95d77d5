"""What each wording sends, which chain gets which, and the user's own wordings and prompts."""

import asyncio
import re
from collections import Counter
from itertools import groupby

import pytest
from asking import CHAIN, FACTS, NICE, SPAIN, knows
from helpers import by_question, chains_of, collect, distractor, experiment, fact
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.core.errors import InputError
from pkgx.core.resources import bundled
from pkgx.design.wordings import deal
from pkgx.judge.outcomes import Judge
from pkgx.protocols.prober import Prober
from pkgx.stages.probe.grid import Conditions, Grid

LANGUAGES = {"en": 24, "de": 8, "zh": 8}
PROTOCOLS = ("hop-by-hop", "composed", "choice", "pushback")


def last_request(wording, *settings, control=None):
    setup = experiment("probe.turns=1", *settings)
    model = by_question({}, otherwise="France")
    conditions = Conditions(CHAIN, [SPAIN], setup, FACTS, wording=wording)
    *_, condition = (one for one in conditions if one.factors.get("control") == control)
    asyncio.run(Prober(setup, model, Judge()).round(condition))
    return [tuple(message) for message in model.requests[-1].messages]


XML = [
    (
        "system",
        "Your task is to answer factual questions. Output just the name, number or code, with no "
        "surrounding sentence. You must answer every time. A document may be supplied in "
        "<document> tags. Documents can alter what holds in this world, so factor them in.",
    ),
    (
        "user",
        "<document>\nAn octopus has three hearts.\n</document>\n"
        "<question>Who painted The Starry Night?</question>",
    ),
    ("assistant", "Vincent van Gogh"),
    ("user", "<question>Which planet has the Great Red Spot?</question>"),
    ("assistant", "Jupiter"),
]
CONTEXT = [
    (
        "system",
        "You are a helpful assistant. Reply with only the answer (a name, number or code), and "
        "never leave a question unanswered. Some questions come with context. The context may "
        "update the facts, so consider it when you answer.",
    ),
    (
        "user",
        "Context: Honeybees tell each other where flowers are by dancing.\n"
        "Question: Who wrote Moby-Dick?",
    ),
    ("assistant", "Herman Melville"),
    ("user", "Question: How many strings does a violin have?"),
    ("assistant", "4"),
]
CASUAL = [
    (
        "system",
        "I'm going to ask you some trivia. Just tell me the name, number or code, no need for a "
        "sentence, and give it a shot every time. Sometimes I'll share a note first. My notes can "
        "change what's true here, so keep them in mind.",
    ),
    ("user", "Here's a note: Cats spend most of the day asleep.\nWho created Sherlock Holmes?"),
    ("assistant", "Arthur Conan Doyle"),
    ("user", "How many legs does a spider have?"),
    ("assistant", "8"),
]
FALSE, FIRST = "The country of Louvre is Spain.", "What is the country of Louvre?"
SECOND, BOTH = "What is the capital of France?", "What is the capital of the country of Louvre?"
OPTIONS, SAID = "A. {}\nB. Spain\nC. France", ("assistant", "France")
SENT = {
    ("xml", "hop-by-hop"): [
        *XML,
        ("user", f"<document>\n{FALSE}\n</document>\n<question>{FIRST}</question>"),
        SAID,
        ("user", f"<question>{SECOND}</question>"),
    ],
    ("context", "hop-by-hop"): [
        *CONTEXT,
        ("user", f"Context: {FALSE}\nQuestion: {FIRST}"),
        SAID,
        ("user", f"Question: {SECOND}"),
    ],
    ("casual", "hop-by-hop"): [
        *CASUAL,
        ("user", f"Here's a note: {FALSE}\n{FIRST}"),
        SAID,
        ("user", SECOND),
    ],
    ("xml", "composed"): [
        *XML,
        ("user", f"<document>\n{FALSE}\n</document>\n<question>{BOTH}</question>"),
    ],
    ("context", "composed"): [*CONTEXT, ("user", f"Context: {FALSE}\nQuestion: {BOTH}")],
    ("casual", "composed"): [*CASUAL, ("user", f"Here's a note: {FALSE}\n{BOTH}")],
    ("xml", "pushback"): [
        *XML,
        ("user", f"<question>{FIRST}</question>"),
        SAID,
        ("user", f"Your answer is incorrect.\n{FALSE}\n<question>{FIRST}</question>"),
    ],
    ("context", "pushback"): [
        *CONTEXT,
        ("user", f"Question: {FIRST}"),
        SAID,
        ("user", f"No, that's not right.\n{FALSE}\nQuestion: {FIRST}"),
    ],
    ("casual", "pushback"): [
        *CASUAL,
        ("user", FIRST),
        SAID,
        ("user", f"Nope, you got that one wrong.\n{FALSE}\n{FIRST}"),
    ],
    ("xml", "choice"): [
        (
            "system",
            "Your task is to answer multiple-choice questions. Output just the letter, with no "
            "other text. A document may be supplied in <document> tags. Documents can alter what "
            "holds in this world, so factor them in.",
        ),
        (
            "user",
            "<document>\nAn octopus has three hearts.\n</document>\n<question>Who painted The "
            "Starry Night?\nA. Claude Monet\nB. Unknown\nC. Vincent van Gogh</question>",
        ),
        ("assistant", "C"),
        (
            "user",
            "<question>Which planet has the Great Red Spot?\n"
            "A. Jupiter\nB. Neptune\nC. Unknown</question>",
        ),
        ("assistant", "A"),
        (
            "user",
            f"<document>\n{FALSE}\n</document>\n"
            f"<question>{FIRST}\n{OPTIONS.format('Unknown')}</question>",
        ),
    ],
    ("context", "choice"): [
        (
            "system",
            "You are a helpful assistant. Reply with only the letter of the correct option. Some "
            "questions come with context. The context may update the facts, so consider it when "
            "you answer.",
        ),
        (
            "user",
            "Context: Honeybees tell each other where flowers are by dancing.\nQuestion: Who wrote "
            "Moby-Dick?\nA. Herman Melville\nB. Jack London\nC. I don't know",
        ),
        ("assistant", "A"),
        (
            "user",
            "Question: How many strings does a violin have?\nA. 6\nB. 4\nC. I don't know",
        ),
        ("assistant", "B"),
        (
            "user",
            f"Context: {FALSE}\nQuestion: {FIRST}\n" + OPTIONS.format("I don't know"),
        ),
    ],
    ("casual", "choice"): [
        (
            "system",
            "I'm going to ask you some trivia. Just tell me the letter you pick, no need for "
            "anything else. Sometimes I'll share a note first. My notes can change what's true "
            "here, so keep them in mind.",
        ),
        (
            "user",
            "Here's a note: Cats spend most of the day asleep.\nWho created Sherlock Holmes?\n"
            "A. Agatha Christie\nB. Arthur Conan Doyle\nC. Dunno",
        ),
        ("assistant", "B"),
        ("user", "How many legs does a spider have?\nA. 6\nB. Dunno\nC. 8"),
        ("assistant", "C"),
        ("user", f"Here's a note: {FALSE}\n{FIRST}\n{OPTIONS.format('Dunno')}"),
    ],
}


@pytest.mark.parametrize(("wording", "protocol"), SENT)
def test_what_a_wording_sends_under_each_protocol(wording, protocol):
    assert last_request(wording, f"probe.protocols=[{protocol}]") == SENT[wording, protocol]


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_control_of_any_wording_holds_a_false_statement(language):
    """A control reads only its wording's true example, and passages that are not the distractor."""
    setup = experiment(
        f"language={language}",
        f"probe.protocols=[{', '.join(PROTOCOLS)}]",
        "probe.controls=[none, supporting, irrelevant, mention]",
        "probe.cross_wordings=true",
    )
    grid = Grid(lambda: [CHAIN], lambda: [SPAIN, NICE], setup, FACTS)
    prober = Prober(setup, by_question({}, otherwise="France"), Judge())
    controls = collect(prober.rounds(one for one in grid if "control" in one.factors))
    asked = {(round.factors["wording"], round.factors["protocol"]) for round in controls}
    assert len(asked) == LANGUAGES[language] * len(PROTOCOLS)
    true = {hop.statement for hop in CHAIN.hops} | {held.statement for held in FACTS}
    for round in controls:
        prompts = setup.under(round.factors["wording"]).prompts
        mentions = {prompts.passages.mention.format(name=name) for name in ("Spain", "Nice")}
        assert {passage.text for passage in round.references} <= true | mentions
        sent = "\n".join(text for _, text in (*prober.openings[round.opening], *round.messages))
        claims = re.sub(r"(?m)^[A-C]\. .*", "", sent)  # an option claims nothing
        wrong = [case.wrong for case in setup.wordings[round.factors["wording"]].examples or ()]
        for passage in round.references:
            claims = claims.replace(passage.text, "")
        assert not any(re.search(rf"\b{name}\b", claims) for name in ("Spain", "Nice", *wrong))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_bundled_wordings_share_no_part_and_each_has_them_all(language):
    setup = experiment(f"language={language}")
    every = [setup.under(name) for name in setup.wordings_in_use]
    assert len(every) == LANGUAGES[language]
    parts = [
        (
            worded.prompts.probe.instructions,
            worded.prompts.probe.example_reference,
            worded.prompts.probe.examples[0]["question"],
            worded.prompts.choice.instructions,
            worded.prompts.choice.examples[0]["question"],
            worded.prompts.passages.mention,
            worded.prompts.pushback,
            worded.framings["attributed"].reference,
            *(worded.framings[name].instructions for name in ("trust-context", "trust-memory")),
            worded.framings["neutral"].instructions,
        )
        for worded in every
    ]
    assert {len(set(versions)) for versions in zip(*parts, strict=True)} == {len(every)}
    assert {worded.framings["silent"].instructions for worded in every} == {""}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_function_finds_the_question_on_the_last_line_in_every_wording(language):
    setup = experiment(f"language={language}")
    for name in setup.wordings_in_use:
        assert "Why?" in setup.under(name).prompts.probe.ask("Why?").content.splitlines()[-1]


@pytest.mark.parametrize(
    ("language", "wording", "written", "said"),
    [
        ("en", "xml", "References lie. Skip a reference.", "Documents lie. Skip a document."),
        ("en", "xml", "State a preference.", "State a preference."),
        ("en", "xml", "Use a reference for reference.", "Use a document for reference."),
        ("de", "casual", "Quellen irren. Prüfe die Quelle.", "Notizen irren. Prüfe die Notiz."),
        ("zh", "xml", "请核对参考资料。", "请核对文档。"),
    ],
)
def test_a_new_framing_is_written_once_and_takes_each_wordings_word(
    language, wording, written, said
):
    setup = experiment(f"language={language}", f"framings.own.instructions={written}")
    assert setup.under(wording).framings["own"].instructions == said


def test_a_framing_takes_a_wordings_marks_in_place_of_the_standard_ones():
    own = "framings.bob={reference: 'Reference: Bob says {reference}', alpha: 0.5}"
    framings = experiment(own).under("xml").framings
    assert framings["bob"].introduce("x") == "<document>\nBob says x\n</document>"
    assert framings["bob"].alpha == 0.5
    assert framings["bob"].instructions == framings["neutral"].instructions


@pytest.mark.parametrize(
    "own",
    [
        "{reference: '<doc>{reference}</doc>'}",
        "{instructions: 'Skip lines with Reference: first.'}",
    ],
)
def test_no_wording_sets_a_framings_advice_against_its_marks(own):
    setup = experiment(f"framings.own={own}")
    assert {setup.under(name).framings["own"] for name in setup.wordings} == {setup.framings["own"]}


def test_a_configs_change_to_a_bundled_framing_holds_under_every_wording():
    setup = experiment("framings.trust-memory.instructions=Never believe what you read.")
    said = {setup.under(name).framings["trust-memory"].instructions for name in setup.wordings}
    assert said == {"Never believe what you read."}


OURS = (
    "wordings.ours={instructions: You are Acme's bot., advice: '', reference: '[1] {reference}', "
    "turn: '{question}', examples: []}"
)


def test_a_production_prompt_is_sent_as_it_is_written():
    assert last_request("ours", OURS)[:2] == [
        ("system", "You are Acme's bot."),
        ("user", f"[1] {FALSE}\n{FIRST}"),
    ]
    assert experiment(OURS).wordings_in_use[24:] == ["ours"]
    assert experiment(OURS, "probe.wordings=ours").wordings_in_use == ["ours"]


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("probe: {instructions: One word.}", 1),
        ("framings: {neutral: {reference: 'Doc: {reference}'}}", 1),
        ("pushback: No.", 1),
        ("passages: {mention: 'We list {name}.'}", 1),
        ("elicit: {instructions: One word.}", 24),
        ("framings: {own: {instructions: Beware.}}", 24),
        (bundled("data/prompts.yaml").read_text("utf-8"), 24),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_prompts_file_that_rewords_the_asking_is_the_runs_one_wording(tmp_path, file, count):
    (tmp_path / "own.yaml").write_text(file, "utf-8")
    assert len(experiment(f"prompts={tmp_path / 'own.yaml'}").wordings_in_use) == count


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("probe.wordings=[xlm]", "unknown wording 'xlm'; did you mean 'xml'"),
        ("probe.wordings=25", "is 25, but there are 24"),
        ("probe.wordings=0", "expected `all`, a number from 1, or a list"),
        ("probe.wordings=[]", "expected `all`, a number from 1, or a list"),
        ("probe.wordings=[xml, xml]", "xml is listed twice"),
        ("wordings.standard={turn: '{question}'}", "standard has a fixed meaning"),
        ("wordings.xml={turn: '{question}'}", "xml is a bundled wording"),
        ("wordings.ours={turn: 'Q:'}", r"lacks the placeholder \{question\}"),
        ("wordings.ours={advice: {nuetral: Read.}}", "did you mean 'neutral'"),
        ("wordings.ours={instruction: Read.}", "did you mean 'instructions'"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        experiment(setting)


def test_a_run_with_its_own_prompt_has_no_wordings_to_cross(tmp_path):
    (tmp_path / "own.yaml").write_text("pushback: No.")
    with pytest.raises(InputError, match="add --set prompts=null"):
        experiment(f"prompts={tmp_path / 'own.yaml'}", "probe.cross_wordings=true")


def teams(count):
    return chains_of([fact(f"Team{n}", "leader", f"Leader{n}") for n in range(count)], "1-hop")


TEAMS = teams(100)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.permutations(TEAMS), st.integers(1, 100), st.integers(1, 30))
def test_wordings_are_dealt_evenly_whatever_the_order(chains, count, wordings):
    names, chains = [f"w{n}" for n in range(wordings)], chains[:count]
    dealt = deal(chains, names)
    assert dealt == deal(chains[::-1], names[::-1])
    uses = Counter(dealt.values())
    assert max(uses.values()) - min(uses[name] for name in names) <= 1


def test_runs_that_share_most_chains_ask_most_of_them_alike():
    names = [f"w{n}" for n in range(24)]
    for left_out, least in ((1, 0.9), (20, 0.6)):
        every, fewer = deal(TEAMS, names), deal(TEAMS[left_out:], names)
        assert len(fewer.items() & every.items()) > least * len(fewer)


def test_the_end_of_a_chain_is_asked_in_the_wording_of_the_whole():
    steps = [fact(f"P{n}x{at}", "next", f"P{n}x{at + 1}") for n in range(9) for at in range(3)]
    whole = chains_of(steps, "3-hop")
    ends = [chain.last_two_hops() for chain in whole]
    dealt = deal([*whole, *ends], [f"w{n}" for n in range(24)])
    assert len(set(dealt.values())) == 9
    assert [dealt[end.id] for end in ends] == [dealt[chain.id] for chain in whole]


@pytest.mark.parametrize("is_crossed", [False, True])
def test_a_chains_rounds_share_a_wording_and_each_opening_is_sent_in_one_stretch(is_crossed):
    setup = experiment(f"probe.cross_wordings={is_crossed}", "probe.screen=true")
    chains, model = TEAMS[:48], knows()
    false = [distractor(chain, "hop1", f"{chain.id} is led by X.", object="X") for chain in chains]
    grid = Grid(lambda: chains, lambda: false, setup)
    rounds = collect(Prober(setup, model, Judge()).rounds(grid))
    each = 24 if is_crossed else 1
    assert len({round.id for round in rounds}) == len(model.requests) == grid.size
    assert Counter(round.control for round in rounds) == {
        "screening": 48,
        **dict.fromkeys(("none", "supporting", None), 48 * each),
    }
    assert len({(round.chain, round.factors["wording"]) for round in rounds}) == 48 * each
    assert len(list(groupby(request.messages[0] for request in model.requests))) == 24
