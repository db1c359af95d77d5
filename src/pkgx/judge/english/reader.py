"""Finding the entity in an English reply, which may be bare, wordy, hedged or a refusal."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from pkgx.judge.english.claims import Claims
from pkgx.judge.english.cues import WEIGHTS, cues
from pkgx.judge.english.edges import tidied
from pkgx.judge.english.other_names import other_names
from pkgx.judge.english.phrases import Phrase
from pkgx.judge.english.questions import asked_by
from pkgx.judge.reading import Question, Reading
from pkgx.judge.spelling import Span, with_plain_spaces


class EnglishReader:
    async def read(self, question: Question, reply: str) -> Reading:
        return analysis(question, reply).reading


class Analysis:
    """The phrases of one reply that could be its answer, and the rules' choice among them."""

    def __init__(self, question: Question, text: str) -> None:
        self._text, self._asked = text, asked_by(question)
        self.claims = Claims(text, self._asked)

    @cached_property
    def reading(self) -> Reading:
        claims = self.claims
        if not claims.standing:
            return Reading(None, claims.declines, settled=claims.settle(None, is_bare=False))
        if bare := claims.bare(claims.standing[0]):
            return self.reading_of(bare, is_bare=True)
        return self.reading_of(max(self.scores, key=self.scores.__getitem__).span)

    @cached_property
    def scores(self) -> Mapping[Phrase, int]:
        return {phrase: sum(WEIGHTS[cue] for cue in found) for phrase, found in self._cues()}

    def reading_of(self, span: Span, is_bare: bool = False) -> Reading:
        text, asked, limit = self._text, self._asked, self.claims.part[1]
        span = tidied(text, span, limit, asked)
        others = tuple(other_names(text, span, limit, asked, is_bare))
        return Reading(span, is_bare, self.claims.settle(span, is_bare), others)

    def _cues(self) -> Iterator[tuple[Phrase, list[str]]]:
        for index, clause in enumerate(self.claims.standing):
            own = ["first clause"] * (index == 0) + ["late clause"] * (index > 1)
            own += ["restating clause"] * self.claims.restates(clause)
            for phrase in self.claims.answers_in(clause):
                yield phrase, [*own, *cues(self._text, phrase, clause.span, self._asked)]


@lru_cache(maxsize=4096)  # a chain's conditions often get the same reply
def analysis(question: Question, reply: str) -> Analysis:
    return Analysis(question, with_plain_spaces(reply))
