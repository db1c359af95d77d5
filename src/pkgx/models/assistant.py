"""The model that helps with small jobs. Each reply is validated, and each job can fail."""

from collections.abc import Callable
from typing import TypeVar

from pkgx.core.ids import seed_of
from pkgx.core.reasoning import after_reasoning, is_unfinished
from pkgx.design.prompts import Prompts, Task
from pkgx.models.protocol import CallError, Model, Request
from pkgx.models.thinking import reasoning_error

Result = TypeVar("Result")

TRIES = 3
_RETRY_TEMPERATURE = 0.7


class Invalid(Exception):
    """A reply, or a draft, that cannot be used. The message says why."""


class Assistant:
    def __init__(self, model: Model, prompts: Prompts, seed: int, max_tokens: int) -> None:
        self.prompts = prompts
        self._model, self._seed, self._max_tokens = model, seed, max_tokens

    async def say(self, task: Task, temperature: float, salt: object, **values: str) -> str:
        seed = seed_of(self._seed, "assistant", salt, values)
        request = Request(task.messages(**values), temperature, self._max_tokens, seed)
        reply = await self._model.generate(request)
        if is_unfinished(reply.text):
            raise CallError(reasoning_error("assistant_max_tokens"))
        if reply.finish == "length":
            raise Invalid("the assistant's reply was cut off")
        return reply.text[after_reasoning(reply.text) :].strip()

    async def decide(self, task: Task, parse: Callable[[str], Result], **values: str) -> Result:
        """Greedy at first; a retry must sample, or it would only repeat the reply."""
        for attempt in range(TRIES):
            try:
                temperature = _RETRY_TEMPERATURE if attempt else 0
                return parse(await self.say(task, temperature, attempt, **values))
            except Invalid:
                continue
        raise Invalid(f"the assistant gave no valid reply in {TRIES} tries")
