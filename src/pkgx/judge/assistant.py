"""`judge: llm`. The assistant finds a reply's answer, and says if it names a candidate."""

import re
from collections.abc import Sequence

from pkgx.core.records import Entity
from pkgx.judge.lists import listed
from pkgx.judge.matching import Question, Reading, is_place, matches
from pkgx.judge.spelling import Span, mentions, words
from pkgx.models.assistant import Assistant, Invalid

# A yes or no that ends a clause, or that opens the reply. That of "No doubt about it" does neither.
_YES_OR_NO = re.compile(
    r"""\b(yes|no)(?=[*"'”]*\s*(?:[.,;:!(\n–—]|-\s|$))
      | \A\W*(yes\b|no(?=\ (?:they|these|it)\b))""",
    re.VERBOSE | re.IGNORECASE,
)


async def read(
    assistant: Assistant, text: str, question: Question, candidates: Sequence[Entity]
) -> Reading:
    def located(answer: str) -> Span | None:
        if words(answer) == ("none",):
            return None
        if span := mentions(text, answer):
            return span
        raise Invalid("those words are not in the reply")

    task = assistant.prompts.extract
    span = await assistant.decide(task, located, question=question.text, text=text.lstrip(" "))
    named = matches(text[slice(*span)], candidates, question) if span else []
    return Reading(span, named[0] if len(named) == 1 else None, len(named) > 1, "llm")


async def with_other_names(
    assistant: Assistant, reading: Reading, text: str, question: str, candidates: Sequence[Entity]
) -> Reading:
    """The expected answer is asked about first, so that no distractor changes that reading."""
    if reading.span is None or reading.named or mentions(question, text[slice(*reading.span)]):
        return reading  # an echo of the question is no other name
    answer = text[slice(*reading.span)]
    for candidate in (entity for entity in candidates if not _surely_differ(answer, entity.name)):
        values = {"question": question, "first": candidate.name, "second": answer}
        try:
            if await assistant.decide(assistant.prompts.same, _is_yes, **values):
                return reading._replace(named=candidate, by="llm")
        except Invalid:
            reading = reading._replace(doubtful=True)
    return reading


def _is_yes(text: str) -> bool:
    said = {"".join(found).lower() for found in _YES_OR_NO.findall(text)}
    if len(said) != 1:
        raise Invalid("neither yes nor no")
    return said == {"yes"}


def _surely_differ(*names: str) -> bool:
    """Two numbers, two known places, or a list: the rules' "no" is final."""
    both_numbers = all(re.search(r"\d", name) for name in names)
    return both_numbers or all(map(is_place, names)) or len(listed(names[0])) > 1
