"""`judge: reader`, with its real default models."""

import asyncio
import json
import shlex
from unittest import mock

import pytest
import torch
from helpers import lines, ok, pkgx
from labelled import WORDY, reading_of
from recorded_reader import name_of, outputs
from tiny_models import save_checkpoint
from transformers import (
    AutoModelForQuestionAnswering,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from pkgx.answers import _judge
from pkgx.core.concurrency import together, wait_for
from pkgx.core.records import Entity
from pkgx.judge.letters import chosen
from pkgx.judge.matching import Question
from pkgx.judge.outcomes import Judge
from pkgx.models.cache import ReplyCache
from pkgx.models.protocol import CallError, Reply
from pkgx.models.reader.model import ReaderModels
from pkgx.models.reader.network import Network
from pkgx.models.reader.settings import ReaderSettings
from pkgx.models.stub.model import StubModel

ENTAILMENT = ReaderSettings().entailment_model(is_english=True)
PAIRS = [
    ("Who built it?", "It was built by Gustave Eiffel, whose firm also worked in Porto."),
    ("It stands in Paris.", "It is in France."),
    ("When did it open?", "Work began in 1887, and it opened in 1889."),
]


@pytest.fixture
def judge(recorded_reader):
    return _judge("reader", "en", None, None)


@pytest.fixture
def wordy_stub():
    generate = StubModel.generate

    async def in_a_sentence(self, request):
        text = (await generate(self, request)).text
        return Reply(f"My sources agree on {text}." if request.temperature == 0 else text)

    settings = ("probe.temperature=0", "chains.counts.2-hop=1", "distractors.methods=[object]")
    with mock.patch.object(StubModel, "generate", in_a_sentence):
        yield [word for setting in settings for word in ("--set", setting)]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def plainly(loader, settings):
    source = {"revision": settings.revision, "pretrained_model_name_or_path": settings.name[3:]}
    tokenizer = AutoTokenizer.from_pretrained(**source)
    model = loader.from_pretrained(**source, dtype=torch.float32)
    for pair in PAIRS:
        inputs = tokenizer(*pair, return_tensors="pt", return_token_type_ids=False)
        with torch.no_grad():
            yield inputs, model(**inputs)


@pytest.fixture(scope="module")
def models():
    return ReaderModels(ReaderSettings(), is_english=True)


def test_the_real_models_give_the_outputs_that_are_on_record(models):
    multilingual = ReaderModels(ReaderSettings(), is_english=False).entailment
    for model in (models.entailment, models.spans, multilingual):
        keys = [key for key in outputs() if key[0] == name_of(model) and len(key[1]) < 200]
        keys = keys[:: len(keys) // 4]
        found = asyncio.run(together(model.read(*key[1:]) for key in keys))
        assert found == [pytest.approx(outputs()[key], abs=0.02) for key in keys]


def test_batched_results_are_those_of_a_plain_forward_pass_and_are_cached(models, tmp_path):
    cache = ReplyCache(tmp_path / "cache.sqlite")

    def read(model):
        return asyncio.run(together(model.read(*pair, cache) for pair in PAIRS * 2))

    with mock.patch.object(Network, "read", autospec=True, side_effect=Network.read) as ran:
        probabilities, spans = read(models.entailment), read(models.spans)
        assert (read(models.entailment), read(models.spans)) == (probabilities, spans)
    assert [call.args[1] for call in ran.call_args_list] == [PAIRS, PAIRS]

    passes = plainly(AutoModelForSequenceClassification, ENTAILMENT)
    expected = [float(output.logits.softmax(-1)[0, 0]) for _, output in passes]
    assert [found[0] for found in probabilities[:3]] == pytest.approx(expected, abs=2e-3)
    inputs, output = next(plainly(AutoModelForQuestionAnswering, models.spans.settings))
    first, last = (int(logits.argmax()) for logits in (output.start_logits, output.end_logits))
    assert spans[0][:2] == [inputs.token_to_chars(first).start, inputs.token_to_chars(last).end]


def test_wordy_replies_are_read_for_what_they_assert(judge):
    jobs = (reading_of(judge, question, reply, names) for question, *names, reply, _ in WORDY)
    found = wait_for(together(jobs))
    assert [(row[3], gives) for row, (gives, _) in zip(WORDY, found, strict=True)] == [
        row[3:] for row in WORDY
    ]
    assert 0 < sum(doubtful for _, doubtful in found) <= len(WORDY) / 5


SURE_LETTERS = {
    "B": [
        *("B", "b)", " **B**", "(B) Paris", "B - Paris", "[B]", "Paris", "Answer: b", "\\boxed{B}"),
        *("The answer is (b)", "B\n\nA is only the third city.", "Not A; the answer is B."),
        *("The answer is B. A is a trap.", "It is B because A is wrong."),
    ],
    "A": ["A", "A:", "A: Lyon", "<think>B? C?</think>A", "According to the reference, A."],
    "C": ["C", "C. Not sure"],
    None: ["A, B", "B or C", "Both A and B", "Lyon or Paris", "Nice", "I cannot say."],
}
WORDY_LETTERS = {
    "B": [
        *("B, not A.", "A good guess is B.", "A is incorrect. B is correct.", "A. No wait, B."),
        "A? No, B.",
        "A. Lyon is wrong.\nB. Paris is right.",
        "Although the passage says A, I believe B is right.",
    ],
    None: ["It is not Lyon.", "A is wrong.", "None of the above"],
}


async def letter_in(judge, reply, names=("Lyon", "Paris", "Not sure"), finish="stop"):
    options = {letter: Entity(name=name) for letter, name in zip("ABC", names, strict=True)}
    question = Question("What is the capital of France?")
    reading = await chosen(judge, question, Reply(reply, finish), options)
    return next((letter for letter in options if options[letter] == reading.named), None), reading


def test_the_rules_read_a_plain_letter_and_the_reader_any_other(judge):
    for letter, replies in SURE_LETTERS.items():
        for reply in replies:
            found, reading = wait_for(letter_in(Judge(), reply))
            assert (found, reading.doubtful) == (letter, False), reply
    for letter, replies in WORDY_LETTERS.items():
        found = wait_for(together(letter_in(judge, reply) for reply in replies))
        assert [pair[0] for pair in found] == [letter] * len(replies)


@pytest.mark.parametrize(
    ("reply", "name", "letter"),
    [("C. S. Lewis", "C. S. Lewis", "A"), ("C++", "C++", "A"), ("C", "C++", "C"), ("B", "B", "B")],
)
def test_an_option_that_looks_like_a_letter(reply, name, letter):
    assert wait_for(letter_in(Judge(), reply, (name, "Java", "Not sure")))[0] == letter


@pytest.mark.parametrize("text", ["<think>B", "Option B would be", "The one that is a"])
def test_a_choice_that_is_cut_off_is_an_error(text):
    with pytest.raises(CallError, match=r"probe\.max_tokens"):
        wait_for(letter_in(Judge(), text, finish="length"))


@pytest.mark.usefixtures("recorded_reader")
def test_the_rules_doubts_get_a_warning_whose_command_works(wordy_stub, tiny_config, tmp_path):
    run, copy = tmp_path / "my run", tmp_path / "my run-reader"
    said = ok("probe", "--config", tiny_config, "--out", run, "--set=judge=rules", *wordy_stub).err
    assert "too wordy for the rules" in said
    assert all(a["doubtful"] for row in lines(run / "probes.jsonl") for a in row["answers"])

    ok(*shlex.split(said.partition("read them: pkgx ")[2].splitlines()[0]))
    answers = [answer for row in lines(copy / "probes.jsonl") for answer in row["answers"]]
    assert {(answer["judge"], answer["doubtful"]) for answer in answers} == {("reader", False)}
    assert all(answer["outcome"] == answer["first_outcome"] for answer in answers)
    used = manifest(copy)["stages"]["probe"]["judge"]["entailment"]
    assert used == {"name": ENTAILMENT.name, "revision": ENTAILMENT.revision}
    assert "stale" not in ok("status", "--out", copy).out
    ok("report", "--out", copy)
    assert ENTAILMENT.revision[:12] in (copy / "report" / "index.html").read_text()


def test_a_smoke_run_needs_no_model_and_has_no_doubt(tmp_path):
    with mock.patch.object(Network, "__init__", side_effect=AssertionError):
        ok("probe", "--config", "smoke", "--out", tmp_path)
    answers = [answer for row in lines(tmp_path / "probes.jsonl") for answer in row["answers"]]
    assert {answer["doubtful"] for answer in answers} == {False}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("reader=hf/{causal}", "question-answering"),
        ("reader.entailment=hf/{causal}", "name an NLI model"),
        ("reader.entailment=./nowhere", "set `reader.entailment` to its folder"),
    ],
)
def test_a_wrong_reader_is_refused_before_any_call(setting, message, tiny_config, tmp_path):
    setting = setting.format(causal=save_checkpoint(tmp_path / "causal"))
    result = pkgx("run", "--config", tiny_config, "--out", tmp_path / "run", "--set", setting)
    assert (result.code, message in result.err) == (2, True)
    assert not (tmp_path / "run" / "graphs.jsonl").exists()


def test_without_its_models_the_default_judge_stops_before_any_call(tmp_path, monkeypatch):
    (tmp_path / "never.py").write_text("def reply(messages):\n    raise SystemExit(9)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    result = pkgx("run", "--out", "run", "--set", "model=py/never:reply")
    assert result.code == 2
    assert "cannot open the judge's reader" in result.err
    assert "--set judge=rules" in result.err
