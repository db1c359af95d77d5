"""The model protocol, for a network that runs in this process."""

import gc
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cache
from typing import Any

import torch

from pkgx.core.records import Message, Token
from pkgx.core.terminal import log
from pkgx.models.local.chat.format import Chat, EncoderDecoderChat
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.checkpoint.source import Source
from pkgx.models.local.engine.choice import engine_for
from pkgx.models.local.engine.jobs import Decoding, Job
from pkgx.models.local.engine.worker import Engine, Worker
from pkgx.models.local.hardware import Hardware, free_memory, loading_on_cpu
from pkgx.models.local.settings import EngineSettings, LocalSettings
from pkgx.models.mixers import mixer_for
from pkgx.models.protocol import CallError, Reply, Request, ScoreRequest, is_ready_prompt
from pkgx.models.thinking import ThinkingWatch, holds_reasoning

# A call's new tokens, averaged over its steps, are about twice this. But some calls are always
# on their way to the engine, or from it.
_STEP_TOKENS_PER_CALL = 4


class EngineModel(ABC):
    """Turns calls into jobs for the engine that `_load` gives at the first of them."""

    def __init__(self, source: Source, settings: EngineSettings, hardware: Hardware) -> None:
        self._hardware = hardware
        kind = EncoderDecoderChat if source.config.is_encoder_decoder else Chat
        self._chat = kind(
            source, settings.prompt_format, settings.thinking, settings.reasoning_room
        )
        self._watch = ThinkingWatch(settings, self._chat.has_thinking_switch)
        self._context = source.context or math.inf
        self._worker: Worker | None = None
        self._mixer_for = cache(mixer_for)

    @abstractmethod
    def _load(self, worker: Worker) -> Engine: ...

    @property
    def capacity(self) -> int:
        """Enough calls to fill a step. The engine takes on only as many as its cache holds."""
        return max(self._hardware.step_tokens // _STEP_TOKENS_PER_CALL, 1)

    async def generate(self, request: Request) -> Reply:
        if is_ready_prompt(request.messages):
            return await self._next_token(request)
        job = self._job(
            request,
            request.max_tokens,
            Decoding(request.temperature, request.top_p, request.tempered),
            stops=self._chat.stops,
            blanks=self._chat.blanks,
            seed=request.seed,
            reasoning=self._chat.reasoning(),
        )
        await self._run(job)
        text, tokens = self._chat.reply(job.tokens, job.logprobs, job.reasoning.length)
        self._watch.see(holds_reasoning(text))
        return Reply(
            text,
            finish="stop" if job.has_stopped else "length",
            tokens=tokens,
            prompt_tokens=len(job.rows[0]) - len(job.tokens),
            completion_tokens=len(job.tokens),
            contrast_tokens=sum(map(len, job.rows[1:])),
        )

    async def _next_token(self, request: Request) -> Reply:
        """Two tokens may spell the same text, so candidates are compared with it by id."""
        chat, (message,) = self._chat, request.messages
        job = self._job(request, 1, Decoding())
        await self._run(job)
        text = chat.token_text(job.tokens[0])
        firsts = (chat.continuation(message, candidate)[:1] for candidate in request.candidates)
        return Reply(
            text,
            tokens=(Token(0, len(text), job.logprobs[0]),),
            prompt_tokens=len(job.rows[0]) - 1,
            completion_tokens=1,
            contrast_tokens=sum(map(len, job.rows[1:])),
            begins=tuple(index for index, first in enumerate(firsts) if first == job.tokens),
        )

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        if is_ready_prompt(request.messages):
            if not (turn := self._chat.continuation(request.messages[-1], request.continuation)):
                raise CallError("the continuation to score has no token")
        else:
            turn = self._chat.turn(request.messages, request.continuation)
        decoding = Decoding(request.temperature, tempered=request.temperature != 1)
        job = self._job(request, len(turn), decoding, forced=turn)
        await self._run(job)
        return tuple(job.logprobs)

    def _job(
        self, request: Request | ScoreRequest, length: int, decoding: Decoding, **keys: Any
    ) -> Job:
        """Under a decoding rule it has a second row, for the prompt without the passages."""
        rows = [self._prompt(request.messages)]
        if contrast := request.contrast:
            rows.append(self._prompt(contrast.messages))
            decoding = decoding._replace(mix=contrast.mix)
            keys["mixer"] = self._mixer_for(contrast.mix)
        return Job(rows, length, self._context, decoding=decoding, ticket=request.ticket, **keys)

    def _prompt(self, messages: tuple[Message, ...]) -> list[int]:
        if is_ready_prompt(messages):
            return self._chat.ready_prompt(messages[-1])
        return self._chat.prompt(messages)

    async def _run(self, job: Job) -> None:
        if job.longest > self._context:
            raise CallError(
                f"the prompt has {job.longest} tokens, past the model's context of {self._context}"
            )
        hardware = self._hardware
        self._worker = self._worker or Worker(self._load, hardware.step_tokens, hardware.is_gpu)
        await self._worker.submit(job)


class LocalModel(EngineModel):
    def __init__(self, settings: LocalSettings, hardware: Hardware | None = None) -> None:
        hardware = hardware or Hardware.chosen_by(settings)
        self._settings, self._checkpoint = settings, Checkpoint(settings)
        super().__init__(self._checkpoint, settings, hardware)

    @property
    def identity(self) -> Mapping[str, object]:
        identity: dict[str, object] = {
            "name": self._settings.name,
            "revision": self._checkpoint.revision,
            "dtype": self._hardware.dtype_name,
            "prompt_format": self._chat.format,
            "remote_code": self._checkpoint.remote_code,
        }
        if adapter := self._checkpoint.adapter:
            identity["base"] = adapter.base.name
        if self._settings.loading:
            identity["loading"] = self._settings.loading
        return self._settings.with_thinking(identity)

    async def aclose(self) -> None:
        """Free the weights. A later call loads them again."""
        worker, self._worker = self._worker, None
        if worker:
            worker.close()
            gc.unfreeze()
            free_memory()

    def _load(self, worker: Worker) -> Engine:
        checkpoint, hardware = self._checkpoint, self._hardware
        log.info(
            "%s %s: %s on %s, prompt format %s",
            "loading" if checkpoint.downloaded else "downloading and loading",
            checkpoint.name,
            hardware.dtype_name,
            f"device map {hardware.device_map}" if hardware.device_map else hardware.device,
            self._chat.format,
        )
        with nullcontext() if hardware.is_gpu else loading_on_cpu():
            network = checkpoint.load(hardware)
            free_memory()  # such as a vision tower's, which `gc.freeze` below would keep for good
            for module in network.modules():
                if isinstance(module, torch.nn.ModuleList):
                    for layer in module:
                        layer.register_forward_pre_hook(worker.stop_if_closing)
            asked = self._settings.engine
            engine = engine_for(network, hardware, self._context, asked, self._obstacle())
        gc.freeze()  # or Python would search all of torch and transformers for garbage each second
        return engine

    def _obstacle(self) -> str | None:
        """What rules the fast engine out, whatever its trial might show."""
        if self._checkpoint.remote_code:
            return "it runs its own code"
        if "attn_implementation" in self._settings.loading:
            return "`loading` chooses its attention"
        return None
