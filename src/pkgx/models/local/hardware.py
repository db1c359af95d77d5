"""Where a model runs, and how much it may take on there."""

import ctypes
import gc
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.models.local.settings import EngineSettings, LocalSettings

_LEAST_CPU_CACHE_GB, _MOST_CPU_CACHE_GB = 0.6, 1.5
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # as in malloc.h


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    step_tokens: int
    cache_gb: float | None  # None where it depends on the network
    device_map: str | None = None

    @classmethod
    def chosen_by(cls, settings: LocalSettings) -> Self:
        """On this machine."""
        device = _device(settings.device)
        if settings.device_map and settings.device not in ("auto", "cuda"):
            raise InputError("`device_map` chooses the devices itself: remove `device`")
        is_old = device.type == "cuda" and torch.cuda.get_device_capability(device) < (8, 0)
        return cls.on(device, settings, gpu_dtype="float16" if is_old else "bfloat16")

    @classmethod
    def on(cls, device: torch.device, settings: LocalSettings, gpu_dtype: str = "bfloat16") -> Self:
        """On a device that need not be this machine's."""
        default = gpu_dtype if device.type == "cuda" else "float32"
        dtype = getattr(torch, default if settings.dtype == "auto" else settings.dtype)
        return replace(cls.sized(device, dtype, settings), device_map=settings.device_map)

    @classmethod
    def sized(cls, device: torch.device, dtype: torch.dtype, settings: EngineSettings) -> Self:
        """With the step that suits the device, where the settings give none."""
        step_tokens = settings.step_tokens or (8192 if device.type == "cuda" else 1024)
        return cls(device, dtype, step_tokens, settings.cache_gb)

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    def cache_bytes(self, network: torch.nn.Module, for_longest_prompt: float = 0) -> int:
        """A CPU gains little from a larger cache than the bytes `for_longest_prompt`."""
        if self.cache_gb:
            return int(self.cache_gb * 1e9)
        if not (gpus := {weight.device for weight in network.parameters() if weight.is_cuda}):
            least, most = _LEAST_CPU_CACHE_GB * 1e9, _MOST_CPU_CACHE_GB * 1e9
            return int(np.clip(for_longest_prompt, least, most))
        free_memory()  # torch's idle blocks, as from a user's training, would count as used
        # Layers may be spread unevenly over several GPUs, so the fullest one sets the bound.
        return min(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus) // 2


def _device(name: str) -> torch.device:
    if name != "cpu" and torch.cuda.device_count() and not torch.cuda.is_available():
        raise InputError(
            f"this machine has a GPU, but torch {torch.__version__} cannot use it. The driver may "
            f"be too old for CUDA {torch.version.cuda}: `pip install 'torch<2.11'` gives a build "
            "for CUDA 12. To run on the CPU, set `device: cpu`"
        )
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(f"unknown device {name!r}: write auto, cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (gpus := torch.cuda.device_count()):
        raise InputError(
            f"`device` is {name}, but torch {torch.__version__} sees {gpus} CUDA devices: "
            "set `device: cpu`, or check the driver and that torch is a CUDA build"
        )
    return device


def free_memory() -> None:
    """Only the collector frees an engine, since it and its network refer to each other."""
    gc.collect()
    torch.cuda.empty_cache()


@contextmanager
def loading_on_cpu() -> Iterator[None]:
    """Tunes how memory is allocated: first for the weights, and afterwards for the steps."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # read when torch makes its first tensor
    mallopt = ctypes.CDLL(None).mallopt if platform.libc_ver()[0] == "glibc" else lambda *_: None
    # In the heap, each weight that is laid out anew would leave a hole that nothing fills.
    mallopt(_M_MMAP_THRESHOLD, 2**17)
    try:
        yield
    finally:
        # Outside it, each step's tensors would be mapped afresh, 4 kB at a time.
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**28)  # the heap keeps this much free for the next step


def send(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """Copy to a device without waiting for the work that it has queued."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def out_of_memory(error: BaseException) -> bool:
    # The CPU's allocator raises a bare RuntimeError.
    on_cpu = isinstance(error, RuntimeError) and "can't allocate memory" in str(error)
    return on_cpu or isinstance(error, torch.OutOfMemoryError | MemoryError)
