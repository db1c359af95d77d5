"""Messages to tokens and tokens to a reply, in the format that the checkpoint was trained on."""

import re
from collections.abc import Sequence
from copy import deepcopy
from datetime import date

from jinja2 import TemplateError

from pkgx.core.errors import InputError
from pkgx.core.records import Message, Token
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint import Checkpoint
from pkgx.models.local.jobs import Reasoning
from pkgx.models.local.spans import spell
from pkgx.models.protocol import CallError, Unsupported
from pkgx.models.reasoning import CLOSING, OPENING, after_reasoning, is_reasoning
from pkgx.models.thinking import template_switches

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
_LONGEST_MARK = 24  # tokens, of a mark that opens or closes reasoning


class Chat:
    def __init__(
        self,
        checkpoint: Checkpoint,
        prompt_format: str,
        thinking: bool | None = None,
        reasoning_room: int = 0,
    ) -> None:
        self._tokenizer = tokenizer = checkpoint.tokenizer
        self.format = _choose_format(checkpoint, prompt_format)
        self._room, self._switches = reasoning_room, _switches(thinking)
        self._template = _TEMPLATES.get(self.format) or _undated(tokenizer.get_chat_template())
        # A checkpoint's own template writes its BOS. Ours add one where the tokenizer would.
        adds_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
        self._opening = [tokenizer.bos_token_id] if adds_bos and self.format != "template" else []
        # A tokenizer is not safe to share between threads.
        self._engines_tokenizer = deepcopy(tokenizer) if self._room else tokenizer
        self._takes_system = True
        try:
            self._takes_system = _SAMPLE[0].content in self._decode(self.prompt(_SAMPLE))
        except CallError:
            self._takes_system = False
        try:
            if thinking is not None and not self._switch_thinking(thinking):
                log.warning(
                    "%s: its prompt format has no switch for `thinking`, so the model reasons or "
                    "not as it was trained to",
                    checkpoint.name,
                )
            self._opens_reasoning = is_reasoning(_cue(self._decode(self.prompt(_SAMPLE))))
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

    def reasoning(self) -> Reasoning:
        """The state in which a reply starts."""
        if not self._room:
            return Reasoning()
        return Reasoning(self._room, self._goes_on_reasoning, self._opens_reasoning)

    def reply(
        self, ids: list[int], logprobs: list[float], reasoned: int = 0
    ) -> tuple[str, tuple[Token, ...]]:
        """The text of generated tokens, and where those of the answer are in it.

        The first `reasoned` of them are known to be reasoning.
        """
        if self.format != "plain":
            skip = max(reasoned - 1, 0)  # the token that closes the reasoning may open the answer
            text, spans = spell(ids[:-1] if ids[-1] in self.stops else ids, self._decode, skip)
            # Without the mark that the prompt holds, unfinished reasoning would read as an answer.
            mark = OPENING if self._opens_reasoning else ""
            answer = after_reasoning(mark + text)
            return mark + text, tuple(
                Token(len(mark) + start, len(mark) + end, logprob)
                for (start, end), logprob in zip(spans, logprobs[skip:], strict=False)
                if not answer or len(mark) + end > answer
            )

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

    def _switch_thinking(self, thinking: bool) -> bool:
        """Make the prompt ask for reasoning, or for none. False if there is no way to."""
        on, off = self._prompt_with(True), self._prompt_with(False)
        if off.rstrip().endswith(OPENING):  # R1's templates open it, whatever they are told
            if not thinking:
                self._end_prompt_with(f"\n{CLOSING}\n\n")
            return True
        if thinking and off.rstrip().endswith(CLOSING) and not is_reasoning(_cue(on)):
            # Left to choose, a model copies the worked examples, which show no reasoning.
            self._end_prompt_with(f"{OPENING}\n")
        return on != off

    def _prompt_with(self, thinking: bool) -> str:
        own, self._switches = self._switches, _switches(thinking)
        try:
            return self._decode(self.prompt(_SAMPLE))
        finally:
            self._switches = own

    def _end_prompt_with(self, text: str) -> None:
        self._template += f"{{%- if add_generation_prompt %}}{{{{ {text!r} }}}}{{% endif %}}"

    def _goes_on_reasoning(self, ids: Sequence[int], before: bool) -> bool:
        tail = str(self._engines_tokenizer.decode(ids[-_LONGEST_MARK:]))
        # Some marks count only at the start of a reply.
        return is_reasoning(f"…{tail}" if len(ids) > _LONGEST_MARK else tail, before)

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
                **self._switches,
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


def _cue(sample_prompt: str) -> str:
    """What follows the last message. Instructions before it may mention the marks of reasoning."""
    return sample_prompt.rpartition(_SAMPLE[-1].content)[2]


def _switches(thinking: bool | None) -> dict[str, bool]:
    """Where `thinking` is unset, a reply has room for an entity, not for reasoning."""
    return {"enable_thinking": False} if thinking is None else template_switches(thinking)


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
