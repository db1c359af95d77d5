"""Where a reply's reasoning ends and its answer begins, in the formats that models write."""

import re

OPENING, CLOSING = "<think>", "</think>"

_TAGS = "(?:seed:)?(?:think|thinking|thought|reasoning)"
_MARK = re.compile(
    rf"""(?P<opens>
            <{_TAGS}> | \[THINK\] | ◁think▷ | <\|(?:begin_of_thought|START_THINKING)\|>
          | <\|channel>thought                                       # Gemma 4
          | <\|channel\|>(?:analysis|commentary) | \Aanalysis(?=[A-Z])      # gpt-oss
          | \A\s*Here\ is\ my\ thought\ process:)                    # Granite 3.2
        | </{_TAGS}> | \[/THINK\] | ◁/think▷ | <\|(?:end_of_thought|END_THINKING)\|>
        | <channel\|>
        | <\|channel\|>final<\|message\|> | assistantfinal | \Afinal(?=[A-Z])
        | Here\ is\ my\ response:""",
    re.VERBOSE,
)


def is_reasoning(text: str, at_start: bool = False) -> bool:
    """Whether reasoning is under way at the end of the text. `at_start` says so of its start."""
    marks = list(_MARK.finditer(text))
    return bool(marks[-1]["opens"]) if marks else at_start


def after_reasoning(text: str) -> int:
    """Where the answer starts: after the reasoning, or at the end if that was never closed.

    The opening mark may be missing, since some chat templates put it in the prompt.
    """
    marks = list(_MARK.finditer(text))
    if not marks:
        return 0
    return len(text) if marks[-1]["opens"] else marks[-1].end()


def is_unfinished(text: str) -> bool:
    """Whether the reply holds reasoning, and nothing after it."""
    start = after_reasoning(text)
    return start > 0 and not text[start:].strip()
