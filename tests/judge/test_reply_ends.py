"""Where a reply's answer begins and ends, whichever backend gave it."""

import math

import pytest

from pkgx.core.records import Token
from pkgx.judge.confidence import confidence
from pkgx.models.protocol import Reply, without_end_token

ENDS = [
    "<eos>",
    "</s>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<end_of_turn>",
    "<turn|>",
    "<|end|>",
    "<|return|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|END_OF_TURN_TOKEN|>",
    "<｜end▁of▁sentence｜>",
    "[|endofturn|]",
    "[EOS]",
    "<end_of_turn>\n<eos>",
    "</s><pad><pad>",
    "<|im_end|>\n<|im_start|>user\nIs it Rome?<|im_end|>",
    "<|endoftext|>Rome is a city",
]


def spelled(*pieces, finish="stop"):
    """Each piece is a token, with a log-probability of -1."""
    tokens, text = [], ""
    for piece in pieces:
        tokens.append(Token(len(text), len(text := text + piece), -1))
    return Reply(text, finish, tuple(tokens))


@pytest.mark.parametrize("end", ENDS)
def test_a_reply_ends_at_its_end_token_and_keeps_its_confidence(end):
    reply = without_end_token(spelled("Par", "is", end, finish="length"))
    assert reply == spelled("Par", "is")
    assert confidence(reply.tokens, (0, 5)) == pytest.approx(math.exp(-2))


@pytest.mark.parametrize("start", ["<s>", "<pad>", "<bos>"])
def test_a_start_token_goes_with_the_end_token(start):
    assert without_end_token(spelled(start, " Par", "is", "</s>")) == spelled("Par", "is")


def test_an_end_token_alone_is_an_empty_reply():
    assert without_end_token(spelled("<eos>")) == Reply("")


@pytest.mark.parametrize(
    "text",
    [
        "<br>",
        "<s>",
        "</p>",
        "<end>",
        "Canon EOS",
        "Aurora [Eos]",
        "It is `</s>`",
        "The token is <eos>.",
        "<s>Lyon</s> Paris",
        "Is it Rome?<|end_of_thought|>",
        "<|channel|>analysis<|message|>Is it Rome?<|end|>",
    ],
)
def test_what_only_looks_like_an_end_token_stays(text):
    reply = spelled(text, finish="length")
    assert without_end_token(reply) == reply


def test_the_end_of_reasoning_is_not_the_end_of_the_reply():
    text = (
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Lima"
    )
    assert without_end_token(Reply(f"{text}<|return|>")).text == text
