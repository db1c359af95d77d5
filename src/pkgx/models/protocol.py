"""What a stage may ask of a model. Every call is a pure function of its request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Literal, NamedTuple, Protocol

from pkgx.core.reasoning import after_reasoning
from pkgx.core.records import Message, Token
from pkgx.design.decoders import Mix

# A local model serves the lowest ticket first. The calls of a round share one, so that the round
# ends while the model still holds its prompt.
next_ticket = count().__next__
RULED_OUT = -9999.0  # the log-probability of a scored token that a decoding rule forbids
_SURROGATE = re.compile("[\ud800-\udfff]")
# Known by name, since an answer such as <br> has the same shape. One in quotes is only mentioned.
END_TOKEN = re.compile(
    r"""(?: (?: <[|｜]? | \[\| )
            (?: (?:seed:)?eos(?:_token)? | eo[tm](?:_id)? | eo[adp] | im_end | role_end
              | end[_▁]?of[_▁]?(?:text|turn|sentence|message)(?:_token)? )
            (?: [|｜]?> | \|\] )
          | <\|(?:end|return|end_response|user)\|> | <turn\|> | \[e~\[ | (?-i:\[EOS\])
          | </s>(?!\ \w)                               # which also closes struck-out text
        )(?![`'".,])""",
    re.VERBOSE | re.IGNORECASE,
)
_PADDING = re.compile(r"(?:<\|?pad\|?>|\[PAD\])(?:\s|<\|?pad\|?>|\[PAD\])*+\Z")
_START_TOKEN = re.compile(r"(?:<(?:s|bos|pad|\|START_RESPONSE\|)>\s*)*")


class ContrastPrompt(NamedTuple):
    """The same prompt without its passages, and how the two streams' logits are mixed."""

    messages: tuple[Message, ...]
    mix: Mix  # only a backend that can `mix` gets another rule than `cad`

    @property
    def alpha(self) -> float:
        """Under `cad`, logits = (1 + alpha) x the request's - alpha x these messages'."""
        return dict(self.mix.options)["alpha"]


@dataclass(frozen=True, slots=True)
class Request:
    """Write the assistant's next turn. No top-k and no penalties apply."""

    messages: tuple[Message, ...]
    temperature: float  # 0 is greedy
    max_tokens: int
    seed: int
    top_p: float = 1.0
    tempered: bool = False  # give log-probabilities after temperature, not of the raw logits
    contrast: ContrastPrompt | None = None  # log-probabilities are then of the mixed scores
    candidates: tuple[str, ...] = ()  # after a ready prompt, the texts for `Reply.begins`
    # The rest says only where and when it runs, and is no part of the cache key.
    conversation: str = ""  # keeps a chain's rounds on one replica
    ticket: int = field(default_factory=next_ticket, compare=False)


@dataclass(frozen=True, slots=True)
class ScoreRequest:
    """How likely is `continuation`, then the end of the turn, as the assistant's next turn?

    After a ready prompt there is no turn to end, so it is just the continuation.
    """

    messages: tuple[Message, ...]
    continuation: str
    conversation: str = ""
    ticket: int = field(default_factory=next_ticket, compare=False)
    temperature: float = 1.0  # divides the logits; only a backend that can `tempered` gets another
    contrast: ContrastPrompt | None = None  # only a backend that can `mix` gets one


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    finish: Literal["stop", "length"] = "stop"
    tokens: tuple[Token, ...] = ()  # in order, without the stop token; they may leave gaps
    no_logprobs: str | None = None  # why `tokens` is empty or has gaps, for the report
    refused: bool = False  # the provider marked the reply as a refusal
    prompt_tokens: int = 0
    completion_tokens: int = 0
    served_as: str | None = None  # what a server calls the model that gave it
    tempered: bool = False  # only in old caches: SGLang's log-probabilities after temperature
    begins: tuple[int, ...] = ()  # which of `Request.candidates` start with its first token
    contrast_tokens: int = 0  # those of the second stream: its prompt, and the reply again
    unset: tuple[str, ...] | None = None  # settings that a server was not sent, or ignored


def is_ready_prompt(messages: Sequence[Message]) -> bool:
    """Only a backend that can `continue` is sent one."""
    return messages[-1].role in ("text", "bare_text")


def takes_documents(identity: Mapping[str, object]) -> bool:
    """Whether a model is a function of a question and its documents, and not of messages."""
    takes = identity.get("takes")
    return isinstance(takes, list) and "documents" in takes


def without_end_token(reply: Reply) -> Reply:
    """The reply up to its end token, as "Paris" of "Paris<eos>". What follows is another turn."""
    end = END_TOKEN.search(reply.text, after_reasoning(reply.text))
    if padding := _PADDING.search(reply.text[: end.start() if end else None]):
        end = padding
    if end is None:
        return reply
    start = _START_TOKEN.match(reply.text)  # a decoder that keeps the one keeps the other
    return replace(_part_of(reply, start.end() if start else 0, end.start()), finish="stop")


def first_line(reply: Reply) -> Reply:
    """A base model's turn in a `User:`/`Assistant:` transcript. Blank lines may come before it."""
    text = reply.text
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    line, newline, _ = text[start:].partition("\n")
    if start and line.lstrip().startswith("User:"):  # it left its own turn empty
        return replace(_part_of(reply, 0, 0), finish="stop")
    end = start + len(line)
    part = _part_of(reply, end - len(line.lstrip(" ")), end)
    return replace(part, finish="stop") if newline else part


def _part_of(reply: Reply, start: int, end: int) -> Reply:
    tokens = tuple(
        Token(max(token.start, start) - start, min(token.end, end) - start, token.logprob)
        for token in reply.tokens
        if token.start < end and token.end > start
    )
    return replace(reply, text=reply.text[start:end], tokens=tokens)


def common_length(*rows: list[int]) -> int:
    """How many tokens these rows of ids all start with."""
    same = (first == last for first, last in zip(min(rows), max(rows), strict=False))
    return sum(takewhile(bool, same))


def legible(text: str) -> str:
    """A reply may hold half a character (a lone surrogate), which no UTF-8 file can."""
    return _SURROGATE.sub("\ufffd", text)


class CallError(Exception):
    """One call failed for good. It becomes an error record, never an answer, and is not cached.

    The message is stored in artifacts, so it holds no time, endpoint or key.
    """

    def __init__(self, message: str, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient  # the server's fault rather than the request's


class Unsupported(Exception):
    """The backend cannot score a continuation. The message says why, for the report."""


class Model(Protocol):
    """A backend. It raises `CallError` for one bad call, and a `PkgxError` to stop the run.

    Making one is cheap and checks its settings; weights load at the first call, so that a run
    served from the cache loads none.
    """

    @property
    def identity(self) -> Mapping[str, object]:
        """All that a reply depends on besides its request: revision, dtype, endpoint. No secret."""

    @property
    def capacity(self) -> int:
        """How many calls it can usefully be given at once. More may come, and must wait."""

    async def generate(self, request: Request) -> Reply: ...

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        """Raw-logit log-probabilities of the continuation's tokens, the end of the turn last."""

    async def aclose(self) -> None: ...
