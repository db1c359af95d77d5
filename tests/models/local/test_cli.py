"""A random MPT in a folder, through the command line."""

import json

import pytest
import torch
from helpers import ok
from tiny_models import Reference, one_fact_config
from transformers import AutoModelForCausalLM, AutoTokenizer

from pkgx import load, run
from pkgx.design.prompts import load_prompts
from pkgx.models.protocol import Request


def test_an_mpt_folder_is_probed_with_a_plain_forward_pass_s_confidences(checkpoint, tmp_path):
    # A random model knows no facts, so it borrows the stub's chains.
    small = "graph: {roots: [{name: France, type: country}], max_nodes: 30}\n"
    small += "chains: {counts: {2-hop: 1}}\n"
    (stub := tmp_path / "stub.yaml").write_text(f"model: stub\n{small}")
    (mpt := tmp_path / "mpt.yaml").write_text(
        f"model: {{name: hf/{checkpoint('mpt')}, device: cpu}}\n"
        f"borrow: {tmp_path / 'stub'}\n"
        "judge: rules\nmax_error_rate: 1\nprobe: {temperature: 0, max_tokens: 16, wordings: 1}\n"
    )
    ok("make-ekds", "--config", stub, "--out", tmp_path / "stub")
    ok("score", "--config", mpt, "--out", tmp_path / "mpt")

    lines = (tmp_path / "mpt" / "probes.jsonl").read_bytes().splitlines()
    answered = [one for one in map(json.loads, lines) if one["answers"]]
    assert len(answered) >= 5
    prompts, reference = load_prompts(), Reference(checkpoint("mpt"))
    neutral = prompts.framings["neutral"]
    for one in answered:
        first = one["answers"][0]
        shown = [neutral.introduce(reference["text"]) for reference in one["references"]]
        question = prompts.probe.ask(first["question"], shown)
        request = Request((*prompts.probe.opening(neutral), question), 0, max_tokens=16, seed=0)
        text, _, logprobs = reference.generate(request)
        assert first["reply"] == text
        assert [token[2] for token in first["tokens"]] == pytest.approx(logprobs, abs=1e-4)


def test_a_tempered_choice_has_the_confidence_of_a_plain_forward_pass(checkpoint, tmp_path):
    settings = {"model": {"name": f"hf/{checkpoint()}", "device": "cpu"}}
    settings |= {"probe.protocols": ["choice"], "probe.confidence": "tempered"}
    out = run(one_fact_config(tmp_path), out=tmp_path / "run", stage="probe", overrides=settings)
    openings = json.loads((out / "manifest.json").read_text())["stages"]["probe"]["openings"]
    tokenizer = AutoTokenizer.from_pretrained(checkpoint())
    network = AutoModelForCausalLM.from_pretrained(checkpoint())
    for round in load(out, "probes").to_dict("records"):
        sent = (*openings[round["opening"]], *round["messages"])
        chat = [{"role": role, "content": content} for role, content in sent]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        (answer,) = round["answers"]
        (letter,) = tokenizer.encode(answer["reply"], add_special_tokens=False)
        logits = network(torch.tensor([prompt])).logits[0, -1]
        expected = (logits / 0.3).log_softmax(-1)[letter].item()
        assert answer["tokens"][0][2] == pytest.approx(expected, abs=1e-3)
