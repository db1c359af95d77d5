"""Keeps transformers from fetching compiled kernels from the Hub and running them.

They are code that the user has not chosen to trust, and a GPU box may have no network.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn
from unittest.mock import patch

from transformers.integrations import hub_kernels

# Any other choice is a kernel on the Hub, or falls back on one, as `flash_attention_2` does.
_IN_TORCH = {
    "_attn_implementation": ("eager", "sdpa", "flex_attention"),
    "_experts_implementation": ("eager", "batched_mm", "grouped_mm"),
}


def drop_kernel_choices(config: Any) -> None:
    """A config.json may name a kernel, which `use_kernels=False` does not overrule."""
    for setting, choices in _IN_TORCH.items():
        if getattr(config, setting, None) not in (None, *choices):
            setattr(config, setting, None)
    for name in config.sub_configs:
        if hasattr(part := getattr(config, name, None), "sub_configs"):
            drop_kernel_choices(part)


@contextmanager
def no_hub_kernels() -> Iterator[None]:
    """RWKV and some quantised formats fetch a kernel of their own accord, with no switch."""

    def refuse(name: str, *_: object, **__: object) -> NoReturn:
        # On this error, those that can do without their kernel do.
        raise FileNotFoundError(
            f"it needs the kernel {name} from the Hub, and pkgx runs no such code. "
            "Use a checkpoint that is not quantised, or a server"
        )

    with (
        patch.object(hub_kernels, "get_kernel_hub", refuse, create=True),
        patch("kernels.get_kernel", refuse),  # bitsandbytes calls it as it is imported
    ):
        yield
