"""transformers' own ways to generate, behind the model protocol, for greedy requests."""

import asyncio
from abc import ABC, abstractmethod
from itertools import count
from typing import Any

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

from pkgx.models.local.chat.format import Chat
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.settings import LocalSettings
from pkgx.models.protocol import Reply, Request, ScoreRequest, Unsupported

Generated = tuple[list[int], list[float]]  # tokens, and their log-probabilities


class Peer(ABC):
    """The same weights, dtype, prompts and stop tokens as pkgx's engine."""

    def __init__(self, settings: LocalSettings, capacity: int) -> None:
        checkpoint = Checkpoint(settings)
        self.identity = {"name": settings.name}
        self.capacity = capacity
        self._chat = Chat(checkpoint, settings.prompt_format)
        self._network = checkpoint.load(Hardware.chosen_by(settings))
        self._network.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
            do_sample=False, use_cache=True, eos_token_id=sorted(self._chat.stops), pad_token_id=0
        )

    async def generate(self, request: Request) -> Reply:
        prompt = self._chat.prompt(request.messages)
        ids, logprobs = await self._generate(prompt, request.max_tokens)
        text, tokens = self._chat.reply(ids, logprobs)
        return Reply(text, "stop" if ids[-1] in self._chat.stops else "length", tokens)

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        raise Unsupported("the benchmark's peers only generate")

    async def aclose(self) -> None:
        del self._network

    @abstractmethod
    async def _generate(self, prompt: list[int], max_tokens: int) -> Generated: ...


class Batched(Peer):
    """`generate` with its cache on, over left-padded batches of prompts of like length."""

    def __init__(self, settings: LocalSettings, batch: int) -> None:
        super().__init__(settings, capacity=1 if batch == 1 else 8 * batch)
        self._batch = batch
        self._waiting: list[tuple[list[int], asyncio.Future[Generated]]] = []

    async def _generate(self, prompt: list[int], max_tokens: int) -> Generated:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(0.02 if self._batch > 1 else 0, self._flush, max_tokens)
        result: asyncio.Future[Generated] = loop.create_future()
        self._waiting.append((prompt, result))
        return await result

    def _flush(self, max_tokens: int) -> None:
        waiting, self._waiting = sorted(self._waiting, key=lambda call: len(call[0])), []
        for start in range(0, len(waiting), self._batch):
            prompts, results = zip(*waiting[start : start + self._batch], strict=True)
            try:
                for result, generated in zip(results, self._run(prompts, max_tokens), strict=True):
                    result.set_result(generated)
            except Exception as error:  # nobody awaits this callback
                results[0].set_exception(error)

    @torch.inference_mode()
    def _run(self, prompts: tuple[list[int], ...], max_tokens: int) -> list[Generated]:
        width = max(map(len, prompts))
        ids = [[0] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        output = self._network.generate(
            input_ids=torch.tensor(ids, device=self._network.device),
            attention_mask=torch.tensor(mask, device=self._network.device),
            max_new_tokens=max_tokens,
            output_logits=True,
            return_dict_in_generate=True,
        )
        new = output.sequences[:, width:]
        logprobs = torch.stack(output.logits, 1).log_softmax(-1).gather(-1, new[..., None])[..., 0]
        generated = []
        for tokens, values in zip(new.tolist(), logprobs.tolist(), strict=True):
            stops = (at + 1 for at, token in enumerate(tokens) if token in self._chat.stops)
            end = next(stops, len(tokens))
            generated.append((tokens[:end], values[:end]))
        return generated


class Continuous(Peer):
    """transformers' continuous batching, with prefix sharing, fed as calls arrive."""

    def __init__(
        self, settings: LocalSettings, capacity: int, step_tokens: int, page_tokens: int
    ) -> None:
        super().__init__(settings, capacity)
        if not self._network._supports_attention_backend:
            raise Unsupported("transformers' continuous batching cannot run this architecture")
        self._manager = self._network.init_continuous_batching(
            continuous_batching_config=ContinuousBatchingConfig(
                page_size=page_tokens,
                num_blocks=max(capacity * 512, 16384) // page_tokens,
                max_batch_tokens=step_tokens,
                return_logprobs=True,
            )
        )
        self._manager.start()
        self._names = map(str, count())

    async def aclose(self) -> None:
        self._manager.stop()
        await super().aclose()

    async def _generate(self, prompt: list[int], max_tokens: int) -> Generated:
        name = next(self._names)
        result: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._manager.register_result_handler(name, result.set_result)
        self._manager.add_request(prompt, name, max_tokens)
        output = await result
        if output.error:
            raise RuntimeError(output.error)
        return output.generated_tokens, output.logprobs
