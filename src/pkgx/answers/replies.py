"""Finding the entity in a reply, which may be bare, wordy, hedged or a refusal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pkgx.answers.gazetteer import gazetteer
from pkgx.answers.names import is_entity, is_qualified_place
from pkgx.answers.phrases import (
    DATE,
    clauses,
    is_refusal,
    is_sentence,
    name_phrases,
    sentences,
    trim,
)
from pkgx.answers.spelling import Span, mentions, without_article, words
from pkgx.records import Entity

MAX_CHARACTERS = 2000  # an answer comes early, and this bounds the work on a runaway reply
_MAX_WORDS = 14

_LABEL = re.compile(r"[\s*#>]*(?:(?:final |short )?answer|assistant|a)[\s*]*[:：]", re.IGNORECASE)
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_DENIAL = re.compile(
    r"(?:\bnot|n['’]t|\bnever|rather than|instead of|no longer)\W+(?:(?:in|the|by|be) )*\W*$"
)
_PREDICATE = re.compile(
    r".*(?:\b(?:is|are|was|were|be|gives)\b|['’]s\b|[是为]):?\s*(?:(?:an?|the|called) )?"
)
_PREPOSITION = re.compile(r"(?:[Ii]n|[Oo]n|[Aa]t|[Bb]y|[Pp]robably|[Ll]ikely) (?:the )?(?=[A-Z\d])")
_FORMS = {
    "year": re.compile(rf"\d{{3,4}}(?: ?[A-Z]+)?|{DATE}"),
    "time zone": re.compile("(?:UTC|GMT).*"),
}
_ASKS_FOR = re.compile(r"(?:[Ww]hich|[Ww]hat|What(?:'s| is) the) (year|time zone)\b")


@dataclass(frozen=True)
class Reading:
    span: Span | None
    plain: bool = False  # a bare answer or a clear refusal: nothing for an assistant to decide

    @property
    def refusal(self) -> bool:
        return self.span is None and self.plain


def read_reply(
    text: str, question: str, candidates: Sequence[Entity] = (), type: str | None = None
) -> Reading:
    """Find the answer to `question`. Expected entities help to delimit it, but never pick it."""
    start = after_thinking(text)
    if label := _LABEL.match(text, start):
        start = label.end()
    if type is None and (asked := _ASKS_FOR.search(question)):
        type = asked[1]
    reader = _Reader(text, question, candidates, type)
    parts = list(sentences(text, (start, min(len(text), start + MAX_CHARACTERS))))
    if parts and reader.is_expected(first := trim(text, parts[0])):
        return Reading(first, plain=True)
    return reader.read(parts)


def after_thinking(text: str) -> int:
    """Where the answer starts: after a reasoning block, or at the end if that was never closed."""
    if (end := text.rfind("</think>")) >= 0:
        return end + len("</think>")
    return len(text) if "<think>" in text else 0


def list_items(text: str, span: Span, several_expected: bool = False) -> list[Span]:
    """The entities of an answer. Commas and "and" are part of many names, so they need evidence."""
    items = []
    for piece in _split(text, span, r"[;；]"):
        spelled = text[slice(*piece)]
        parts = _split(text, piece, r",\s+(?:and |or )?| and | or |、")
        names = [without_article(words(text[slice(*part)])) for part in parts]
        is_list = several_expected or " or " in spelled or all(map(_is_whole_name, names))
        is_one = is_qualified_place(spelled) or gazetteer().is_place(words(spelled))
        items += parts if is_list and not is_one else [piece]
    return items


def _joined(text: str, names: Iterator[Span]) -> list[Span]:
    """Names listed with a final "and" or "or" are one answer, as they would be in a bare reply."""
    joined: list[Span] = []
    first = 0  # where the run of comma-separated names began
    for name in names:
        between = text[joined[-1][1] : name[0]] if joined else ""
        if re.fullmatch(r",? (?:and|or) (?:the )?", between):
            joined[first:] = [(joined[first][0], name[1])]
            continue
        first = first if re.fullmatch(r", (?:the )?", between) else len(joined)
        joined.append(name)
    return joined


def _is_whole_name(name: tuple[str, ...]) -> bool:
    return gazetteer().is_place(name) or bool(re.fullmatch(r"\d{4}", " ".join(name)))


def _split(text: str, span: Span, separator: str) -> list[Span]:
    cuts = [found.span() for found in re.compile(separator).finditer(text, *span)]
    starts, ends = [span[0], *(end for _, end in cuts)], [*(start for start, _ in cuts), span[1]]
    pieces = (trim(text, piece) for piece in zip(starts, ends, strict=True))
    return [piece for piece in pieces if piece[0] < piece[1]]


@dataclass(frozen=True)
class _Reader:
    text: str
    question: str
    candidates: Sequence[Entity]
    type: str | None

    def is_expected(self, span: Span) -> bool:
        return any(is_entity(self.text[slice(*span)], entity) for entity in self.candidates)

    def read(self, parts: list[Span]) -> Reading:
        """The first plain assertion, unless a "but" overrules it; failing that, a reported one."""
        asserted: Span | None = None
        reported: Span | None = None
        refused = False
        found = list(clauses(self.text, parts))
        for clause in found:
            spelled = self.text[slice(*clause.span)]
            if is_refusal(spelled):
                refused = True
            elif asserted is None or clause.overrules:
                span = self._answer_in(clause.span, bare_counts=not refused or clause.overrules)
                if clause.reported:
                    reported = reported or span
                elif span and (asserted is None or self.is_expected(span)):
                    asserted = span
        span = asserted or (None if refused else reported)
        if span is None:
            return Reading(None, plain=refused or not found)
        return Reading(span, plain=len(found) == 1 and span == trim(self.text, found[0].span))

    def _answer_in(self, clause: Span, bare_counts: bool) -> Span | None:
        span = trim(self.text, clause)
        spelled = self.text[slice(*span)]
        if not spelled or self.text[slice(*clause)].rstrip().endswith(":"):
            return None
        if not is_sentence(spelled):
            return self._bare(span) if bare_counts else None
        if "?" in self.text[span[1] : clause[1]]:
            return None  # it asks back, or echoes the question
        return next(self._in_sentence(clause), None)

    def _bare(self, span: Span) -> Span | None:
        spelled = self.text[slice(*span)]
        if self.type == "year" and (date := _FORMS["year"].fullmatch(self.text, *span)):
            return date.span(date.lastgroup or 0)
        if spelled.lower().startswith("not "):
            return None
        if ";" not in spelled and len(words(spelled)) > _MAX_WORDS:
            return None
        lead = _PREPOSITION.match(self.text, *span)
        if lead and self.type not in ("film", "song"):
            return lead.end(), span[1]
        return span

    def _in_sentence(self, clause: Span) -> Iterator[Span]:
        """Guesses at the answer, the best first."""
        text = self.text
        affirmed = [
            span
            for span in map(self._widened, _joined(text, name_phrases(text, clause)))
            if not _DENIAL.search(text, clause[0], span[0])
        ]
        new = [span for span in affirmed if not self._in_question(span)]
        for bold in _BOLD.finditer(text, *clause):
            span = trim(text, bold.span(1))
            if not self._in_question(span) and not _DENIAL.search(text, clause[0], bold.start()):
                yield span
        if form := _FORMS.get(self.type or ""):
            forms = (form.fullmatch(text, *span) for span in new)
            yield from (found.span(found.lastgroup or 0) for found in forms if found)

        lead = _PREDICATE.match(text, *clause)
        predicate = trim(text, (lead.end(), clause[1])) if lead else None
        if predicate and _DENIAL.search(text, clause[0], predicate[0]):
            predicate = None
        if predicate and self.is_expected(predicate):
            yield predicate
        yield from sorted(new, key=lambda span: self._doubts(span, predicate))
        if predicate and predicate[0] < predicate[1] and not self._in_question(predicate):
            spelled = text[slice(*predicate)]
            if len(words(spelled)) <= 4 and not is_sentence(spelled):
                yield from filter(None, [self._bare(predicate)])
        yield from self._expected_in(clause)

    def _doubts(self, span: Span, predicate: Span | None) -> tuple[bool, bool, bool]:
        """Sorts names: an answer is rarely a stray number or the question's entity renamed."""
        spelled = self.text[slice(*span)]
        is_unexpected = not self.is_expected(span)
        return (
            is_unexpected and spelled.isdigit(),
            is_unexpected and not set(words(spelled)).isdisjoint(words(self.question)),
            predicate is not None and span[0] < predicate[0],
        )

    def _expected_in(self, clause: Span) -> Iterator[Span]:
        """Lower-case names show no edges, so only an expected one can be found among them."""
        spelled = self.text[slice(*clause)]
        places = (mentions(spelled, name) for entity in self.candidates for name in entity.names)
        for start, end in sorted(filter(None, places)):
            span = (clause[0] + start, clause[0] + end)
            is_lower_case = self.text[slice(*span)].islower()
            if is_lower_case and not _DENIAL.search(self.text, clause[0], span[0]):
                yield span

    def _widened(self, span: Span) -> Span:
        """A phrase may be only the capitalised part of an expected name, as in "Chocolate cake"."""
        for entity in self.candidates:
            found = mentions(self.text[span[0] : span[0] + 200], entity.name)
            if found and found[0] == 0 and span[0] + found[1] > span[1]:
                return span[0], span[0] + found[1]
        return span

    def _in_question(self, span: Span) -> bool:
        return mentions(self.question, re.sub("['’]s$", "", self.text[slice(*span)])) is not None
