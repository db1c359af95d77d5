"""From the JSON that comes back to a `Reply`. The SDK checks nothing, and any field may be null."""

import json
import re
from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from pkgx.models.openai.spans import Entry, align
from pkgx.models.protocol import CallError, Reply

_ENDED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Malformed(Exception):
    """A 200 that holds no reply. Asking again may give one."""


class _Token(BaseModel):
    token: str | None = None
    spelling: list[Annotated[int, Field(ge=0, le=255)]] | None = Field(None, alias="bytes")
    logprob: float | None = None


class _Logprobs(BaseModel):
    """Both shapes, since llama-server answers a completion in the shape of a chat."""

    content: list[_Token] | None = None
    tokens: list[str] | None = None
    token_logprobs: list[float | None] | None = None

    def entries(self) -> list[Entry]:
        if self.content:
            return [
                Entry(bytes(item.spelling or _legible(item.token or "").encode()), item.logprob)
                for item in self.content
            ]
        tokens, logprobs = self.tokens or [], self.token_logprobs or []
        if len(tokens) != len(logprobs):
            return []
        return [Entry(_legible(t).encode(), p) for t, p in zip(tokens, logprobs, strict=True)]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    text: str | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Details(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    completion_tokens_details: _Details | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: object = None


def parse_reply(body: bytes) -> Reply:
    try:
        completion = _Completion.model_validate(json.loads(body.decode(errors="replace")))
    except (ValidationError, ValueError, RecursionError):
        raise Malformed from None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message = choice.message or _Message(content=choice.text)
    if choice.finish_reason == "content_filter":
        raise CallError("the provider's content filter withheld the reply")
    text = message.refusal or message.content
    # A model can spend its whole limit on reasoning. Any other null is a failure, not an answer.
    cut_off = choice.finish_reason == "length"
    if not cut_off and (text is None or choice.finish_reason not in _ENDED):
        raise Malformed
    text = _legible(text or "")
    entries = choice.logprobs.entries() if choice.logprobs and not message.refusal else []
    tokens, no_logprobs = align(text, entries, _listable(usage, len(entries)), stopped=not cut_off)
    return Reply(
        text=text,
        finish="length" if cut_off else "stop",
        tokens=tokens,
        no_logprobs=no_logprobs,
        refused=bool(message.refusal),
        prompt_tokens=usage.prompt_tokens or 0,
        completion_tokens=usage.completion_tokens or 0,
        served_as=_legible(completion.model)[:500] if isinstance(completion.model, str) else None,
    )


def _listable(usage: _Usage, listed: int) -> int | None:
    """How many entries a complete list has. OpenAI counts reasoning tokens but lists none."""
    if not usage.completion_tokens:
        return None
    reasoning = (usage.completion_tokens_details or _Details()).reasoning_tokens or 0
    visible = usage.completion_tokens - reasoning
    return visible if listed <= visible else usage.completion_tokens


def _legible(text: str) -> str:
    """JSON can spell half a character, which no file can hold."""
    return _SURROGATE.sub("\ufffd", text)
