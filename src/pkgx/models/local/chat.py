"""Messages to tokens and tokens to a reply, in the format that the checkpoint was trained on."""

import re
from collections.abc import Sequence
from datetime import date

from jinja2 import TemplateError

from pkgx.core.errors import InputError
from pkgx.core.records import Message, Token
from pkgx.models.local.checkpoint import Checkpoint
from pkgx.models.local.spans import spell
from pkgx.models.protocol import CallError, Unsupported

_TEMPLATES = {
    "chatml": (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    ),
    "plain": (
        "{% for m in messages %}"
        "{% if m.role != 'system' %}{{ m.role | capitalize }}: {% endif %}{{ m.content }}\n"
        "{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
    ),
}
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_FIXED_DATE = date(2024, 7, 26)  # what Llama 3's templates print when they have no clock
_SAMPLE = (Message("system", "Be brief"), Message("user", "Say hello"))


class Chat:
    def __init__(self, checkpoint: Checkpoint, prompt_format: str) -> None:
        self._tokenizer = tokenizer = checkpoint.tokenizer
        self.format = _choose_format(checkpoint, prompt_format)
        self._template = _TEMPLATES.get(self.format) or _undated(tokenizer.get_chat_template())
        # A checkpoint's own template writes its BOS. Ours add one where the tokenizer would.
        adds_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
        self._opening = [tokenizer.bos_token_id] if adds_bos and self.format != "template" else []
        self._takes_system = True
        try:
            self._takes_system = _SAMPLE[0].content in self._decode(self.prompt(_SAMPLE))
        except CallError:
            self._takes_system = False
        try:
            self.stops = frozenset(checkpoint.end_tokens() | self._turn_ends())
        except CallError as error:
            raise InputError(f"{checkpoint.name}: {error}. Set `prompt_format`") from error
        self._can_score = self._next_turn(_SAMPLE, "Hello") is not None

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The tokens after which the assistant's turn begins."""
        return self._encode(messages, add_generation_prompt=True)

    def turn(self, messages: Sequence[Message], text: str) -> list[int]:
        """The tokens with which the assistant would say `text` next, and end its turn."""
        if not self._can_score:
            raise Unsupported("the chat template does not write a past turn as it opens a new one")
        if (turn := self._next_turn(messages, text)) is None:
            raise CallError("the continuation to score merges with the prompt's last token")
        return turn

    def reply(self, ids: list[int], logprobs: list[float]) -> tuple[str, tuple[Token, ...]]:
        """The text of generated tokens, and where each one is in it."""
        if self.format != "plain":
            text, spans = spell(ids[:-1] if ids[-1] in self.stops else ids, self._decode)
            return text, tuple(Token(*span, p) for span, p in zip(spans, logprobs, strict=False))

        # The space after "Assistant:" and the newline can share a token with the answer.
        ended = ids[-1] in self.stops and "\n" not in self._decode(ids[-1:])
        text, spans = spell(ids[:-1] if ended else ids, self._decode)
        line = text.partition("\n")[0]
        first = len(line) - len(line.lstrip(" "))
        return line[first:], tuple(
            Token(max(start - first, 0), min(end, len(line)) - first, logprob)
            for (start, end), logprob in zip(spans, logprobs, strict=False)
            if start < len(line) and end > first
        )

    def _next_turn(self, messages: Sequence[Message], text: str) -> list[int] | None:
        prompt = self.prompt(messages)
        whole = self._encode([*messages, Message("assistant", text)], add_generation_prompt=False)
        ends = [at for at in range(len(prompt), len(whole)) if whole[at] in self.stops]
        if whole[: len(prompt)] != prompt or not ends:
            return None
        # In plain text the turn may hold newlines of its own, and nothing follows the last.
        return whole[len(prompt) : (ends[-1] if self.format == "plain" else ends[0]) + 1]

    def _encode(self, messages: Sequence[Message], add_generation_prompt: bool) -> list[int]:
        if not self._takes_system and len(messages) > 1 and messages[0].role == "system":
            system, first, *rest = messages
            messages = [Message(first.role, f"{system.content}\n\n{first.content}"), *rest]
        try:
            for message in messages:
                message.content.encode()  # the tokenizer's own error for this names no cause
            ids: list[int] = self._tokenizer.apply_chat_template(
                [message._asdict() for message in messages],
                chat_template=self._template,
                add_generation_prompt=add_generation_prompt,
                sanitize_control_tokens=True,
                return_dict=False,
                enable_thinking=False,  # a reply has room for an entity, not for reasoning
            )
        except TemplateError as error:
            raise CallError(f"the chat template rejects the messages: {error}") from error
        except UnicodeEncodeError as error:
            raise CallError("a message is not valid Unicode") from error
        return self._opening + ids

    def _decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids, clean_up_tokenization_spaces=False))

    def _turn_ends(self) -> set[int]:
        """What ends a turn in this format. A checkpoint's files often name only the end of text."""
        if self.format == "plain":
            texts = self._tokenizer.decode([[token] for token in range(len(self._tokenizer))])
            return {token for token, text in enumerate(texts) if "\n" in text}
        whole = self._encode([*_SAMPLE, Message("assistant", "Hello")], add_generation_prompt=False)
        added = self._tokenizer.added_tokens_decoder
        for at, token in enumerate(whole):
            control = token in added and not added[token].content.isspace()
            if control and self._decode(whole[:at]).rstrip().endswith("Hello"):
                return {token}
        return set()


def _undated(template: str) -> str:
    """Some templates print today's date, so that a prompt would change from day to day."""
    return _TODAY.sub(lambda call: repr(_FIXED_DATE.strftime(call[2])), template)


def _choose_format(checkpoint: Checkpoint, asked: str) -> str:
    has_template = bool(checkpoint.tokenizer.chat_template)
    has_chatml = {"<|im_start|>", "<|im_end|>"} <= checkpoint.tokenizer.get_added_vocab().keys()
    if asked == "auto":
        # Other families reserve ChatML's tokens in their base models too, untrained.
        is_mpt_chat = has_chatml and checkpoint.config.model_type == "mpt"
        return "template" if has_template else "chatml" if is_mpt_chat else "plain"
    if not {"template": has_template, "chatml": has_chatml}.get(asked, True):
        lacks = "chat template" if asked == "template" else "ChatML tokens"
        raise InputError(f"{checkpoint.name} has no {lacks}: set another `prompt_format`")
    return asked
