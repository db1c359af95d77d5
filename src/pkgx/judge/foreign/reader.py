"""Finding the entity in a reply by taking away what the question and the word lists explain."""

import re
from collections.abc import Iterable, Iterator

from pkgx.design.languages import Language
from pkgx.judge.english.stance import is_bare_refusal
from pkgx.judge.parts import EDGE, answer_part, trim
from pkgx.judge.reading import Question, Reading
from pkgx.judge.spelling import Span, Words, all_mentions, located_words, mentions, words

_MAX_WORDS = 20  # of a name; in a script without spaces, each character is a word
_RESTATES = 3  # words of the question that make a clause a sentence about it
_MAX_CLAUSES = 20  # an answer comes early
# Not after an initial, a short abbreviation or an ordinal, as in "J. S. Bach" and "1. Mai".
_SENTENCE_END = re.compile(r"\n+|[。！？]|[!?](?=\s|$)|(?<=\w{3}|..[)\"“”*])\.(?=\s)")
_PAUSE = re.compile(r",\s|，")
_COLON = re.compile(r":\s|：")
_DATE = re.compile(r"\d\d?\.?[ .]\D*\d{0,2}\.? ?(?P<last>\d{4})|(?P<first>\d{4})\D\d.*")


class ForeignReader:
    def __init__(self, language: Language) -> None:
        self._language = language

    async def read(self, question: Question, reply: str) -> Reading:
        """The first answer, unless a later clause corrects it."""
        analysis = _Analysis(self._language, question.text, reply)
        sentences = _split(reply, answer_part(reply), _SENTENCE_END)[:_MAX_CLAUSES]
        for sentence in sentences:
            analysis.read(sentence)
        if (found := analysis.found) is None:
            return Reading(None, plain=analysis.refused or not sentences)
        date = _DATE.fullmatch(reply, *found)  # which also gives its year
        return Reading(
            found,
            plain=found == trim(reply, sentences[0]),
            settled=found[0] < sentences[0][1],
            other_names=(date.span(date.lastgroup or 0),) if date else (),
        )


class _Analysis:
    def __init__(self, language: Language, question: str, reply: str) -> None:
        self._language, self._question, self._reply = language, question, reply
        self._leads = (*language.fillers, *language.corrections)
        self.found: Span | None = None
        self.refused = False

    def read(self, sentence: Span) -> None:
        language, earlier = self._language, self.found
        corrects = is_denied = is_opening = False
        for clause in self._clauses(sentence)[:_MAX_CLAUSES]:
            text = self._reply[slice(*clause)]
            turns = self._has(text, language.corrections)
            corrects, is_denied = corrects or turns, is_denied and not turns
            if is_bare_refusal(text) or self._has(text, language.refusals):
                # What opened this sentence was an excuse, unless a "but" follows it.
                self.refused, self.found = True, self.found if turns else earlier
            elif self._has(text, language.negations):
                # "Ich glaube nicht, dass ..." denies the next clause.
                ending = trim(text, (0, len(text)))[1]
                is_denied = any(end == ending for _, end in _located(text, language.negations))
            elif not is_denied and (answer := self._answer(clause)):
                has_verb = any(_located(text, language.verbs))
                # In "As far as I know, the capital is Paris", the opening was no answer.
                supersedes = is_opening and has_verb and self._shared(text) >= _RESTATES
                is_name = not _is_description(self._reply[slice(*answer)])
                if not (self.found or self.refused) or ((corrects or supersedes) and is_name):
                    self.found, corrects, is_opening = answer, False, not has_verb

    def _clauses(self, sentence: Span) -> list[Span]:
        """Commas part the clauses of a sentence, but not the items of a bare list."""
        language = self._language
        listed = (*language.verbs, *language.negations, *language.refusals, *self._leads)
        is_prose = any(_located(self._reply[slice(*sentence)], listed))
        return _split(self._reply, sentence, _PAUSE) if is_prose else [sentence]

    def _answer(self, clause: Span) -> Span | None:
        """The side of the verb that has most that is new. Of equals, that after the verb."""
        text, asked = self._reply[slice(*clause)], words(self._question)
        if text.rstrip().endswith(("?", "？")) or len(words(text)) > 4 * _MAX_WORDS:
            return None
        verbs = list(_located(text, self._language.verbs))
        restates = not verbs and self._shared(text) >= max(_RESTATES, len(set(asked)) / 2)
        sides = _between(text, [*verbs, *(found.span() for found in _COLON.finditer(text))])
        names = [self._without_leads(text, side, asked if restates else ()) for side in sides]
        if verbs or restates:
            names = [name and self._without_echo(text, name) for name in names]
        best = max(
            reversed([name for name in names if name]),
            key=lambda name: self._novelty(text[slice(*name)]),
            default=None,
        )
        if best is None or len(words(text[slice(*best)])) > _MAX_WORDS:
            return None
        return clause[0] + best[0], clause[0] + best[1]

    def _without_leads(self, text: str, side: Span, repeated: Words) -> Span | None:
        """Without the fillers and repeated words before it. A whole reply keeps its last one."""
        start, end = trim(text, side)
        leads = (*self._leads, *repeated)
        while lengths := [last for first, last in _located(text[start:end], leads) if first == 0]:
            if not words(text[start + max(lengths) : end]):
                return (start, end) if words(text[start:end]) == words(self._reply) else None
            start = end - len(text[start + max(lengths) : end].lstrip(EDGE))
        return (start, end) if start < end else None

    def _without_echo(self, text: str, name: Span) -> Span:
        """Without an ending taken from the question. One word stays, as in "Mount Kenia"."""
        start, end = name
        if mentions(self._question, text[start:end]):
            return name
        for _, (at, _) in list(located_words(text[start:end]))[1:]:
            ending = text[start + at : end]
            if mentions(self._question, ending) and (len(words(ending)) > 1 or ending.islower()):
                return trim(text, (start, start + at))
        return name

    def _novelty(self, name: str) -> float:
        if mentions(self._question, name):
            return -1
        spelled, asked = words(name), words(self._question)
        return sum(word not in asked for word in spelled) / max(len(spelled), 1)

    def _shared(self, text: str) -> int:
        return len(set(words(text)) & set(words(self._question)))

    def _has(self, text: str, phrases: Iterable[str]) -> bool:
        """A phrase that the question has too, as in a title, does not count."""
        return any(mentions(text, one) and not mentions(self._question, one) for one in phrases)


def _located(text: str, phrases: Iterable[str]) -> Iterator[Span]:
    return (span for phrase in phrases for span in all_mentions(text, phrase))


def _split(text: str, span: Span, separator: re.Pattern[str]) -> list[Span]:
    ends = [*(found.end() for found in separator.finditer(text, *span)), span[1]]
    pieces = zip([span[0], *ends], ends, strict=False)
    return [piece for piece in pieces if words(text[slice(*piece)])]


def _between(text: str, cuts: list[Span]) -> list[Span]:
    edges = [0, *(edge for cut in sorted(cuts) for edge in cut), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _is_description(answer: str) -> bool:
    """With several lower-case words, as in "eine schöne Stadt", it corrects no name."""
    return sum(word.islower() for word in answer.split()) > 1
