"""The presets, rules and prompts that ship with pkgx."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(relative: str) -> Path:
    """The path of `configs/...` or `data/...`, in an installed wheel or in a checkout."""
    in_wheel = _PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1]) / relative


def bundled_section(relative: str, name: str) -> str:
    """What a bundled list has under `[name]`, up to the next blank line."""
    text = bundled(relative).read_text(encoding="utf-8")
    return text.partition(f"[{name}]\n")[2].partition("\n\n")[0]
