"""A character's probability is measured exactly, or not at all."""

import json
import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import chat, entry

from pkgx.judge.confidence import confidence
from pkgx.models.openai import spans
from pkgx.models.openai.replies import parse_reply


def parse(response):
    return parse_reply(json.dumps(getattr(response, "body", response)).encode()).reply


def logprob_of(name, reply):
    start = reply.text.index(name)
    found = confidence(reply.tokens, (start, start + len(name)))
    return found and pytest.approx(math.log(found), abs=1e-4)


def test_tokens_become_character_spans_and_usage_is_kept():
    reply = parse(chat("In São Paulo", [entry("In", -1), entry(" São", -2), entry(" Paulo", -3)]))
    assert reply.tokens == ((0, 2, -1), (2, 6, -2), (6, 12, -3))
    assert (reply.no_logprobs, reply.prompt_tokens, reply.completion_tokens) == (None, 20, 3)


def test_tokens_that_share_a_character_all_count():
    reply = parse(chat("開", [entry(b"\xe9\x96", -1), entry(b"\x8b", -2)], generated=9))
    assert logprob_of("開", reply) == -3


def test_an_empty_entry_counts_towards_the_character_that_the_next_completes():
    assert logprob_of("開", parse(chat("開", [entry("", -1), entry("開", -2)]))) == -3


def test_text_that_was_held_back_has_no_confidence():
    reply = parse(chat("Inc.\nNo", [entry("Inc"), entry(""), entry(".\nNo")]))
    assert (logprob_of("Inc.", reply), reply.no_logprobs) == (None, spans.MISSPELLED)


@pytest.mark.parametrize("stop", [entry(""), entry("<|im_end|>"), entry("\n")])
def test_the_stop_token_is_left_out(stop):
    assert parse(chat("en", [entry("en", -1), stop])).tokens == ((0, 2, -1),)


def test_listed_reasoning_that_quotes_the_answer_is_skipped():
    listed = [entry("Paris", -9), entry("?</think>"), entry("\n\nPar", -1), entry("is", -2)]
    assert logprob_of("Paris", parse(chat("Paris", listed))) == -3


@pytest.mark.parametrize("marker", [-9999, -9999.0, None, math.nan, -math.inf, 0.7])
def test_a_placeholder_is_no_measurement(marker):
    reply = parse(chat("Rome or Oslo", [entry("Rome", -1), entry(" or"), entry(" Oslo", marker)]))
    assert (logprob_of("Rome", reply), logprob_of("Oslo", reply)) == (-1, None)
    assert reply.no_logprobs == spans.UNMEASURED


def test_one_unmeasured_part_voids_the_whole_character():
    parts = [entry(b"a\xe9", -1), entry(b"\x96", -9999), entry(b"\x8b", -1)]
    assert parse(chat("a開", parts)).tokens == ()


@pytest.mark.parametrize(
    ("stop", "generated", "expected"),
    [([entry("")], 4, None), ([entry("")], 3, -2), ([], 3, -2), ([], 4, None)],
)
def test_a_short_list_voids_the_characters_that_may_hide_a_token(stop, generated, expected):
    reply = parse(chat("or 開", [entry("or", -1), entry(" 開", -2), *stop], generated=generated))
    assert (logprob_of("or", reply), logprob_of("開", reply)) == (-1, expected)
    assert reply.no_logprobs == (None if expected else spans.MERGED)


def test_unlisted_reasoning_tokens_are_not_taken_for_missing_ones():
    response = chat("開", [entry("開", -2)], generated=101)
    response.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 100}
    assert logprob_of("開", parse(response)) == -2


def test_entries_that_spell_only_the_beginning_cover_only_that():
    reply = parse(chat("Rome, 開", [entry("Rome", -1), entry(", "), entry("\ufffd")]))
    assert (logprob_of("Rome", reply), logprob_of("開", reply)) == (-1, None)
    assert reply.no_logprobs == spans.MISSPELLED


def test_entries_that_spell_something_else_give_no_tokens():
    reply = parse(chat("Paris", [entry("Par"), entry("ma")]))
    assert (reply.tokens, reply.no_logprobs) == ((), spans.MISSPELLED)


@pytest.mark.parametrize(
    ("logprobs", "tokens"),
    [
        (None, ()),
        ({"content": None}, ()),
        ({"tokens": [" Rome"], "token_logprobs": None}, ()),
        ({"tokens": [" Rome", "\n"], "token_logprobs": [-1, -2]}, ((1, 5, -1),)),
        ({"content": [{"token": " Rome", "bytes": None, "logprob": -1}]}, ((1, 5, -1),)),
    ],
)
def test_either_shape_of_logprobs_is_read_and_any_part_may_be_null(logprobs, tokens):
    reply = parse({"choices": [{"text": " Rome", "logprobs": logprobs}]})
    assert (reply.tokens, reply.no_logprobs) == (tokens, None if tokens else spans.NOT_GIVEN)


def test_a_refusal_is_marked():
    reply = parse(chat(None, refusal="I cannot help."))
    assert (reply.text, reply.refused) == ("I cannot help.", True)


def test_a_limit_spent_on_reasoning_is_a_cut_off_reply():
    reply = parse(chat(None, finish="length"))
    assert (reply.text, reply.finish) == ("", "length")


@pytest.mark.parametrize("garbage", [b"\xff", b"\\ud800"])
def test_half_a_character_becomes_a_replacement_mark(garbage):
    assert parse_reply(b'{"choices": [{"text": "a%s"}]}' % garbage).reply.text == "a\ufffd"


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("ab é開🙂\n", min_size=1, max_size=12).filter(str.strip), st.data())
def test_however_a_text_is_cut_each_character_gets_just_the_tokens_that_spell_it(text, data):
    spelled = text.encode()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(spelled)))) | {0, len(spelled)})
    pieces = list(pairwise(cuts))
    reply = parse(chat(text, [entry(spelled[a:b], -1 - a) for a, b in pieces]))
    for at, letter in enumerate(text):
        low, high = len(text[:at].encode()), len(text[: at + 1].encode())
        if not letter.isspace():
            found = [token.logprob for token in reply.tokens if token.start <= at < token.end]
            assert found == [-1 - a for a, b in pieces if a < high and b > low]
