"""Ollama answers 200 where it ignores a parameter or cuts a prompt. These checks find out."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, PositiveInt, ValidationError

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import CallError, Reply

Body = dict[str, Any]

_DEFAULTS = {"repeat_penalty": 1.1, "top_k": 40.0, "min_p": 0.0}  # of version 0.24
_SMALLEST_CONTEXT = 2048  # the lowest default that Ollama has had, for one that does not tell
_TOKENS_AROUND_A_TURN = 32  # what a template adds to a message, generously
_BARE = ("", "{{ .Prompt }}")  # the templates that add nothing
_CUT = "Ollama may have cut the prompt to fit the context; set a higher `num_ctx` in the Modelfile"


class _Shown(BaseModel):
    details: dict[str, object]  # which tells Ollama's own answer from a gateway's
    parameters: str = ""
    modelfile: str = ""
    template: str = ""

    @property
    def numbers(self) -> dict[str, float]:
        found = re.findall(r"^(\w+) +(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)$", self.parameters, re.M)
        return _DEFAULTS | {key: float(value) for key, value in found}

    @property
    def weights(self) -> list[str]:
        return re.findall(r"^FROM (.+)", self.modelfile, re.M)


class _Loaded(BaseModel):
    name: str
    context_length: PositiveInt | None = None


class _Running(BaseModel):
    models: list[_Loaded]


class OllamaChecks:
    """`fetch` calls Ollama's own API, and gives b"" if that fails. `ask` sends a request."""

    def __init__(
        self,
        settings: OpenAISettings,
        fetch: Callable[[str, Body | None], Awaitable[bytes]],
        ask: Callable[[Body], Awaitable[Reply]],
    ) -> None:
        self._settings, self._fetch, self._ask = settings, fetch, ask
        self._model = settings.name.removeprefix("openai/")
        self._first_look = asyncio.Lock()
        self._has_looked = False
        self._context = _SMALLEST_CONTEXT
        self.ignored: set[str] = set()  # the settings of sampling that it takes from the Modelfile

    async def check(self, body: Body, reply: Reply) -> None:
        """Raises unless the reply is to the whole prompt, under the penalty that was asked for."""
        async with self._first_look:
            if not self._has_looked:
                await self._look_at_model()
                self._has_looked = True
        fills_context = reply.prompt_tokens + reply.completion_tokens > self._context
        if fills_context or await self._lost_a_turn(body, reply):
            raise CallError(_CUT)

    async def answers(self) -> bool:
        """Whether the server is Ollama. llama-server mimics its API, but with these left empty."""
        shown = await self._show(self._model)
        return bool(shown and (shown.modelfile or shown.parameters))

    async def _look_at_model(self) -> None:
        name, shown = self._settings.name, await self._show(self._model)
        parameters = shown.numbers if shown else {}
        self._check_penalty(parameters.get("repeat_penalty"))
        for key in ("top_k", "min_p"):
            if parameters.get(key, 0) > 0:
                self.ignored.add(key)
            if key in self.ignored and key not in self._settings.extra:
                log.warning(
                    "%s: above temperature 0, Ollama samples with %s %g, whatever it is sent. "
                    "`PARAMETER %s 0` in the Modelfile turns that off",
                    *(name, key, parameters[key], key),
                )
        if self._settings.api == "completions" and shown and shown.template.strip() not in _BARE:
            raise InputError(
                f"{name}: with `api: completions`, Ollama wraps the transcript in the model's chat "
                "template. Set `api: chat`, or put `TEMPLATE {{ .Prompt }}` in the Modelfile."
            )
        loaded = await self._loaded_context(shown.weights) if shown else None
        self._context = loaded or int(parameters.get("num_ctx", 0)) or _SMALLEST_CONTEXT

    def _check_penalty(self, applied: float | None) -> None:
        asked = self._settings.extra.get("repeat_penalty", 1)
        if asked is None or applied == asked:
            return
        found = "does not answer at /api/show, so pkgx cannot tell which repeat penalty it applies"
        if applied is not None:
            found = f"applies a repeat penalty of {applied:g}, whatever it is sent"
        raise InputError(
            f"{self._settings.name}: Ollama {found}. A penalty counts against the entities in the "
            f"prompt, the distractor's among them. Write a Modelfile with `FROM {self._model}`, "
            f"`PARAMETER repeat_penalty {asked}` and `PARAMETER top_k 0`, run `ollama create` on "
            "it with a new name, and use that name. To go on with Ollama's penalty, set "
            "`extra: {repeat_penalty: null}` in the model's settings."
        )

    async def _show(self, model: str) -> _Shown | None:
        with suppress(ValidationError):
            return _Shown.model_validate_json(await self._fetch("/api/show", {"model": model}))
        return None

    async def _loaded_context(self, weights: list[str]) -> int | None:
        """Models that share their weights are listed under the name that was loaded first."""
        with suppress(ValidationError):
            for model in _Running.model_validate_json(await self._fetch("/api/ps", None)).models:
                if (shown := await self._show(model.name)) and shown.weights == weights:
                    return model.context_length
        return None

    async def _lost_a_turn(self, body: Body, reply: Reply) -> bool:
        """Ollama drops the earliest turns, but not the system's or the last, until the rest fit."""
        messages = body.get("messages", [])
        droppable = [at for at, turn in enumerate(messages[:-1]) if turn["role"] != "system"]
        if not droppable:
            return False
        # No token is shorter than a byte, so this much room would have held any turn that was cut.
        needed = max(len(turn["content"].encode()) for turn in messages if turn["role"] != "system")
        room = self._context - reply.prompt_tokens
        if room >= needed + _TOKENS_AROUND_A_TURN:
            return False
        # If the first turn was read, the prompt is shorter without it.
        rest = [turn for at, turn in enumerate(messages) if at != droppable[0]]
        without = await self._ask(body | {"messages": rest, "max_tokens": 1})
        return without.prompt_tokens >= reply.prompt_tokens
