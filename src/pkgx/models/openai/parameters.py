"""From a request to the JSON that is sent."""

from typing import Any, Literal

from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import Request

Dialect = Literal["openai", "compatible"]

# Left to itself, llama-server samples with top_k 40 and min_p 0.05, and vLLM with whatever the
# checkpoint ships. A repetition penalty would hit the distractor's entity. OpenAI applies none of
# these, and rejects most of the names.
_PLAIN_SAMPLING = {
    "top_k": 0,
    "min_p": 0,
    "repetition_penalty": 1,  # vLLM's name
    "repeat_penalty": 1,  # llama-server's
    "frequency_penalty": 0,
    "presence_penalty": 0,
}


def parameters(request: Request, settings: OpenAISettings, dialect: Dialect) -> dict[str, Any]:
    if request.contrast:
        raise InputError("a framing with `alpha` needs the logits of a local (hf/) model")
    if request.tempered:
        raise InputError("`probe.confidence: tempered` needs the logits of a local (hf/) model")
    is_chat = settings.api == "chat"
    limit = "max_completion_tokens" if is_chat and dialect == "openai" else "max_tokens"
    body: dict[str, Any] = {
        "model": settings.name.removeprefix("openai/"),
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
        limit: request.max_tokens,
    }
    if is_chat:
        body["messages"] = [message._asdict() for message in request.messages]
    else:
        body |= {"prompt": _transcript(request.messages), "stop": ["\n"]}
    if settings.logprobs:
        # Asked for no alternatives, llama-server gives no log-probabilities at all.
        body |= {"logprobs": True, "top_logprobs": 1} if is_chat else {"logprobs": 1}
    if dialect == "compatible":
        body |= _PLAIN_SAMPLING
    return {name: value for name, value in (body | settings.extra).items() if value is not None}


def _transcript(messages: tuple[Message, ...]) -> str:
    """What a local base model is shown too, so that the two backends can be compared."""
    turns = [
        message.content
        if message.role == "system"
        else f"{message.role.title()}: {message.content}"
        for message in messages
    ]
    return "\n".join([*turns, "Assistant:"])


def remedy(parameter: str, settings: OpenAISettings) -> str:
    """What to change in the model's settings when the server rejects `parameter`."""
    if parameter in settings.extra:
        return f"change or remove `extra.{parameter}`"
    if parameter in _PLAIN_SAMPLING or parameter == "max_tokens":
        return f"set `dialect: openai`, or leave it out with `extra: {{{parameter}: null}}`"
    if parameter == "max_completion_tokens":
        return (
            "set `dialect: compatible`; if the value is at fault, change the stage's `max_tokens`"
        )
    leave_out = f"`extra: {{{parameter}: null}}` leaves it out, and the server then chooses"
    if parameter in ("logprobs", "top_logprobs"):
        leave_out = "`logprobs: false` runs without confidences"
    elif parameter not in ("temperature", "top_p"):
        return leave_out
    return f"a reasoning model may take it with `extra: {{reasoning_effort: none}}`; {leave_out}"
