"""A checkpoint's config and tokenizer, as transformers will take them. No file is changed."""

from dataclasses import fields
from typing import Any, get_args

from transformers import AutoConfig, AutoTokenizer, MptConfig, PreTrainedConfig
from transformers.models.mpt.configuration_mpt import MptAttentionConfig

from pkgx.core.errors import InputError

# transformers' own MPT reads these settings and then ignores them: other values give wrong logits.
_MPT_ASSUMES = {
    "alibi": True,
    "alibi_bias_max": 8,
    "attn_type": "multihead_attention",
    "prefix_lm": False,
    "qk_ln": False,
    "logit_scale": None,
    "no_bias": True,
}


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


def read_tokenizer(source: str, config: Any, options: dict[str, Any]) -> Any:
    # Mistral's own tokenizer class, which a tekken.json brings in, takes no chat template.
    tokenizer: Any = AutoTokenizer.from_pretrained(
        source, config=config, mistral_format=False, **options
    )
    # With its files missing, transformers makes a tokenizer that drops all text.
    if "paris" not in str(tokenizer.decode(tokenizer.encode("paris"))):
        raise ValueError("it has no vocabulary. Add the checkpoint's tokenizer.json")
    return tokenizer


def check_mpt(config: Any, name: str) -> None:
    for key, assumed in _MPT_ASSUMES.items():
        actual = getattr(config.attn_config, key, getattr(config, key, None))
        if actual != assumed:
            raise InputError(
                f"{name} sets {key} to {actual!r}, which transformers' MPT ignores, so "
                "its answers would be wrong: use a checkpoint of MPT-7B's design, or a server"
            )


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
