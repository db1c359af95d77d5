"""A network that a user holds in memory. pkgx only borrows it, and leaves it as it was.

The fast one packs the tokens of many prompts into one row, and replaces the attention. Edited
weights are no obstacle. Code is, since it may single out a position or be passed by.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy, deepcopy
from functools import partial
from inspect import ismethod
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint.adapters import is_beyond_layers
from pkgx.models.local.checkpoint.arguments import MIXES_TOKENS, mixes_tokens
from pkgx.models.local.checkpoint.source import Source
from pkgx.models.local.engine.choice import Trial, fast_engine
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.plain import SingleEngine
from pkgx.models.local.engine.precision import make_exact
from pkgx.models.local.engine.worker import Engine, Worker
from pkgx.models.local.hardware import Hardware, free_memory
from pkgx.models.local.model import EngineModel
from pkgx.models.local.settings import EngineSettings

_LIBRARIES = ("torch", "transformers", "kernels", "peft", "bitsandbytes")
_DECODING = ("generate", "_sample", "_get_logits_processor")
_BORROWING = threading.Lock()  # the subject and the assistant may be one network


def own_decoding(whole: Any) -> Iterator[str]:
    """The methods of decoding that were replaced. No engine calls them, so they rule out all."""
    for module in whole.modules():
        for name in _DECODING:
            method = getattr(module, name, None) if hasattr(module, "generate") else None
            if method is not None and not (ismethod(method) and _is_stock(method)):
                yield f"{type(module).__name__}.{name}"


def obstacles(whole: Any, network: Any, per_token: bool) -> Iterator[str]:
    """`per_token` is the user's word that their code treats every token alike."""
    torch_wide = nn.modules.module
    if torch_wide._global_forward_hooks or torch_wide._global_forward_pre_hooks:
        yield "torch has a hook on every module"
    if mixes_tokens(network):
        yield MIXES_TOKENS
    if adapts_beyond_layers(whole):
        yield "its adapter works only through peft's own model"
    if not all(map(_is_stock, _attention_functions(network))):
        yield "it has an attention function of its own"
    # The fast engine calls the decoder and the head, and for MPT computes the attention itself.
    called = {*network.base_model.modules(), *network.get_output_embeddings().modules()}
    for name, module in whole.named_modules():
        place = name or "the network itself"
        if vars(module).get("forward") or vars(module).get("_compiled_call_impl"):
            yield f"the `forward` of {place} was replaced"
        if per_token and module in called and type(module).__name__ != "MptAttention":
            continue
        hooks = [*module._forward_pre_hooks.values(), *module._forward_hooks.values()]
        if not all(map(_is_stock, hooks)) or (hooks and module not in called):
            yield f"{place} has a hook"
        if not _is_stock(type(module).forward):
            yield f"{place} runs code of its own"


def adapts_beyond_layers(whole: Any) -> bool:
    return any(map(is_beyond_layers, getattr(whole, "peft_config", {}).values()))


def _attention_functions(network: Any) -> list[Any]:
    """The registered one that its config names, or else that of each layer's own source file."""
    if (name := network.config._attn_implementation) in ALL_ATTENTION_FUNCTIONS:
        return [ALL_ATTENTION_FUNCTIONS[name]]
    files = {sys.modules.get(type(module).__module__) for module in network.modules()}
    return [found for file in files if (found := getattr(file, "eager_attention_forward", None))]


def _is_stock(function: Any) -> bool:
    """By where its code is, since `functools.wraps` copies a function's names."""
    function = function.func if isinstance(function, partial) else function
    module: str = getattr(function, "__globals__", {}).get("__name__", "")
    inner = getattr(function, "__wrapped__", None)
    return module.partition(".")[0] in _LIBRARIES and (inner is None or _is_stock(inner))


def network_in(whole: object) -> Any:
    """transformers' own model, which peft or `torch.compile` may have wrapped."""
    modules = whole.modules() if isinstance(whole, nn.Module) else ()
    network: Any = next((part for part in modules if isinstance(part, PreTrainedModel)), None)
    if network is None or not network.can_generate() or network.config.is_encoder_decoder:
        raise InputError(
            f"from_transformers takes a causal language model, not a {type(whole).__name__}. "
            "Load it with AutoModelForCausalLM, or use `pkgx.from_function`"
        )
    return network


def quick_digest(whole: nn.Module) -> str:
    """A digest of where its hooks are, and of a few values of each tensor. It can miss an edit."""
    modules = whole.named_modules()
    hooked = [
        name for name, module in modules if module._forward_hooks or module._forward_pre_hooks
    ]
    tensors = (weight.detach().reshape(-1) for weight in whole.parameters() if not weight.is_meta)
    return digest(hooked, [row[:: len(row) // 64 + 1].tolist() for row in tensors], length=6)


def check_tokenizer(tokenizer: object) -> None:
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise InputError(
            f"from_transformers takes the network and then its tokenizer, not a "
            f"{type(tokenizer).__name__}. For a processor, pass its `.tokenizer`"
        )


class InMemory(Source):
    def __init__(self, name: str, whole: Any, tokenizer: Any) -> None:
        self.name, self.whole, self.network = name, whole, network_in(whole)
        if method := next(own_decoding(whole), None):
            raise InputError(
                f"{name}: `{method}` is not transformers' own. pkgx chooses each token itself, so "
                "that code would never run. Call `generate` in a function, and pass that to "
                "`pkgx.from_function`; or steer with forward hooks, which do run. If the code "
                "changes no reply, pass the network without it."
            )
        self.config, self.tokenizer = self.network.config, deepcopy(tokenizer)

    def generation_configs(self) -> list[Any]:
        return [self.network.generation_config]


class MemoryModel(EngineModel):
    def __init__(self, source: InMemory, settings: EngineSettings, per_token: bool) -> None:
        hardware = Hardware.sized(source.network.device, source.network.dtype, settings)
        super().__init__(source, settings, hardware)
        self._source, self._settings, self._per_token = source, settings, per_token

    @property
    def identity(self) -> Mapping[str, object]:
        return {"dtype": self._hardware.dtype_name, "prompt_format": self._chat.format}

    async def aclose(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close(patience=None)  # a step that is under way still has to put things back
            free_memory()

    def _load(self, worker: Worker) -> Engine:
        whole, network = self._source.whole, self._source.network
        if self._settings.engine != "plain":
            fast = next(obstacles(whole, network, self._per_token), None) or self._fast()
            if not isinstance(fast, str):
                return fast
            log.warning(
                "%s runs one prompt at a time, which is much slower, since %s",
                self._source.name,
                fast,
            )
        single = SingleEngine(whole, network, use_cache=not adapts_beyond_layers(whole))
        return _Borrowing(single, whole, network)

    def _fast(self) -> Engine | str:
        """The fast engine rebuilds parts of a network, so it gets a twin."""
        with _BORROWING:
            twin = _twin_of(self._source.network, {})
        with _borrowed(twin, twin):
            fast = fast_engine(twin, Trial(twin))
            if isinstance(fast, str):
                return fast
            fast.reserve(self._hardware.cache_bytes(twin, fast.bytes_for(self._context)))
        return _Borrowing(fast, twin, twin)


class _Borrowing:
    """An engine that changes the network only for the length of each step."""

    def __init__(self, engine: Engine, whole: Any, network: Any) -> None:
        self._engine, self._whole, self._network = engine, whole, network

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        with _borrowed(self._whole, self._network):
            self._engine.step(jobs, budget, meanwhile)


@contextmanager
def _borrowed(whole: Any, network: Any) -> Iterator[None]:
    # A tensor made in inference mode, which a hook or a buffer may keep, would break training.
    with _BORROWING, torch.inference_mode(False), torch.no_grad(), ExitStack() as changes:
        for module in whole.modules():
            if module.training:
                module.training = False
                changes.callback(setattr, module, "training", True)
        changes.enter_context(make_exact(network))
        yield


def _twin_of(module: nn.Module, copies: dict[int, Any]) -> Any:
    """The same weights and hooks, in modules and configs of its own."""
    if id(module) not in copies:
        twin = copies[id(module)] = object.__new__(type(module))
        for name, value in vars(module).items():
            if isinstance(value, PreTrainedConfig):
                value = deepcopy(value, copies)
            vars(twin)[name] = copy(value) if isinstance(value, dict) else value
        for name, child in module._modules.items():
            twin._modules[name] = None if child is None else _twin_of(child, copies)
    return copies[id(module)]
