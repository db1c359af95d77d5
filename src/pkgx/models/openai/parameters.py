"""From a request to the JSON that is sent."""

import json
from functools import partial
from typing import Any, Literal

from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.models.openai.replies import ServerKind
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import Request
from pkgx.models.thinking import template_switches
from pkgx.models.tools import chat_entry

Dialect = Literal["openai", "compatible"]

# Left to itself, llama-server samples with top_k 40 and min_p 0.05, and vLLM with whatever the
# checkpoint ships. A repetition penalty would hit the distractor's entity. OpenAI applies none of
# these, and rejects most of the names.
_PLAIN_SAMPLING = {
    "top_k": -1,  # SGLang and older vLLM reject 0
    "min_p": 0,
    "repetition_penalty": 1,  # vLLM's name
    "repeat_penalty": 1,  # llama-server's
    "frequency_penalty": 0,
    "presence_penalty": 0,
}
_SAMPLING = ("temperature", "top_p", "seed")
MAY_BE_LEFT_OUT = {"seed", *_PLAIN_SAMPLING}
_IGNORED: dict[ServerKind | None, set[str]] = {  # with no error
    "anthropic": {"seed", "reasoning_effort", *_PLAIN_SAMPLING},
    "sglang": {"seed"},  # unless it was started with --enable-deterministic-inference
}
_THINKING_SWITCHES = (  # as providers name them
    "reasoning_effort",
    "reasoning.effort",
    "reasoning.enabled",
    "chat_template_kwargs.enable_thinking",
    "chat_template_kwargs.thinking",
    "enable_thinking",
    "think",
    "thinking",
    "thinking.type",
)
_HARMLESS = {"system": "Be brief.", "user": "Say hello.", "assistant": "Hello.", "tool": "Hello."}
_as_json = partial(json.dumps, ensure_ascii=False)


def parameters(request: Request, settings: OpenAISettings, dialect: Dialect) -> dict[str, Any]:
    if request.contrast:
        raise InputError("a decoding rule needs the logits of a local (hf/) model")
    if request.tempered:
        raise InputError("`probe.confidence: tempered` needs the logits of a local (hf/) model")
    is_chat = settings.api == "chat"
    limit = "max_completion_tokens" if is_chat and dialect == "openai" else "max_tokens"
    body: dict[str, Any] = {
        "model": settings.name.removeprefix("openai/"),
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
        limit: request.max_tokens + settings.reasoning_room,
    }
    if is_chat:
        body["messages"] = [chat_entry(message, _as_json) for message in request.messages]
    else:
        body |= {"prompt": _transcript(request.messages), "stop": ["\n"]}
    if settings.logprobs:
        # Asked for no alternatives, llama-server gives no log-probabilities at all.
        body |= {"logprobs": True, "top_logprobs": 1} if is_chat else {"logprobs": 1}
    if dialect == "compatible":
        body |= _PLAIN_SAMPLING
    body |= _thinking(settings, dialect) | settings.extra
    if settings.thinking is not None and isinstance(own := body.get("chat_template_kwargs"), dict):
        body["chat_template_kwargs"] = template_switches(settings.thinking) | own
    return {name: value for name, value in body.items() if value is not None}


def _thinking(settings: OpenAISettings, dialect: Dialect) -> dict[str, Any]:
    """OpenAI and Ollama read the effort. llama-server, SGLang and vLLM read the template's keys."""
    if settings.thinking is None:
        return {}
    effort = {"reasoning_effort": "medium" if settings.thinking else "none"}
    return effort if dialect == "openai" else effort | {"chat_template_kwargs": {}}


def check_thinking(settings: OpenAISettings) -> None:
    """`extra` has the last word in a request, and `thinking` is what the run says of itself."""
    for switch in _THINKING_SWITCHES if settings.thinking is not None else ():
        value: object = settings.extra
        for key in switch.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        is_on = value not in (False, "none", "disabled")
        if isinstance(value, bool | str) and is_on != settings.thinking:
            raise InputError(
                f"{settings.name}: `thinking` is {_as_json(settings.thinking)}, but "
                f"`extra.{switch}` turns reasoning {'on' if is_on else 'off'}. Remove one of them."
            )


def insisting(body: dict[str, Any]) -> dict[str, Any]:
    """For OpenRouter, which otherwise drops any parameter that a provider lacks."""
    return body | {"provider": {"require_parameters": True, **body.get("provider", {})}}


def not_in_effect(body: dict[str, Any], server: ServerKind | None, is_openai: bool) -> set[str]:
    """The settings of decoding that the server chose itself, for the reply to this request."""
    wanted = {*_SAMPLING, *(() if is_openai else _PLAIN_SAMPLING)}  # OpenAI applies no others
    ignored = _IGNORED.get(server, set())
    if server == "openrouter" and not body["provider"]["require_parameters"]:
        ignored = {*wanted, "reasoning_effort"}
    return (wanted - body.keys()) | (ignored & body.keys())


def with_harmless_prompt(body: dict[str, Any]) -> dict[str, Any]:
    """The same parameters and roles, around words that no server objects to."""
    if "prompt" in body:
        return body | {"prompt": _transcript((Message("user", _HARMLESS["user"]),))}
    call = chat_entry(Message("tool_call", _HARMLESS["tool"]), _as_json)
    messages = [
        call if "tool_calls" in turn else turn | {"content": _HARMLESS[turn["role"]]}
        for turn in body["messages"]
    ]
    return body | {"messages": messages}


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
    if parameter == "top_k":
        return "try `extra: {top_k: 0}`; for a server with no top-k, set `dialect: openai`"
    if parameter in ("reasoning_effort", "chat_template_kwargs"):
        return f"remove `thinking`, or leave this out with `extra: {{{parameter}: null}}`"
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
    return f"a reasoning model may take it with `thinking: false`; {leave_out}"
