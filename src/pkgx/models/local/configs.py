"""A checkpoint's config, as transformers will take it. The files stay as they are."""

from dataclasses import fields
from typing import Any, get_args

from transformers import AutoConfig, MptConfig, PreTrainedConfig
from transformers.models.mpt.configuration_mpt import MptAttentionConfig


def read_config(source: str, options: dict[str, Any]) -> Any:
    hub = {key: value for key, value in options.items() if key != "trust_remote_code"}
    written, _ = PreTrainedConfig.get_config_dict(source, **hub)
    has_own_class = options["trust_remote_code"] and "AutoConfig" in written.get("auto_map", {})
    if written.get("model_type") != "mpt" or has_own_class:
        return AutoConfig.from_pretrained(source, **options)
    # Dropout is off when a model answers, and transformers takes only a whole number for this one.
    attention = (written.get("attn_config") or {}) | {"attn_pdrop": 0}
    written["attn_config"] = _with_declared_numbers(attention, MptAttentionConfig)
    return MptConfig.from_dict(_with_declared_numbers(written, MptConfig), name_or_path=source)


def _with_declared_numbers(written: dict[str, Any], kind: Any) -> dict[str, Any]:
    """MPT's files were written before transformers told 6 from 6.0."""
    values = dict(written)
    for field in fields(kind):
        value, allowed = values.get(field.name), get_args(field.type) or (field.type,)
        if type(value) is int and int not in allowed and float in allowed:
            values[field.name] = float(value)
        elif type(value) is float and float not in allowed and value.is_integer():
            values[field.name] = int(value)
    return values
