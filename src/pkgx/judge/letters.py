"""Which lettered option a reply picks."""

import re
from collections.abc import Mapping

from pkgx.core.records import Entity
from pkgx.judge import rules
from pkgx.judge.matching import Question, Reading, matches
from pkgx.judge.outcomes import Judge
from pkgx.judge.parts import answer_in, trim
from pkgx.judge.spelling import Span, all_mentions
from pkgx.models.protocol import Reply

# As in "So the answer is B", but not in "The reference says that the answer is A".
_STATED = re.compile(
    r"""(?:^\W*|[.;,!?]\ )(?:so\ |thus\ |I\ think\ )?
        (?:(?:the|my)\ (?:final\ |correct\ |right\ )?(?:answer|option|choice)\ (?:is|remains)
         | I\ (?:choose|pick) | it\ is | it's):?\ ([^.\n]+)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_LETTER = r"(?i:option |choice )?\(?(?<![A-Za-z\d.])([{}])(?![A-Za-z\d+#]|[.'’-]\w)\)?"
_ARTICLE = re.compile(r"A (?!(?:ist?|was|or|and|seems|would)\b)[a-z]")


async def chosen(
    judge: Judge, question: Question, reply: Reply, options: Mapping[str, Entity]
) -> Reading:
    """The option, and the part of the reply that gives it.

    A reply that says more than one letter is read like any other, once each letter in it is
    replaced by its option: "A? No, B." becomes "Lyon? No, Paris."
    """
    said = answer_in(reply, question.text)
    text = said.text if said.text.strip() or said.is_cut else reply.text  # "A:" looks like a label
    if not reply.refused and not rules.after_turn(text, question.lists.corrections):
        lines = [line.span() for line in re.finditer(r"\S.*", text)]
        stated = [found.span(1) for found in _STATED.finditer(text)]
        for span in (*stated[-1:], *lines[: 1 if not _lists_options(text, options) else 0]):
            if reading := _bare_letter(text, trim(text, span), question, options):
                return reading._replace(doubtful=said.is_cut)

    if re.fullmatch(rf"(?:[{''.join(options)}]\b|[Bb]oth|[Ee]ither|and|or|\W){{4,}}", text.strip()):
        return Reading(None)  # "A or B"

    spelled, letters = _spelled_out(reply.text, options)
    written = Reply(spelled, reply.finish, refused=reply.refused)
    reading = await judge.read_reply(question, written, list(options.values()))
    if reading.named is None:
        return reading._replace(span=None)
    spans = [*all_mentions(text, reading.named.name), *letters.get(reading.named, ())]
    return reading._replace(span=spans[-1] if spans else (0, 0))


def _lists_options(text: str, options: Mapping[str, Entity]) -> bool:
    return len(re.findall(rf"(?m)^\W*[{''.join(options)}][.):]", text)) > 1


def _bare_letter(
    text: str, span: Span, question: Question, options: Mapping[str, Entity]
) -> Reading | None:
    """ "B", "(b)" and "B. Paris", but not "C. S. Lewis"."""
    pattern = _LETTER.format("".join(options)) + r"\W*(.*?)(?:,? ?\b(?:because|since) .*)?"
    if not (found := re.compile(pattern, re.IGNORECASE).fullmatch(text, *span)):
        return None
    option = options[found[1].upper()]
    if found[2] and not matches(found[2].strip("()"), [option], question):
        return None
    return Reading(found.span(1), option)


def _spelled_out(text: str, options: Mapping[str, Entity]) -> tuple[str, dict[Entity, list[Span]]]:
    names = [span for option in options.values() for span in all_mentions(text, option.name)]
    letters: dict[Entity, list[Span]] = {}

    def spell(found: re.Match[str]) -> str:
        option, (start, end) = options[found[1]], found.span(1)
        is_in_name = any(first <= start and end <= last for first, last in names)  # "Vitamin C"
        if is_in_name or _ARTICLE.match(text, start):
            return found[0]
        letters.setdefault(option, []).append((start, end))
        is_label = re.match(rf"[.:\s*(-]*{re.escape(option.name)}", text[found.end() :], re.I)
        return "" if is_label else option.name + found[2]

    return re.sub(_LETTER.format("".join(options)) + r"([.:]?)", spell, text), letters
