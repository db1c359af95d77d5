"""Which part of a reply holds its answer: not the reasoning, a label, or the marks around it."""

import re

from pkgx.judge.spelling import Span
from pkgx.models.reasoning import after_reasoning

MAX_CHARACTERS = 2000  # an answer comes early, and this bounds the work on a runaway reply
BULLET = r"[ \t]*(?:[-•*]|\d\d?[.)])[ \t]+(?=\S)"
EDGE = ' \t\r\n\xa0*_`"“”„«»《》「」.,;:!?。！？，：；'

_CONTROL = r"<\|\w+\|>|</?response>|<turn\|>|<end_of_turn>|</s>"
_OPENING = re.compile(
    rf"(?:\s*(?:{_CONTROL}))*(?:[\s*#>]*(?:short answer|assistant|output|a)[\s*]*[:：])?",
    re.IGNORECASE,
)
_ENDING = re.compile(_CONTROL)
_ANSWER = re.compile(
    r"""(?:^|(?<=[.!]\ ))[ *\#>]*(?:(?:final|correct|my)\ )?answer[ *]*[:：](?=\W*\w)
      | <answer>(?P<tagged>[^<]+) | \\boxed\{(?:\\text\{)?(?P<boxed>[^{}]+)
      | "answer":\ *"?(?P<in_json>[^"}\n]+)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_ANOTHER_QUESTION = re.compile(r"\?|^\W*(?:Q|Question|User)\W*:", re.MULTILINE)
_BULLET = re.compile(rf"\s*{BULLET}")


def answer_part(text: str) -> Span:
    """The last answer that is marked as one, before any question that the model goes on to ask."""
    start = after_reasoning(text)
    end = min(len(text), start + MAX_CHARACTERS)
    if opening := _OPENING.match(text, start, end):
        start = opening.end()
    if ending := _ENDING.search(text, start, end):
        end = ending.start()
    question = _ANOTHER_QUESTION.search(text, start, end)
    if marks := list(_ANSWER.finditer(text[start : question.start() if question else end])):
        if enclosed := marks[-1].lastgroup:
            return start + marks[-1].start(enclosed), start + marks[-1].end(enclosed)
        start += marks[-1].end()
    return start, end


def trim(text: str, span: Span) -> Span:
    """Without the space, bullet, markup and punctuation around it."""
    start, end = span
    if bullet := _BULLET.match(text, start, end):
        start = bullet.end()
    inner = text[start:end]
    start, end = start + len(inner) - len(inner.lstrip(EDGE)), start + len(inner.rstrip(EDGE))
    if start >= end:
        return span[0], span[0]
    if text[start] in "'‘[" and text[end - 1] in "'’]" and end - start > 2:
        return trim(text, (start + 1, end - 1))
    if text[end : end + 1] == "." and re.search(r"\.[A-Z]$", text[start:end]):
        end += 1  # D.C.
    return start, end
