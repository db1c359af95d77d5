"""What a prompt and its reply depend on besides the weights, whether in files or in memory."""

from abc import ABC, abstractmethod
from typing import Any

from pkgx.models.protocol import END_TOKEN

_ENDS_REASONING = "<|end|>"  # in gpt-oss. Where it ends a turn, the chat template shows that


class Source(ABC):
    name: str
    config: Any
    tokenizer: Any

    @abstractmethod
    def generation_configs(self) -> list[Any]: ...

    @property
    def context(self) -> int | None:
        """The most tokens that the model can read, if it has a limit."""
        config = self.config.get_text_config()
        ropes = getattr(config, "rope_parameters", None) or {}
        for rope in (ropes, *ropes.values()):  # each type of layer may have its own
            if isinstance(rope, dict) and rope.get("rope_type") == "longrope":
                # Past this, its frequencies would depend on the longest prompt in the batch.
                return int(rope["original_max_position_embeddings"])
        limits = (getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
        return next((limit for limit in limits if limit and limit > 0), None)

    def end_tokens(self) -> set[int]:
        """Those that its files name, and those that only its vocabulary has, such as <eos>.

        No other decoding setting is inherited.
        """
        configs = [self.config, self.config.get_text_config(), *self.generation_configs()]
        sources = [self.tokenizer, *configs]
        named = [getattr(source, "eos_token_id", None) for source in sources]
        listed = [ids if isinstance(ids, list) else [ids] for ids in named if ids is not None]
        return {token for ids in listed for token in ids} | {
            token
            for text, token in self.tokenizer.get_added_vocab().items()
            if END_TOKEN.fullmatch(text) and text != _ENDS_REASONING
        }
