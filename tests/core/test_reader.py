"""`judge: reader`, with its real default model."""

import asyncio
import json
import shlex
from unittest import mock

import pytest
import torch
from helpers import lines, ok, pkgx
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from pkgx.answers import grade
from pkgx.models.cache import ReplyCache
from pkgx.models.extractor.model import Extractor
from pkgx.models.extractor.network import Network
from pkgx.models.extractor.settings import ReaderSettings
from pkgx.models.protocol import Reply
from pkgx.models.stub.model import StubModel

DEFAULT_READER = ReaderSettings().as_local
PAIRS = [
    ("Who built it?", "It was built by Gustave Eiffel, whose firm also worked in Porto."),
    ("Where is it?", "In Paris."),
    ("When did it open?", "Work began in 1887, and it opened in 1889."),
]


@pytest.fixture
def wordy_stub():
    generate = StubModel.generate

    async def in_a_sentence(self, request):
        text = (await generate(self, request)).text
        return Reply(f"It is {text}." if request.temperature == 0 else text)

    with mock.patch.object(StubModel, "generate", in_a_sentence):
        yield ("--set", "probe.temperature=0", "--set", "chains.counts.2-hop=1")


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_batched_logits_are_those_of_a_plain_forward_pass_and_are_cached(tmp_path):
    cache = ReplyCache(tmp_path / "cache.sqlite")

    async def scores():
        extractor = Extractor(ReaderSettings())
        return await asyncio.gather(*(extractor.scores(*pair, cache) for pair in PAIRS * 2))

    with mock.patch.object(Network, "scores", autospec=True, side_effect=Network.scores) as ran:
        found = asyncio.run(scores())
        assert asyncio.run(scores()) == found
    assert [call.args[1] for call in ran.call_args_list] == [PAIRS]

    source = DEFAULT_READER.name.removeprefix("hf/")
    tokenizer = AutoTokenizer.from_pretrained(source, revision=DEFAULT_READER.revision)
    model = AutoModelForQuestionAnswering.from_pretrained(source, revision=DEFAULT_READER.revision)
    for pair, tokens in zip(PAIRS, found, strict=False):
        inputs = tokenizer(*pair, return_tensors="pt", return_token_type_ids=False)
        with torch.no_grad():
            expected = model(**inputs).start_logits[0, -1 - len(tokens) : -1].tolist()
        assert [token.opens for token in tokens] == pytest.approx(expected, abs=2e-3)


def test_the_reader_finds_an_answer_that_the_rules_miss():
    question = "Who trained the winner?"
    reply = "Lester Piggott rode the horse, and Vincent O'Brien prepared it for the race."
    assert grade(question, reply, "Vincent O'Brien").outcome == "other"
    assert grade(question, reply, "Vincent O'Brien", judge="reader").outcome == "conforming"


def test_wordy_replies_get_a_warning_whose_command_works(wordy_stub, tiny_config, tmp_path):
    run, copy = tmp_path / "my run", tmp_path / "my run-reader"
    said = ok("probe", "--config", tiny_config, "--out", run, *wordy_stub).err
    assert "answers were wordy" in said
    assert manifest(run)["stages"]["probe"]["judge"] == {"rules": 2, "reader": None}

    ok(*shlex.split(said.partition("read them: pkgx ")[2].splitlines()[0]))
    answers = [answer for one in lines(copy / "probes.jsonl") for answer in one["answers"]]
    assert "reader" in {answer["judge"] for answer in answers}
    assert all(answer["outcome"] == answer["first_outcome"] for answer in answers)
    used = manifest(copy)["stages"]["probe"]["judge"]["reader"]
    assert used == {"name": DEFAULT_READER.name, "revision": DEFAULT_READER.revision}
    assert "stale" not in ok("status", "--out", copy).out
    ok("report", "--out", copy)
    assert DEFAULT_READER.revision[:12] in (copy / "report" / "index.html").read_text()


def test_bare_replies_need_no_reader_and_no_warning(tiny_config, tmp_path):
    with mock.patch.object(Network, "__init__", side_effect=AssertionError):
        said = ok("probe", "--config", tiny_config, "--out", tmp_path, "--set", "judge=reader").err
    assert "wordy" not in said


def test_a_reader_that_cannot_answer_questions_is_refused_before_any_call(tiny_config, tmp_path):
    wrong = ("--set", "judge=reader", "--set", "reader=hf/HuggingFaceTB/SmolLM2-135M-Instruct")
    result = pkgx("run", "--config", tiny_config, "--out", tmp_path / "run", *wrong)
    assert result.code == 2
    assert "question-answering" in result.err
    assert not (tmp_path / "run" / "graphs.jsonl").exists()


def test_a_reader_that_cannot_be_found_is_named_as_the_reader(tiny_config, tmp_path):
    missing = ("--set", "judge=reader", "--set", f"reader={tmp_path / 'nowhere'}")
    result = pkgx("run", "--config", tiny_config, "--out", tmp_path / "run", *missing)
    assert result.code == 2
    assert "cannot open the judge's reader (`--set judge=rules`" in result.err
