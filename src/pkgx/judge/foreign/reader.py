"""Finding the entity in a reply by taking away what the question and the word lists explain."""

import re
from collections.abc import Iterable, Iterator

from pkgx.design.languages import Language
from pkgx.judge.english.stance import is_bare_refusal
from pkgx.judge.parts import answer_part, trim
from pkgx.judge.reading import Question, Reading
from pkgx.judge.spelling import Span, Words, all_mentions, located_words, words

_MAX_WORDS = 20  # of a name; in a script without spaces, each character is a word
# Not after an initial, a short abbreviation or an ordinal, as in "J. S. Bach" and "1. Mai".
_SENTENCE_END = re.compile(r"\n+|[。！？]|[!?](?=\s|$)|(?<=\w{3}|..[)\"“”*])\.(?=\s)")
_PAUSE = re.compile(r",\s|，")


class ForeignReader:
    def __init__(self, language: Language) -> None:
        self._language = language

    async def read(self, question: Question, reply: str) -> Reading:
        """The first answer, unless a later clause corrects it."""
        language, asked = self._language, words(question.text)
        sentences = _split(reply, answer_part(reply), _SENTENCE_END)
        found, refused = None, False
        for clause in (one for sentence in sentences for one in self._clauses(reply, sentence)):
            text = reply[slice(*clause)]
            corrects = self._has(text, language.corrections, question)
            if is_bare_refusal(text) or self._has(text, language.refusals, question):
                refused = True
            elif corrects or not (found or refused):
                found = self._answer(reply, clause, question, asked) or found
        if found is None:
            return Reading(None, plain=refused or not sentences)
        plain = found == trim(reply, sentences[0])
        return Reading(found, plain, settled=found[0] < sentences[0][1])

    def _clauses(self, reply: str, sentence: Span) -> list[Span]:
        """Commas part the clauses of a sentence, but not the items of a bare list."""
        language, text = self._language, reply[slice(*sentence)]
        listed = (*language.verbs, *language.negations, *language.corrections, *language.refusals)
        if not any(_located(text, listed)):
            return [sentence]
        return _split(reply, sentence, _PAUSE)

    def _answer(self, reply: str, clause: Span, question: Question, asked: Words) -> Span | None:
        text, language = reply[slice(*clause)], self._language
        if self._has(text, language.negations, question) or text.rstrip().endswith(("?", "？")):
            return None
        verbs = list(_located(text, language.verbs))
        shared = len(set(words(text)) & set(asked))
        restates = not verbs and shared >= max(3, len(set(asked)) / 2)
        sides = _between(text, [*verbs, *(found.span() for found in re.finditer(":\\s|：", text))])
        names = [self._name(text, side, asked if restates else ()) for side in sides]
        # The side of the verb that has most that is new. Of equals, that after the verb.
        best = max(
            reversed([name for name in names if name]),
            key=lambda name: _novelty(words(text[slice(*name)]), asked),
            default=None,
        )
        if best is None or len(words(text[slice(*best)])) > _MAX_WORDS:
            return None
        if verbs or restates:
            best = _capitalised(text, best)
        return clause[0] + best[0], clause[0] + best[1]

    def _name(self, text: str, side: Span, repeated: Words) -> Span | None:
        """Without the fillers before it, and without the repeated words around it."""
        start, end = side
        leads = (*self._language.fillers, *self._language.corrections, *repeated)
        while True:
            start, end = trim(text, (start, end))
            rest = text[start:end]
            if not (lengths := [last for first, last in _located(rest, leads) if first == 0]):
                break
            if not words(rest[max(lengths) :]):
                return (start, end) if side == (0, len(text)) and not repeated else None
            start += max(lengths)
        located = list(located_words(rest))
        while located and located[-1][0] in repeated:
            located.pop()
            end = start + located[-1][1][1] if located else start
        return (start, end) if start < end else None

    def _has(self, text: str, phrases: Iterable[str], question: Question) -> bool:
        """A phrase that the question has too, as in a title, does not count."""
        return any(
            _located(text, (one for one in phrases if not any(_located(question.text, [one]))))
        )


def _located(text: str, phrases: Iterable[str]) -> Iterator[Span]:
    return (span for phrase in phrases for span in all_mentions(text, phrase))


def _split(text: str, span: Span, separator: re.Pattern[str]) -> list[Span]:
    ends = [*(found.end() for found in separator.finditer(text, *span)), span[1]]
    pieces = zip([span[0], *ends], ends, strict=False)
    return [piece for piece in pieces if words(text[slice(*piece)])]


def _between(text: str, cuts: list[Span]) -> list[Span]:
    edges = [0, *(edge for cut in sorted(cuts) for edge in cut), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _novelty(name: Words, asked: Words) -> float:
    return sum(word not in asked for word in name) / max(len(name), 1)


def _capitalised(text: str, span: Span) -> Span:
    """In a script with capitals, from the first capitalised word or number to the last."""
    marked = [
        found.span() for found in re.compile(r"\S+").finditer(text, *span) if not found[0].islower()
    ]
    return trim(text, (marked[0][0], marked[-1][1])) if marked else span
