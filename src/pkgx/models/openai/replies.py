"""From the JSON that comes back to a `Reply`. The SDK checks nothing, and any field may be null."""

import json
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from pkgx.core.reasoning import OPENING, after_reasoning, is_unfinished
from pkgx.models.openai.spans import Entry, align, with_spaces
from pkgx.models.protocol import CallError, Reply, legible
from pkgx.models.thinking import holds_reasoning

Shape = TypeVar("Shape", bound=BaseModel)
ServerKind = Literal["ollama", "sglang", "openrouter", "anthropic"]

_ENDED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")


class Malformed(Exception):
    """A 200 that holds no reply. Asking again may give one."""


class Received(NamedTuple):
    reply: Reply
    has_reasoned: bool
    server: ServerKind | None  # those that need care, known by their replies


class _Token(BaseModel):
    token: str | None = None
    spelling: list[Annotated[int, Field(ge=0, le=255)]] | None = Field(None, alias="bytes")
    logprob: float | None = None


class Logprobs(BaseModel):
    """Both shapes, since llama-server answers a completion in the shape of a chat."""

    content: list[_Token] | None = None
    tokens: list[str] | None = None
    token_logprobs: list[float | None] | None = None

    def entries(self) -> list[Entry]:
        if self.content:
            return [
                Entry(bytes(item.spelling or legible(item.token or "").encode()), item.logprob)
                for item in self.content
            ]
        tokens, logprobs = self.tokens or [], self.token_logprobs or []
        if len(tokens) != len(logprobs):
            return []
        return [Entry(legible(t).encode(), p) for t, p in zip(tokens, logprobs, strict=True)]


class _Part(BaseModel):
    """Mistral gives the content as a list of `thinking` and `text` parts."""

    type: str = "text"
    text: str | None = None
    thinking: "str | list[_Part] | None" = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: object = None
    reasoning_content: object = None

    def reasoning_apart(self) -> str:
        parts = self.content if isinstance(self.content, list) else []
        given = [text for text in (self.reasoning_content, self.reasoning) if isinstance(text, str)]
        given.append("".join(_text_of(part.thinking) or "" for part in parts))
        return legible(max(given, key=len)).strip()


def _text_of(content: str | list[_Part] | None) -> str | None:
    if not isinstance(content, list):
        return content
    texts = [part.text for part in content if part.type == "text" and part.text is not None]
    return "".join(texts) if texts else None


class _Choice(BaseModel):
    message: _Message | None = None
    text: str | None = None
    finish_reason: str | None = None
    logprobs: Logprobs | None = None
    matched_stop: object = None  # only SGLang has this key


class _Details(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    completion_tokens_details: _Details | None = None

    @property
    def reasoning_tokens(self) -> int:
        return (self.completion_tokens_details or _Details()).reasoning_tokens or 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: object = None
    system_fingerprint: object = None
    id: object = None
    provider: object = None

    @property
    def server(self) -> ServerKind | None:
        if self.system_fingerprint == "fp_ollama":
            return "ollama"
        if self.provider and str(self.id).startswith("gen-"):
            return "openrouter"
        if str(self.id).startswith("msg_"):
            return "anthropic"
        return "sglang" if "matched_stop" in self.choices[0].model_fields_set else None


def parse_as(shape: type[Shape], body: bytes) -> Shape:
    try:
        return shape.model_validate(json.loads(body.decode(errors="replace")))
    except (ValidationError, ValueError, RecursionError):
        raise Malformed from None


def parse_reply(body: bytes, thinking: bool = False) -> Received:
    completion = parse_as(_Completion, body)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message = choice.message or _Message(content=choice.text)
    if choice.finish_reason == "content_filter":
        raise CallError("the provider's content filter withheld the reply")
    text, reasoning = message.refusal or _text_of(message.content), message.reasoning_apart()
    reasoned_apart = bool(reasoning or usage.reasoning_tokens)
    # A model can spend its whole reply on reasoning. Any other null is a failure, not an answer.
    cut_off = choice.finish_reason == "length"
    if not cut_off and (
        (text is None and not reasoned_apart) or choice.finish_reason not in _ENDED
    ):
        raise Malformed
    text = legible(text or "")
    if reasoned_apart and not text.strip():
        text = _as_unfinished(reasoning)
    elif thinking and cut_off and not reasoned_apart and not after_reasoning(text):
        text = _as_unfinished(text)  # it used all its room, and a template may hold the mark
    entries = choice.logprobs.entries() if choice.logprobs and not message.refusal else []
    if completion.server == "sglang":
        entries = with_spaces(text, entries)
    listable = _listable(usage, len(entries))
    tokens, no_logprobs = align(text, entries, listable, not cut_off, reasoning)
    reply = Reply(
        text=text,
        finish="length" if cut_off else "stop",
        tokens=tokens,
        no_logprobs=no_logprobs,
        refused=bool(message.refusal),
        prompt_tokens=usage.prompt_tokens or 0,
        completion_tokens=usage.completion_tokens or 0,
        served_as=legible(completion.model)[:500] if isinstance(completion.model, str) else None,
    )
    return Received(reply, reasoned_apart or holds_reasoning(text), completion.server)


def _as_unfinished(reasoning: str) -> str:
    """Marked so that the judge makes it an error, even if it quotes a closing mark."""
    return OPENING + reasoning if is_unfinished(OPENING + reasoning) else OPENING


def _listable(usage: _Usage, listed: int) -> int | None:
    """How many entries a complete list has. OpenAI counts reasoning tokens but lists none."""
    if not usage.completion_tokens:
        return None
    visible = usage.completion_tokens - usage.reasoning_tokens
    return visible if listed <= visible else usage.completion_tokens
