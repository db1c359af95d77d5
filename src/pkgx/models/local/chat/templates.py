"""A chat template: choosing it, applying it as transformers does, and checking that it works."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

from jinja2 import TemplateError

from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.models.local.checkpoint.source import Source
from pkgx.models.tools import chat_entry

# Shaped like a prompt: instructions, worked examples, and a question. No text holds another.
CONVERSATION = (
    Message("system", "Answer in a word"),
    Message("user", "Which river runs through Cairo?"),
    Message("assistant", "The Nile"),
    Message("user", "Who wrote Hamlet?\nGive the surname"),
    Message("assistant", "Shakespeare"),
    Message("user", "Where is São Paulo?"),
)

_SEARCH = (Message("tool_call", "longest river"), Message("tool", "Atlases differ"))

_OURS = {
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


@dataclass(frozen=True)
class Template:
    tokenizer: Any
    source: str
    switches: Mapping[str, bool]
    takes_system: bool = True
    takes_parts: bool = False  # a multimodal template may read only lists of text and images

    @classmethod
    def of(cls, tokenizer: Any, prompt_format: str, switches: Mapping[str, bool]) -> Self:
        """The format's template, set to get its messages in the form that it reads."""
        source = _OURS.get(prompt_format) or _undated(tokenizer.get_chat_template())
        template = cls(tokenizer, source, switches)
        system, user = CONVERSATION[:2]
        with_parts = replace(template, takes_parts=True)
        if not template._shows([user]) and with_parts._shows([user]):
            template = with_parts
        return replace(template, takes_system=template._shows([system, user]))

    def takes_tool_results(self) -> bool:
        """A template that prints any role's name, and never speaks of tools, has no such role."""
        return "tool" in self.source and self._shows([CONVERSATION[1], *_SEARCH], at=2)

    def ending_prompts_with(self, text: str) -> Self:
        ending = f"{{%- if add_generation_prompt %}}{{{{ {text!r} }}}}{{% endif %}}"
        return replace(self, source=self.source + ending)

    def turns(self, messages: Sequence[Message]) -> Sequence[Message]:
        """Where there can be no system turn, the instructions open the first user turn."""
        if self.takes_system or len(messages) < 2 or messages[0].role != "system":
            return messages
        system, first, *rest = messages
        return [Message(first.role, f"{system.content}\n\n{first.content}"), *rest]

    def entry(self, message: Message) -> dict[str, Any]:
        """A message as the template reads it."""
        message.content.encode()  # the tokenizer's own error for half a character names no cause
        entry = chat_entry(message)
        if message.role == "tool_call" and "tool_calls" not in self.source:  # it is then text
            call = entry.pop("tool_calls")[0]["function"]
            entry["content"] = json.dumps(call, ensure_ascii=False)
        parts = [{"type": "text", "text": entry["content"]}]
        return entry | {"content": parts} if self.takes_parts else entry

    def encode(self, messages: Sequence[Message], add_generation_prompt: bool) -> list[int]:
        """The tokens. Control tokens inside a message stay text."""
        return list(self._apply(messages, add_generation_prompt, sanitize_control_tokens=True))

    def fault(self) -> str | None:
        """What the template gets wrong in a prompt of several turns, in words."""
        prompt = self._text(CONVERSATION, True)
        for role, text in CONVERSATION:
            if prompt.count(text) != 1:
                return f"{'repeats' if text in prompt else 'drops'} one of the {role} turns"
        # The system turn may move: Mistral's templates put it in the last user turn.
        first, answer, second, *_, last = texts = [text for _, text in CONVERSATION[1:]]
        if texts != sorted(texts, key=prompt.index):
            return "changes the order of the turns"

        cue = prompt.partition(last)[2].strip()
        asks_again = "assistant" in cue.lower() and cue in _between(prompt, answer, second)
        # Asking for a reply may only change what follows the last message.
        unasked = self._text(CONVERSATION, False)
        if asks_again or _between(prompt, first, last) != _between(unasked, first, last):
            return "opens a reply between the turns, and not only after the last"
        return None

    def _shows(self, messages: Sequence[Message], at: int = 0) -> bool:
        """Whether this one of the messages gets into the prompt."""
        try:
            return messages[at].content in self._text(messages, True)
        except (TemplateError, TypeError):  # the latter from adding a list to a string
            return False

    def _text(self, messages: Sequence[Message], add_generation_prompt: bool) -> str:
        return str(self._apply(messages, add_generation_prompt, tokenize=False))

    def _apply(self, messages: Sequence[Message], asks: bool, **options: bool) -> Any:
        return self.tokenizer.apply_chat_template(
            [self.entry(message) for message in self.turns(messages)],
            chat_template=self.source,
            add_generation_prompt=asks,
            return_dict=False,
            **options,
            **self.switches,
        )


def choose_format(source: Source, asked: str) -> str:
    has_template = bool(source.tokenizer.chat_template)
    has_chatml = has_chatml_tokens(source)
    if asked == "auto":
        # Other families reserve ChatML's tokens in their base models too, untrained.
        is_mpt_chat = has_chatml and source.config.model_type == "mpt"
        return "template" if has_template else "chatml" if is_mpt_chat else "plain"
    if not {"template": has_template, "chatml": has_chatml}.get(asked, True):
        lacks = "chat template" if asked == "template" else "ChatML tokens"
        raise InputError(f"{source.name} has no {lacks}: set another `prompt_format`")
    return asked


def why_no_role(source: Source, asked: str, role: str) -> str | None:
    """Why a passage cannot be shown in this role, if it cannot."""
    if (format := choose_format(source, asked)) == "plain":
        return "its prompts are plain text"
    template = Template.of(source.tokenizer, format, {})
    has_it = template.takes_system if role == "system" else template.takes_tool_results()
    return None if has_it else f"its chat template has no {role} turn"


def has_chatml_tokens(source: Source) -> bool:
    return {"<|im_start|>", "<|im_end|>"} <= set(source.tokenizer.get_added_vocab())


def _undated(source: str) -> str:
    """Some templates print today's date, so that a prompt would change from day to day."""
    return _TODAY.sub(lambda call: repr(_FIXED_DATE.strftime(call[2])), source)


def _between(text: str, first: str, second: str) -> str:
    return text.partition(first)[2].partition(second)[0]
