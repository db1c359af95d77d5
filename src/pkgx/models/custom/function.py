"""A function behind the model protocol. It takes messages, or else a question and documents."""

import asyncio
import inspect
import json
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.models.openai.spans import ROUNDING, Entry, align
from pkgx.models.protocol import Reply, Request, ScoreRequest, Unsupported
from pkgx.models.tools import chat_entry
from pkgx.models.user_code import outside_the_loop

_OFFERED = ("temperature", "seed", "max_tokens", "top_p")
_IN_PLACE_OF_MESSAGES = ("question", "documents")
_ASYNC_CALLS = 8  # at once, by default
_NOT_GIVEN = "the function gave no log-probabilities"


class FunctionModel:
    def __init__(self, function: Callable[..., Any], name: str, concurrency: int | None) -> None:
        self._function, self._name = function, name
        self._takes = parameters_taken(function, name)
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self.capacity = concurrency or (_ASYNC_CALLS if self._is_async else 1)

    @property
    def identity(self) -> Mapping[str, object]:
        return {"takes": self._takes}

    async def generate(self, request: Request) -> Reply:
        options = {name: getattr(request, name) for name in self._takes if name in _OFFERED}
        if "documents" in self._takes:
            call = partial(self._function, **self._asked(request.messages), **options)
        else:
            messages = [chat_entry(message, json.dumps) for message in request.messages]
            call = partial(self._function, messages, **options)
        if self.capacity > 1 and not self._is_async:
            result = await asyncio.to_thread(call)
        else:
            await asyncio.sleep(0)  # so that Ctrl-C is heard between calls
            result = outside_the_loop(call)
        return self._as_reply(await result if inspect.isawaitable(result) else result)

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        raise Unsupported("a function cannot score a given answer")

    async def aclose(self) -> None:
        pass

    def _asked(self, messages: Sequence[Message]) -> dict[str, object]:
        """The last question, and every document that has been shown so far."""
        if any(role == "system" and text for role, text in messages):
            raise InputError(
                f"{self._name} takes a question and documents, so it cannot be given instructions, "
                "as an `assistant` is"
            )
        documents = [text for role, text in messages if role == "document"]
        return {"question": messages[-1].content, "documents": documents}

    def _as_reply(self, result: object) -> Reply:
        match result:
            case Reply():
                return result
            case str(text) | (str(text), None):
                return Reply(text, no_logprobs=_NOT_GIVEN)
            case (str(text), [*pairs]):
                entries = [self._as_entry(pair) for pair in pairs]
                tokens, gap = align(text, entries, generated=len(entries), stopped=False)
                why = gap and gap.replace("the server", "the function")
                return Reply(text, tokens=tokens, no_logprobs=why, completion_tokens=len(entries))
        raise InputError(
            f"{self._name} returned {result!r:.100}. It should return the reply's text, or "
            "(text, [(token, logprob), ...])"
        )

    def _as_entry(self, pair: object) -> Entry:
        match pair:
            case (str() | bytes() as token, number) if hasattr(number, "__float__"):
                if -math.inf < (logprob := float(number)) < ROUNDING:
                    spelling = token.encode(errors="replace") if isinstance(token, str) else token
                    return Entry(spelling, logprob)
        raise InputError(
            f"{self._name} returned {pair!r:.100} for a token. That should be its text and the "
            "natural logarithm of its probability, as in ('Paris', -0.11)"
        )


def parameters_taken(function: Callable[..., Any], name: str) -> list[str]:
    """Those that it names. `**options` gets none, since pkgx could not tell that they are used."""
    if not callable(function):
        raise InputError(f"{name} is a {type(function).__name__}, and not a function")
    signature = inspect.signature(function)
    fixed = function.keywords if isinstance(function, partial) else {}
    takes = [key for key in _OFFERED if key in signature.parameters and key not in fixed]
    messages: list[object] = [[]]
    if all(key in signature.parameters and key not in fixed for key in _IN_PLACE_OF_MESSAGES):
        messages, takes = [], [*_IN_PLACE_OF_MESSAGES, *takes]
    elif next(iter(signature.parameters), None) in ("question", "query"):
        raise InputError(
            f"{name} would get the chat's messages in place of a question. Name its parameters "
            "`question` and `documents`. If it does take the messages, name the first `messages`."
        )
    try:
        signature.bind(*messages, **dict.fromkeys(takes))
    except TypeError as error:
        raise InputError(
            f"{name} cannot be called: {error}. It should take the messages, or else `question` "
            f"and `documents`, and may also take {', '.join(_OFFERED)}"
        ) from None
    return takes
