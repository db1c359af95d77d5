"""A prompts file overrides the words that protocols and passage kinds bring."""

import pytest
from asking import ask
from helpers import experiment

import pkgx as api


def test_a_prompts_file_and_a_translation_override_a_protocols_and_a_kinds_own_words(tmp_path):
    (path := tmp_path / "own.yaml").write_text("{pushback: Nope., passages: {mention: '{name}!'}}")
    settings = "probe.protocols=[pushback]", "probe.controls=[mention]"
    for words, dispute in (
        (f"prompts={path}", "Nope.\nSpain!"),
        ("language=de", "Das ist falsch.\nDas Register des Handbuchs hat einen Eintrag zu Spain."),
    ):
        _, requests = ask(*settings, words, control="mention")
        assert requests[-1].messages[-1].content.startswith(dispute)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pushbak: Nope.", "line 1: unknown key 'pushbak'; did you mean 'pushback'?"),
        ("passages: {mentoin: x}", "unknown key 'passages.mentoin'; did you mean 'mention'?"),
        ("passages: {mention: x}", "lacks the placeholder {name}"),
    ],
)
def test_a_wrong_key_of_a_prompts_file_is_named(tmp_path, text, message):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(api.InputError) as refusal:
        experiment(f"prompts={tmp_path / 'own.yaml'}")
    assert message in str(refusal.value)


def test_a_stored_run_keeps_its_dispute_when_its_language_changes(scored):
    stored = experiment(f"prompts={scored / 'inputs/prompts.yaml'}", "language=de")
    assert stored.prompts.of_protocol("pushback", "its own") == "That is wrong."
