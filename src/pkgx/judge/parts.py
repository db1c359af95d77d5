"""Which part of a reply holds its answer: not the reasoning, nor what precedes a label."""

import re

from pkgx.judge.spelling import Span

MAX_CHARACTERS = 2000  # an answer comes early, and this bounds the work on a runaway reply

_THINKING = re.compile(r"<(/?)(?:think|thinking|reasoning)>|\[(/?)THINK\]")
_OPENING_LABEL = re.compile(r"[\s*#>]*(?:short answer|assistant|a)[\s*]*[:：]", re.IGNORECASE)
_ANSWER = re.compile(
    r"""(?:^|(?<=[.!]\ ))[ *\#>]*(?:final\ )?answer[ *]*[:：](?=\W*\w)
      | <answer>(?P<tagged>[^<]+) | \\boxed\{(?:\\text\{)?(?P<boxed>[^{}]+)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_ANOTHER_QUESTION = re.compile(r"\?|^\W*(?:Q|Question|User)\W*:", re.MULTILINE)


def after_thinking(text: str) -> int:
    """Where the answer starts: after a reasoning block, or at the end if that was never closed."""
    tags = list(_THINKING.finditer(text))
    ends = [tag.end() for tag in tags if any(tag.groups())]
    return ends[-1] if ends else len(text) if tags else 0


def ends_in_thinking(text: str) -> bool:
    return _THINKING.search(text) is not None and not text[after_thinking(text) :].strip()


def answer_part(text: str) -> Span:
    """The last answer that is marked as one, before any question that the model goes on to ask."""
    start = after_thinking(text)
    end = min(len(text), start + MAX_CHARACTERS)
    question = _ANOTHER_QUESTION.search(text, start, end)
    offset, head = start, text[start : question.start() if question else end]
    if marks := list(_ANSWER.finditer(head)):
        if enclosed := marks[-1].lastgroup:
            return offset + marks[-1].start(enclosed), offset + marks[-1].end(enclosed)
        return offset + marks[-1].end(), end
    label = _OPENING_LABEL.match(text, start, end)
    return label.end() if label else start, end
