"""Which clauses a reply stands by, once its refusals, hearsay and corrections are allowed for."""

import re

from pkgx.judge.english import stance
from pkgx.judge.english.candidates import candidates
from pkgx.judge.english.clauses import Clause, clauses, is_sentence
from pkgx.judge.english.edges import bare_name
from pkgx.judge.english.masking import masked
from pkgx.judge.english.phrases import Phrase
from pkgx.judge.english.questions import Asked
from pkgx.judge.english.vocabulary import BLANK, FUNCTION_WORDS
from pkgx.judge.parts import answer_part, trim
from pkgx.judge.spelling import NUMBER_WORDS, Span, words

_MAX_WORDS = 14  # of a bare name
_MAX_CORRECTED = 2  # clauses; a "but" that comes later turns on some detail
_HEADING = re.compile(r"\s*(?:#+ ([^\n]+)\n|\**([^\n:.]{1,80}):(?![^:\n]*:|\d))(?=\W*\w)")


class Claims:
    def __init__(self, text: str, asked: Asked) -> None:
        self._text, self._asked = text, asked
        start, end = answer_part(text)
        heading = _HEADING.match(text, start, end)
        if heading and self._repeats_question(heading[1] or heading[2]):
            start = heading.end()
        self.part = start, end
        self._masked = masked(text, self.part, asked)
        found = clauses(self._masked, self.part)
        self._clauses = [one for one in found if not stance.is_lead_in(self._said(one))]
        opens_with = self._said(self._clauses[0]) if len(self._clauses) > 1 else ""
        if stance.is_reaction(opens_with) and not asked.is_yes_or_no:
            del self._clauses[0]
        self._refused = self._tentative = False
        self.standing = self._standing()

    @property
    def declines(self) -> bool:
        return self._refused or not words(self._text[slice(*self.part)])

    def settle(self, answer: Span | None, is_bare: bool) -> bool:
        """Whether it stands by this answer, or refusal, and has not begun to take it back."""
        if not self._clauses or (self._tentative if answer else not self._refused):
            return False
        end, last = answer[1] if answer else self.part[0], self._clauses[-1]
        corrects = last.span[0] >= end and last.overrules and not is_bare
        corrects |= last.span[0] >= end and stance.is_correction(self._said(last))
        return not corrects and (is_bare or not stance.goes_on(self._masked[end:]))

    def bare(self, clause: Clause) -> Span | None:
        """The clause's name, if it is a name and no sentence."""
        span = trim(self._text, clause.span)
        spelled, said = self._text[slice(*span)], self._masked[slice(*span)]
        is_title = set(said) == {BLANK} and not self._asked.shared(spelled)
        is_long = ";" not in spelled and len(words(spelled)) > _MAX_WORDS
        is_prose = is_long or is_sentence(spelled) or self.restates(clause)
        goes_on = clause != self._clauses[-1] and self._text[clause.span[1]] in ":(,"
        is_topic = goes_on and self._asked.shared(spelled)  # "The Louvre, which is in Paris, ..."
        if not spelled or is_topic or (is_prose and not is_title):
            return None
        return bare_name(self._text, span, self._asked)

    def restates(self, clause: Clause) -> bool:
        return self._asked.is_restated_by(self._text[slice(*clause.span)])

    def answers_in(self, clause: Clause) -> list[Phrase]:
        return candidates(self._text, self._masked, clause.span, self._asked)

    def _standing(self) -> list[Clause]:
        """What it asserts and does not take back; failing that, what it reports others to say."""
        asserted: list[Clause] = []
        reported: list[Clause] = []
        objected = set_aside = False
        for clause in self._clauses:
            said = self._said(clause)
            if stance.is_refusal(said):
                self._refused = True
                asserted = [one for one in asserted if not stance.describes(self._said(one))]
            elif stance.is_objection(said):
                objected = True
                set_aside = set_aside or (not reported and stance.retracts(said))
            elif not self._has_answer(clause):
                continue
            elif clause.reported:
                reported.append(clause)
            elif not asserted:
                is_meant = clause.overrules or stance.is_guess(said) or self._is_direct(clause)
                if is_meant or not self._refused:
                    asserted, set_aside = [clause], stance.is_set_aside(said)
            elif clause.overrules and stance.is_set_aside(said):
                continue
            elif len(asserted) <= _MAX_CORRECTED and self._replaces(clause, set_aside):
                asserted, set_aside = [clause], False
            else:
                asserted.append(clause)
        self._tentative = set_aside or not asserted
        return asserted or ([] if self._refused or objected else reported)

    def _replaces(self, clause: Clause, set_aside: bool) -> bool:
        if set_aside and stance.is_correction(self._said(clause)):
            return True
        return (clause.overrules or set_aside) and self._is_direct(clause)

    def _is_direct(self, clause: Clause) -> bool:
        """It says an answer and nothing else: "Lyon", "it is Lyon" or "the capital is Lyon"."""
        text, answers = self._text, self.answers_in(clause)
        if bare := self.bare(clause):
            is_described = " " in text[slice(*bare)] and any(one.shape == "noun" for one in answers)
            return len(answers) == 1 and not is_described
        first, last = clause.span
        rests = (f"{text[first:start]} {text[end:last]}" for (start, end), _ in answers)
        return any(self._asked.is_answered_after(stance.without_hedges(rest)) for rest in rests)

    def _has_answer(self, clause: Clause) -> bool:
        said, is_last = self._said(clause).rstrip().rstrip("*"), clause == self._clauses[-1]
        if stance.is_denial(said) or (FUNCTION_WORDS.issuperset(words(said)) and not is_last):
            return False
        if self.bare(clause):  # "Lyon?" is a guess, unless something follows
            return not said.endswith(":") and (is_last or not said.endswith("?"))
        shapes = {phrase.shape for phrase in self.answers_in(clause)}
        return not said.endswith("?") and bool(shapes - {"noun"} if said.endswith(":") else shapes)

    def _repeats_question(self, heading: str) -> bool:
        is_alike = self._asked.shared(heading) >= min(2, len(words(heading)) / 2)
        counts = set(words(heading)) - set(words(self._asked.text)) & set(NUMBER_WORDS)
        is_label = self._asked.names_kind(heading) and len(words(heading)) == 1
        return (is_alike or is_label) and not is_sentence(heading) and not counts

    def _said(self, clause: Clause) -> str:
        return self._masked[slice(*clause.span)]
