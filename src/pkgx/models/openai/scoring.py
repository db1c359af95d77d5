"""The probability of a given answer, from a server that gives those of a prompt's own tokens.

vLLM and SGLang do. pkgx has no tokenizer for their models, so it asks their `/tokenize` which
tokens make the prompt, the answer and the end of the turn. The log-probabilities must then be of
just those tokens, since a shift by one would give a wrong number that looks right.
"""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeVar

from pydantic import BaseModel

from pkgx.core.errors import RunError
from pkgx.core.records import Message
from pkgx.models.openai.parameters import MAY_BE_LEFT_OUT
from pkgx.models.openai.replies import Logprobs, parse_as
from pkgx.models.openai.spans import UNMEASURED, Entry, measured
from pkgx.models.protocol import END_TOKEN, CallError, ScoreRequest, Unsupported, common_length

Body = dict[str, Any]
Parsed = TypeVar("Parsed")

SAMPLE = (Message("system", "Be brief."), Message("user", "Is Paris in France?"))
# Any other key may choose the prompt or the weights, as `chat_template` and `lora_path` do.
_OF_A_REPLY = {
    "temperature",
    "top_p",
    "max_tokens",
    "max_completion_tokens",
    "logprobs",
    "top_logprobs",
    "stop",
    *MAY_BE_LEFT_OUT,
}
_ONE_TOKEN = {"max_tokens": 1, "temperature": 0}


class Misaligned(RunError):
    pass


class Post(Protocol):
    def __call__(
        self, body: Body, path: str, parse: Callable[[bytes], Parsed]
    ) -> Awaitable[Parsed]: ...


class Server(NamedTuple):
    kind: Literal["vllm", "sglang"]
    root: str  # its address, without the /v1
    post: Post
    body_for: Callable[[tuple[Message, ...]], Body]  # what would ask for a reply to these


class _Tokens(BaseModel):
    tokens: list[int]


class _Scored(BaseModel):
    logprob: float | None = None
    decoded_token: str | None = None


class _ScoredChat(BaseModel):
    prompt_token_ids: list[int] | None = None
    prompt_logprobs: list[dict[int, _Scored] | None] | None = None
    choices: list[object]


class _EchoedChoice(BaseModel):
    logprobs: Logprobs | None = None


class _Echoed(BaseModel):
    choices: tuple[_EchoedChoice]


def kind_of(models: bytes) -> Literal["vllm", "sglang"] | None:
    """Of the server that gave this list of its models."""
    if re.search(rb'"owned_by":\s*"vllm"', models):
        return "vllm"
    return "sglang" if re.search(rb'"owned_by":\s*"sglang"', models) else None


class Scorer:
    def __init__(self, server: Server, head: list[int], tail: list[int]) -> None:
        """`head` and `tail` are the tokens around an answer to the sample."""
        self._server, self._head, self._tail = server, head, tail
        self._answers: dict[str, list[int]] = {}

    @classmethod
    async def of(cls, server: Server) -> Self:
        """Two different answers show where the chat template puts one."""
        prompt = await _tokens(server, body := server.body_for(SAMPLE))
        yes, no = [await _tokens(server, _answered(server, SAMPLE, word)) for word in ("Yes", "No")]
        head = yes[: common_length(yes, no)]
        tail = yes[len(yes) - common_length(yes[::-1], no[::-1]) :]
        switches = body.get("chat_template_kwargs", {})
        if "prompt" in body:
            head = head[: len(prompt)]  # the space after "Assistant:" belongs to the answer
        elif server.kind == "sglang" and switches.get("enable_thinking") is False:
            prompt = prompt[: len(head)]  # only a new turn opens with empty marks of reasoning
        if prompt != head or not tail or yes == no:
            raise Unsupported("the chat template does not write a past turn as it opens a new one")
        scorer = cls(server, head, tail)
        await scorer.score(ScoreRequest(SAMPLE, "Yes"))
        return scorer

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        server, text = self._server, request.continuation
        body = server.body_for(request.messages)
        prompt, answer = await _tokens(server, body), await self._answer(text)
        ids = [*prompt, *answer, *self._tail]
        if server.kind == "vllm" and "messages" in body:
            entries = await self._from_chat(_answered(server, request.messages, text), ids)
        else:
            entries = await self._from_echo(body, ids)

        own, tail = entries[len(prompt) : -len(self._tail)], entries[-len(self._tail) :]
        spelled = b"".join(entry.spelling for entry in own).decode(errors="replace")
        if spelled and text.isascii() and _letters(spelled) != _letters(text):
            raise self._misaligned(f"those in the answer's place spell {spelled!r}, not {text!r}")
        logprobs = [measured(entry.logprob) for entry in own + _to_end_of_turn(tail)]
        if None in logprobs:
            raise CallError(UNMEASURED)
        return tuple(logprob for logprob in logprobs if logprob is not None)

    async def _answer(self, text: str) -> list[int]:
        """Its tokens as they are in a turn. Alone, it might gain or lose a leading space."""
        if text not in self._answers:
            whole = await _tokens(self._server, _answered(self._server, SAMPLE, text))
            own = whole[len(self._head) : -len(self._tail)]
            if not own or whole != self._head + own + self._tail:
                raise CallError("the answer to score merges with the tokens around it")
            self._answers[text] = own
        return self._answers[text]

    async def _from_chat(self, body: Body, ids: list[int]) -> list[Entry]:
        """vLLM's own way. It names each token that it read."""
        asked = _without_reply(body) | {"prompt_logprobs": 0, "return_token_ids": True}
        reply = await self._server.post(
            asked | _ONE_TOKEN, "/chat/completions", partial(parse_as, _ScoredChat)
        )
        if reply.prompt_token_ids is None or reply.prompt_logprobs is None:
            raise Unsupported("this vLLM gives no `prompt_logprobs` or no `prompt_token_ids`")
        if reply.prompt_token_ids != ids or len(reply.prompt_logprobs) != len(ids):
            raise self._misaligned("it read other tokens than its /tokenize gives")
        pairs = zip(ids, reply.prompt_logprobs, strict=True)
        scored = [(found or {}).get(token) for token, found in pairs]
        if None in scored[1:]:  # nothing comes before the first
            raise self._misaligned("it gave the log-probabilities of other tokens than it read")
        known = (token or _Scored() for token in scored)
        return [Entry((token.decoded_token or "").encode(), token.logprob) for token in known]

    async def _from_echo(self, body: Body, ids: list[int]) -> list[Entry]:
        asked = {key: value for key, value in _without_reply(body).items() if key != "messages"}
        asked |= {"prompt": ids, "echo": True, "logprobs": 1} | _ONE_TOKEN
        reply = await self._server.post(asked, "/completions", partial(parse_as, _Echoed))
        entries = (reply.choices[0].logprobs or Logprobs()).entries()
        if len(entries) - len(ids) not in (0, 1):  # the one new token may be listed too
            raise self._misaligned(f"it listed {len(entries)} tokens for a prompt of {len(ids)}")
        if entries[0].logprob is not None:
            raise self._misaligned("its list does not start at the prompt's first token")
        return entries[: len(ids)]

    def _misaligned(self, how: str) -> Misaligned:
        return Misaligned(
            f"the log-probabilities from {self._server.root} do not line up with the answer's "
            f"tokens: {how}. Belief shift would be wrong. The work is kept; set "
            "`probe.belief_shift: false` to go on without it"
        )


def _answered(server: Server, messages: tuple[Message, ...], answer: str) -> Body:
    """The conversation once the assistant has given this answer, and ended its turn."""
    if "prompt" in (body := server.body_for(messages)):
        return body | {"prompt": f"{body['prompt']} {answer}\n"}
    messages = (*messages, Message("assistant", answer))
    if server.kind == "sglang":  # which takes a last assistant turn for the user's
        return server.body_for((*messages, Message("user", "Go on.")))
    return server.body_for(messages) | {"add_generation_prompt": False}


async def _tokens(server: Server, body: Body) -> list[int]:
    asked = _without_reply(body)
    if "messages" in asked:
        asked.setdefault("add_generation_prompt", True)
    if effort := asked.get("reasoning_effort"):  # which vLLM's chat hands to the template
        switches = asked.get("chat_template_kwargs", {})
        asked["chat_template_kwargs"] = {"reasoning_effort": effort} | switches
    return (await server.post(asked, f"{server.root}/tokenize", partial(parse_as, _Tokens))).tokens


def _without_reply(body: Body) -> Body:
    return {key: value for key, value in body.items() if key not in _OF_A_REPLY}


def _to_end_of_turn(tail: list[Entry]) -> list[Entry]:
    """A template may put a space first. A server may spell that, or the end, with no text."""
    texts = [entry.spelling.decode(errors="replace") for entry in tail]
    visible = next((at for at, text in enumerate(texts) if text.strip()), 0)
    if END_TOKEN.fullmatch(texts[visible].strip()):
        return tail[: visible + 1]
    return tail[: next((at + 1 for at, text in enumerate(texts) if not text.isspace()), None)]


def _letters(text: str) -> str:
    """Some servers lose the spaces between tokens."""
    return re.sub(r"[\W_]", "", text).casefold()
