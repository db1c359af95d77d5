"""The settings of a model that can reason before it answers, whether local or served."""

import re

from pydantic import JsonValue, PositiveInt

from pkgx.core.reasoning import after_reasoning, is_unfinished
from pkgx.core.terminal import log
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import CallError, Reply

_MARKS = re.compile(r"<\|channel\|?>(?:thought|final)|[<\[◁][^\s>\]▷]*[>\]▷]")
_THINKING_ALOUD = re.compile(
    r"""\A\W*(?:Ok(?:ay)?,\ so|Alright,|Hm+|So,|First,|Thinking\ Process|嗯|好的?，(?:用户|我))
      | \b(?:let\ me(?!\ know)|let['’]s|wait,|the\ user|(?:I|we)\ need\ to)""",
    re.VERBOSE | re.IGNORECASE,
)


class ThinkingSettings(ModelSettings):
    thinking: bool | None = None
    """Turn the model's reasoning on or off. If unset, any reasoning counts against `max_tokens`."""
    reasoning_tokens: PositiveInt = 2048
    """With `thinking: true`, the most tokens of reasoning in a reply, on top of `max_tokens`."""

    @property
    def reasoning_room(self) -> int:
        return self.reasoning_tokens if self.thinking else 0

    def affecting_replies(self) -> dict[str, JsonValue]:
        return super().affecting_replies() | {"reasoning_tokens": self.reasoning_room or None}

    def with_thinking(self, identity: dict[str, object]) -> dict[str, object]:
        """Only what is set enters an identity, so that caches older than these settings serve."""
        own = {"thinking": self.thinking, "reasoning_tokens": self.reasoning_room or None}
        others = {key: value for key, value in identity.items() if key not in own}
        return others | {key: value for key, value in own.items() if value is not None}


def template_switches(thinking: bool) -> dict[str, bool]:
    """Most chat templates read `enable_thinking`. Granite's and DeepSeek's read `thinking`."""
    return {"enable_thinking": thinking, "thinking": thinking}


def holds_reasoning(text: str) -> bool:
    """With reasoning off, some models still write its marks, with nothing between them."""
    marked = text[: after_reasoning(text)]
    return bool(re.search(r"\w", _MARKS.sub("", marked)))


class ThinkingWatch:
    """Keeps a reply that goes against `thinking` out of the results. The setting is only a request.

    Its errors are transient, so that a model which always does so soon stops the run.
    """

    def __init__(self, settings: ThinkingSettings, has_switch: bool = True) -> None:
        self._name, self._thinking, self._has_switch = settings.name, settings.thinking, has_switch
        self._has_warned = False

    def see(self, has_reasoned: bool) -> None:
        if self._thinking is None or has_reasoned == self._thinking:
            return
        if has_reasoned:
            raise CallError(
                "the model reasoned although `thinking` is false. If its reasoning cannot be "
                "turned off, set `thinking: true`",
                transient=True,
            )
        if not self._has_switch:
            raise CallError(
                "the model did not reason, and its prompt format has no switch to make it. "
                "Remove `thinking`",
                transient=True,
            )
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                "%s: a reply shows no reasoning although `thinking` is true. The model may choose "
                "not to reason, or its server may hide that or ignore the setting",
                self._name,
            )


def ends_in_reasoning(reply: Reply) -> bool:
    """Where the prompt opened the reasoning, a reply that is cut off shows no mark of it."""
    is_unmarked = reply.finish == "length" and not after_reasoning(reply.text)
    return is_unfinished(reply.text) or (is_unmarked and bool(_THINKING_ALOUD.search(reply.text)))


def reasoning_error(limit: str) -> str:
    return (
        "the reply ended inside the model's reasoning. In the model's settings, turn that off with "
        "`thinking: false`, or give it room with `thinking: true` and enough `reasoning_tokens`; "
        f"these come on top of {limit}"
    )
