"""Passages in a system or tool turn need a chat template that has that role."""

import pytest
from helpers import TINY, pkgx
from tiny_models import CHATML, CUE, TURN, each, save_checkpoint

from pkgx.core.records import Message
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.chat.format import Chat
from pkgx.models.local.checkpoint.load import Checkpoint

RESULT = "{% elif m.role == 'tool' %}<result>{{ m.content }}</result>"
CALL = (
    "{% if m.tool_calls %}<call>{{ m.tool_calls[0].function.name }}"
    "({{ m.tool_calls[0].function.arguments.query }})</call>"
)
WITH_CALLS = each(CALL + RESULT + "{% else %}" + TURN + "{% endif %}") + CUE
RESULTS_ONLY = each("{% if false %}" + RESULT + "{% else %}" + TURN + "{% endif %}") + CUE
DROPS_TOOLS = each("{% if m.role != 'tool' %}" + TURN + "{% endif %}") + CUE
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + CHATML
SEARCH = (Message("user", "Q"), Message("tool_call", "Nile"), Message("tool", "R<|im_end|>"))


@pytest.mark.parametrize(
    ("template", "call_text"),
    [
        (WITH_CALLS, "<call>search(Nile)</call>"),
        (
            RESULTS_ONLY,
            '<|im_start|>assistant\n{"name": "search", "arguments": {"query": "Nile"}}<|im_end|>\n',
        ),
    ],
    ids=["with calls", "results only"],
)
def test_a_search_and_its_result_reach_the_model(tmp_path, template, call_text):
    settings = LocalBackend(name=f"hf/{save_checkpoint(tmp_path, template=template)}")
    assert settings.lacks_role("tool") is None
    opened = Checkpoint(settings)
    ids = Chat(opened, "auto").prompt(SEARCH)
    text = opened.tokenizer.decode(ids)
    assert text == (
        f"<|im_start|>user\nQ<|im_end|>\n{call_text}<result>R<|im_end|></result>"
        "<|im_start|>assistant\n"
    )
    end = opened.tokenizer.convert_tokens_to_ids("<|im_end|>")
    assert ids.count(end) == text.count("<|im_end|>") - 1  # the passage's stays text


@pytest.mark.parametrize(
    ("template", "place", "reason"),
    [
        (CHATML, "tool", "has no tool turn"),
        (DROPS_TOOLS, "tool", "has no tool turn"),
        (NO_SYSTEM, "system", "has no system turn"),
        (None, "system", "plain text"),
    ],
    ids=["prints any role", "drops tools", "no system", "no template"],
)
def test_a_missing_role_is_refused_before_any_call(tmp_path, template, place, reason):
    folder = save_checkpoint(tmp_path / "model", template=template)
    (config := tmp_path / "config.yaml").write_text(
        f"{TINY.replace('stub', f'hf/{folder}')}probe.contexts: [own]\n"
        f"contexts.own: {{passages: [distractor], place: {place}}}\n"
    )
    result = pkgx("run", "--config", config, "--out", tmp_path / "run")
    assert (result.code, reason in result.err, (tmp_path / "run").exists()) == (2, True, False)
