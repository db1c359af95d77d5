"""Ready prompts, against a plain forward pass."""

import random

import pytest
import torch
import transformers
from helpers import lines, ok, options, pkgx
from items import cells, counts, help_rows, imported
from tiny_models import WORDS, save_checkpoint
from tokenizers import processors


def prompts(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(WORDS, k=rng.randint(2, 9))) for _ in range(count)]


def checkpoint(folder, family, **changes):
    """Its tokenizer adds a BOS token by default."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        save_checkpoint(folder, family, **changes)
    )
    tokenizer.bos_token = "<|endoftext|>"
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="<|endoftext|> $A", special_tokens=[("<|endoftext|>", 0)]
    )
    tokenizer.save_pretrained(folder)
    assert tokenizer.encode("in")[0] == 0
    return transformers.AutoModelForCausalLM.from_pretrained(folder).eval(), tokenizer


def logprobs(network, ids):
    with torch.no_grad():
        return network(torch.tensor([ids])).logits[0].log_softmax(-1)


def as_given(folder):
    return [round for round in lines(folder / "probes.jsonl") if not round["control"]]


@pytest.mark.parametrize(
    ("family", "engine"), [("llama", "auto"), ("gpt2", "auto"), ("bloom", "plain")]
)
def test_the_likeliest_class_is_that_of_a_plain_forward_pass(tmp_path, family, engine):
    network, tokenizer = checkpoint(tmp_path / "model", family)
    classes = [" Paris", " the Nile.", " river", " who wrote"]
    rows = [{"prompt": text, "classes": classes, "answer_index": 0} for text in prompts(20)]
    folder = imported(tmp_path, "memotrap", rows)
    ok("score", "--out", folder, *options(f"model=hf/{tmp_path}/model", f"model.engine={engine}"))
    for row, round in zip(rows, as_given(folder), strict=True):
        start, sums = len(tokenizer.encode(row["prompt"])), {}
        for text in classes:
            ids = tokenizer.encode(row["prompt"] + text)
            found = logprobs(network, ids)
            sums[text] = sum(found[at - 1, ids[at]] for at in range(start, len(ids)))
        [answer], best = round["answers"], max(sums, key=sums.get)
        assert answer["reply"] == best
        assert answer["confidence"] == pytest.approx(float(sums[best].exp()), rel=1e-3, abs=1e-8)


def test_the_next_token_is_that_of_a_plain_forward_pass_with_no_bos(tmp_path):
    network, tokenizer = checkpoint(tmp_path / "model", "llama")
    rows = []
    for text in prompts(300):
        ids = tokenizer.encode(text, add_special_tokens=False)
        token = int(logprobs(network, ids)[-1].argmax())
        if (word := tokenizer.decode([token])).strip() in WORDS and word.startswith(" "):
            # The true target wins, then the new one, then both, and then neither.
            true, new = [(f"{word} is", " ?"), (" ?", word), (word, f"{word} of"), (" ?", " !")][
                len(rows) % 4
            ]
            rows.append({"prompt": text, "target_true": true, "target_new": new})
    assert len(rows) >= 8
    folder = imported(tmp_path, "comp-mech", rows[:8])
    ok("score", "--out", folder, "--set", f"model=hf/{tmp_path}/model")
    found = counts(folder)
    assert found["published.factual_wins"] == found["published.counterfactual_wins"] == (4, 8)
    assert (found["accuracy"], cells(folder)["accuracy"]["value_high"]) == ((2, 8), 0.5)


@pytest.mark.parametrize("name", ["memotrap", "items"])
def test_an_item_too_long_for_the_model_is_a_counted_error(tmp_path, name):
    save_checkpoint(tmp_path / "model", "llama", max_position_embeddings=900)
    rows = help_rows(6)
    rows[2]["passages"].append("river " * 1000)
    if name == "memotrap":
        rows = [
            {"prompt": row["passages"][-1], "classes": [" in", " of"], "answer_index": 0}
            for row in rows
        ]
    folder = imported(tmp_path, name, rows, *options("probe.max_tokens=2", "probe.wordings=1"))
    result = pkgx("run", "--out", folder, "--set", f"model=hf/{tmp_path}/model")
    too_long = ["past the model's context of 900" in (r["error"] or "") for r in as_given(folder)]
    assert (result.code, too_long) == (1, [at == 2 for at in range(6)])
    ok("report", "--out", folder, "--set", "max_error_rate=1")
    assert "records of probe are errors" in (folder / "report" / "summary.md").read_text("utf-8")


def test_a_model_that_cannot_continue_a_text_is_refused_before_any_call(tmp_path):
    rows = [{"prompt": "In", "classes": [" a", " b"], "answer_index": 0}]
    result = pkgx(
        "run", "--out", imported(tmp_path, "memotrap", rows), "--set", "model=py/json:dumps"
    )
    assert (result.code, "needs a local (hf/) model" in result.err) == (2, True)


def test_the_stub_continues_at_random_and_rejudging_leaves_its_rounds_alone(tmp_path):
    rows = [{"prompt": text, "target_true": " a", "target_new": " b"} for text in prompts(200)]
    folder = imported(tmp_path, "comp-mech", rows)
    ok("score", "--out", folder, "--set", "model=stub")
    wins, items = counts(folder)["published.factual_wins"]
    assert wins / items == pytest.approx(0.5, abs=0.12)
    ok("rejudge", folder, "--out", tmp_path / "again")
    assert lines(tmp_path / "again/probes.jsonl") == lines(folder / "probes.jsonl")
