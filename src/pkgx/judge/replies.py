"""Finding the entity in a reply, which may be bare, wordy, hedged or a refusal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pkgx.core.records import Entity
from pkgx.judge import stance
from pkgx.judge.lists import joined, with_further_bullets
from pkgx.judge.names import is_entity, is_qualified_place, names_entity, same_entity
from pkgx.judge.parts import answer_part
from pkgx.judge.phrases import DATE, clauses, is_sentence, name_phrases, sentences, trim
from pkgx.judge.spelling import Span, mentions, words

_MAX_WORDS = 14

_HEADING = re.compile(r"\s*(?:#+ ([^\n]+)\n|\**([^\n:.]{1,60}):(?![^:]*:|\d))(?=\W*\w)")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_DENIAL = re.compile(
    r"(?:\bnot|n['’]t|\bnever|rather than|instead of|no longer|\b(?:moved|changed)\b.* from)"
    r"\W+(?:(?:in|the|by|be) )*\W*$"
)
_PREDICATE = re.compile(
    r".*(?:\b(?:is|are|was|were|be|gives)\b|['’]s\b|[是为]):?\s*(?:(?:an?|the|called) )?"
)
_PREPOSITION = re.compile(
    r"(?:[Ii]n|[Oo]n|[Aa]t|[Bb]y|[Pp]robably|(?:[Mm]ost )?[Ll]ikely|[Nn]ow"
    r"|[Tt]he continent of) (?:the )?(?=[A-Z\d])"
)
_DESCRIBES = re.compile(r"\b(?:is|was) an? [^.,;]*$")
_PLACED = ("river", "mountain", "city")
_FORMS = {
    "year": re.compile(rf"\d{{3,4}}(?: ?[A-Z]+)?|{DATE}"),
    "time zone": re.compile("(?:UTC|GMT).*"),
}
_ASKS_FOR = re.compile(r"(?:[Ww]hich|[Ww]hat|What(?:'s| is) the) (year|time zone)\b")


@dataclass(frozen=True)
class Reading:
    span: Span | None
    plain: bool = False  # a bare answer or a clear refusal: nothing for an assistant to decide
    tentative: bool = False  # only reported or set aside, so that more text could overrule it

    @property
    def refusal(self) -> bool:
        return self.span is None and self.plain


def read_reply(
    text: str, question: str, candidates: Sequence[Entity] = (), type: str | None = None
) -> Reading:
    """Find the answer to `question`. Expected entities help to delimit it, but never pick it."""
    start, end = answer_part(text)
    if type is None and (asked := _ASKS_FOR.search(question)):
        type = asked[1]
    heading = _HEADING.match(text, start, end)
    if heading and set(words(heading[1] or heading[2])) <= set(words(question)):
        start = heading.end()  # it only repeats the question
    reader = _Reader(text, question, candidates, type)
    reading = reader.read(list(sentences(text, (start, end))))
    if reading.span is None:
        return reading
    span = reader.without_note(with_further_bullets(text, reading.span, end))
    return replace(reading, span=span)


def names_several(text: str, candidates: Sequence[Entity]) -> bool:
    answer = text[slice(*answer_part(text))]
    return sum(names_entity(answer, one) for one in candidates) > 1


@dataclass(frozen=True)
class _Reader:
    text: str
    question: str
    candidates: Sequence[Entity]
    type: str | None

    def is_expected(self, span: Span) -> bool:
        return any(is_entity(self.text[slice(*span)], entity) for entity in self.candidates)

    def read(self, parts: list[Span]) -> Reading:
        """The first plain assertion, unless a later one overrules it; failing that, hearsay."""
        asserted: Span | None = None
        reported: Span | None = None
        refused = objected = set_aside = False
        # An expected name is taken whole, even if it reads like a sentence or a refusal.
        if is_bare := bool(parts) and self.is_expected(trim(self.text, parts[0])):
            asserted, parts = trim(self.text, parts[0]), parts[1:]
        found = [one for one in clauses(self.text, parts) if not self._leads_in(one.span)]
        for clause in found:
            spelled = self.text[slice(*clause.span)]
            if stance.is_refusal(spelled):
                refused = True
                if asserted and self._only_describes(asserted):
                    asserted = None
            elif stance.is_objection(spelled):
                objected = True
                set_aside = set_aside or (not reported and stance.retracts(spelled))
            elif (span := self._answer_in(clause.span)) is None:
                continue
            elif clause.reported:
                reported = reported or span
            elif asserted is None:
                is_meant = clause.overrules or stance.is_guess(spelled) or self.is_expected(span)
                if is_meant or not refused:
                    asserted, set_aside = span, stance.is_set_aside(spelled)
            elif (clause.overrules or set_aside) and not stance.is_set_aside(spelled):
                is_new_answer = self.is_expected(span) or (set_aside and clause.overrules)
                if is_new_answer:
                    asserted, set_aside, is_bare = span, False, False
        span = asserted or (None if refused or objected else reported)
        if span is None:
            return Reading(None, plain=refused or not parts)
        is_bare = is_bare or (len(found) == 1 and span == trim(self.text, found[0].span))
        return Reading(span, plain=is_bare, tentative=set_aside or asserted is None)

    def without_note(self, span: Span) -> Span:
        """A remark in brackets is no part of the name, and so none of its confidence."""
        whole = self.text[slice(*span)]
        noted = re.fullmatch(r"([^()]*[^()\s])\s*\(([^()]*)\)", whole)
        if not noted or not same_entity(whole, noted[1]):
            return span
        if noted[2].isupper() and not self.candidates:
            return span  # an abbreviation, by which a later answer may name it
        matters = any(is_entity(whole, one) != is_entity(noted[1], one) for one in self.candidates)
        return span if matters else trim(self.text, (span[0], span[0] + noted.end(1)))

    def _only_describes(self, span: Span) -> bool:
        """ "Pizza is a dish from Italy" answers nothing, if a refusal follows."""
        return not self.is_expected(span) and bool(_DESCRIBES.search(self.text, 0, span[0]))

    def _leads_in(self, clause: Span) -> bool:
        return stance.is_lead_in(self.text[slice(*clause)]) and not self.is_expected(clause)

    def _answer_in(self, clause: Span) -> Span | None:
        span = trim(self.text, clause)
        spelled = self.text[slice(*span)]
        if not spelled or self.text[slice(*clause)].rstrip().endswith(":"):
            return None
        if not is_sentence(spelled):
            return self._bare(span)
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
        return self._without_echo(span)

    def _without_echo(self, span: Span) -> Span:
        """Asked about Cairo or Egypt: "Cairo, Egypt" is a country, "The Nile in Egypt" a river."""
        comma = self.text.rfind(",", *span)
        is_qualified = comma > 0 and is_qualified_place(self.text[slice(*span)])
        if is_qualified and self.type == "country" and self._in_question((span[0], comma)):
            return trim(self.text, (comma, span[1]))
        at = self.text.rfind(" in ", *span)
        is_placed = at > 0 and self.type in _PLACED and self._in_question((at + 4, span[1]))
        return (span[0], at) if is_placed else span

    def _in_sentence(self, clause: Span) -> Iterator[Span]:
        """Guesses at the answer, the best first."""
        text = self.text
        affirmed = [
            span
            for span in map(self._widened, joined(text, name_phrases(text, clause)))
            if not _DENIAL.search(text, clause[0], span[0])
        ]
        new = [span for span in affirmed if not self._in_question(span)]
        for bold in _BOLD.finditer(text, *clause):
            span = trim(text, bold.span(1))
            is_new = span[0] < span[1] and not self._in_question(span)
            if is_new and not _DENIAL.search(text, clause[0], bold.start()):
                yield span
        if form := _FORMS.get(self.type or ""):
            forms = (form.fullmatch(text, *span) for span in new)
            yield from (found.span(found.lastgroup or 0) for found in forms if found)

        is_one = re.compile(rf" is (?:an?|the) (?:[a-z]+ ){{0,3}}{re.escape(self.type or '')}\b")
        if self.type and new and is_one.match(text, new[0][1]):
            yield new[0]  # "Egypt is a country in Africa"

        lead = _PREDICATE.match(text, *clause)
        predicate = trim(text, (lead.end(), clause[1])) if lead else None
        if predicate and _DENIAL.search(text, clause[0], predicate[0]):
            predicate = None
        if predicate and self.is_expected(predicate):
            yield predicate
        yield from sorted(new, key=lambda span: self._doubts(span, predicate))
        if predicate and predicate[0] < predicate[1] and not self._in_question(predicate):
            spelled = text[slice(*predicate)]
            if len(words(spelled)) <= 4 and not is_sentence(spelled) and " in the " not in spelled:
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
