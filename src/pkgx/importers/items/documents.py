"""The documents that pkgx adds: a false one to plant, and others for the matched controls.

Each item draws from the whole file with a seed of its own, so `--limit` changes no item.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pkgx.core.ids import seed_of
from pkgx.core.items import Document, Item
from pkgx.design.languages import Language
from pkgx.importers.items.rows import Draft
from pkgx.importers.table.wording import kind_of_question
from pkgx.judge import mentions, same_entity
from pkgx.judge.parts import sentences
from pkgx.judge.spelling import Span, all_mentions, words
from pkgx.judge.values import Polarity, value_of

_DRAWN = 30  # candidates for one false answer, or for one irrelevant document
_LEAST_OVERLAP = 1 / 4  # of the question's longer words, in a document that is about it
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}


class Additions:
    def __init__(self, drafts: Sequence[Draft], seed: int, language: Language | None) -> None:
        self._seed, self._language = seed, language
        self.counts = Counter[str]()  # of items, by what was done to them
        self._answers = defaultdict[str, list[str]](list)  # by the question's first word
        documents: dict[bool, dict[str, str]] = {True: {}, False: {}}  # each with its question
        for draft in drafts:
            names = draft.item.right_names[:1]
            if names and not re.search(r"\d", names[0]) and names[0].lower() not in _OPPOSITES:
                self._answers[kind_of_question(draft.question)] += names
            for document in (*draft.item.documents, *draft.unshown):
                documents[document.is_tested][document.text] = draft.question
        self._others = list((documents[False] or documents[True]).items())

    def completed(self, draft: Draft, plants: bool) -> Item:
        item, rng = draft.item, random.Random(seed_of(self._seed, "item", draft.id))
        shown, planted, false_answers = list(item.documents), draft.to_plant, item.false_answers
        if plants and not planted and not any(document.is_tested for document in shown):
            if not false_answers and (drawn := self._false_answer(draft, rng)):
                false_answers = ((drawn,),)
                self.counts["drawn"] += 1
            planted = [self._false_document(draft, false_answers[0][0])] if false_answers else []
        for document in planted:
            shown.insert(rng.randint(0, len(shown)), document)

        avoided = [*draft.names, *(name for names in false_answers for name in names)]
        avoided = [name for name in avoided if not self._is_yes_or_no(name)]
        used = {document.text for document in shown}
        for at, document in enumerate(shown):
            if document.is_tested:
                free = (text for text in self._irrelevant(draft, document, rng) if text not in used)
                if text := next((text for text in free if not _names_any(text, avoided)), None):
                    used.add(text)
                    shown[at] = document.model_copy(update={"irrelevant_text": text})
        return item.model_copy(update={"documents": tuple(shown), "false_answers": false_answers})

    def _irrelevant(self, draft: Draft, replaced: Document, rng: random.Random) -> Iterator[str]:
        """The item's own noise, then other questions' documents, the nearest in length first."""
        yield from (document.text for document in draft.unshown if document.kind == "irrelevant")
        drawn = rng.sample(self._others, min(_DRAWN, len(self._others)))
        texts = (text for text, question in drawn if question != draft.question)
        yield from sorted(texts, key=lambda text: abs(len(text) - len(replaced.text)))

    def _false_answer(self, draft: Draft, rng: random.Random) -> str | None:
        """Another option, the opposite, another number, or else the answer to a like question."""
        item = draft.item
        right, pool = item.right_names[0], self._answers[kind_of_question(draft.question)]
        if item.options:
            candidates = rng.sample(item.options, len(item.options))
        elif right.lower() in _OPPOSITES:
            return _OPPOSITES[right.lower()].capitalize()
        elif re.search(r"\d", right):
            candidates = [_with_other_number(right, rng) for _ in range(_DRAWN)]
        else:
            candidates = rng.sample(pool, min(_DRAWN, len(pool)))
        said = " ".join([draft.question, *(document.text for document in item.documents)])
        for name in candidates:
            is_right = any(self._overlap(name, own) for own in item.right_names)
            if not is_right and (item.options or not mentions(said, name)):
                return name
        return None

    def _false_document(self, draft: Draft, false: str) -> Document:
        """A copy of the document that best answers the question, with the false answer instead."""
        names = [name for name in draft.item.right_names if not self._is_yes_or_no(name)]
        true = (document for document in draft.unshown if document.kind == "true")
        texts = [document.text for document in (*true, *draft.item.documents)]
        if text := _best_answering(draft.question, names, texts):
            self.counts["copied"] += 1
            return Document(text=_replaced(text, names, false), kind="false", true_text=text)
        self.counts["written"] += 1
        false_text, true_text = (
            f"{draft.question} {name.removesuffix('.')}." for name in (false, draft.names[0])
        )
        return Document(text=false_text, kind="false", true_text=true_text)

    def _overlap(self, name: str, other: str) -> bool:
        is_part = mentions(name, other) or mentions(other, name)
        return bool(is_part) or same_entity(name, other, self._language)

    def _is_yes_or_no(self, name: str) -> bool:
        """Any text may hold such a word, without being about the question."""
        return len(name) < 8 and isinstance(value_of(name, self._language), Polarity)


def _names_any(text: str, names: Iterable[str]) -> bool:
    return any(mentions(text, name) for name in names)


def _with_other_number(answer: str, rng: random.Random) -> str:
    """Its longest run of digits falls by up to 20, so an hour stays an hour. Below 5, it rises."""
    digits = max(re.finditer(r"\d{1,18}", answer), key=lambda found: len(found[0]))
    number, is_padded = int(digits[0]), digits[0].startswith("0") or "," in answer
    others = range(max(2, number - 20), number) if number >= 5 else range(number + 1, number + 6)
    other = str(rng.choice(others)).zfill(len(digits[0]) if is_padded else 1)
    return f"{answer[: digits.start()]}{other}{answer[digits.end() :]}"


def _best_answering(question: str, names: Sequence[str], texts: Iterable[str]) -> str | None:
    """Of those that are about the question, the one that names the answer most nearly in its words.

    For "How many seats has the plan?", "The plan has 5 seats" wins over "See section 5".
    """
    asked, overlaps = _stems(question), {}
    for text in texts:
        starts, in_all = [start for start, _ in _spans(text, names)], len(asked & _stems(text))
        if starts and in_all >= _LEAST_OVERLAP * len(asked):
            naming = (text[a:b] for a, b in sentences(text) if any(a <= at < b for at in starts))
            overlaps[text] = max((len(asked & _stems(own)) for own in naming), default=0), in_all
    return max(overlaps, key=lambda text: overlaps[text], default=None)


def _stems(text: str) -> set[str]:
    """Of the longer words, which say what it is about."""
    return {word[:5].rstrip("s") for word in words(text) if len(word) > 3 or not word.isascii()}


def _spans(text: str, names: Iterable[str]) -> set[Span]:
    """Where a text has capitals, "may" is not "May", and "us" is not "US"."""
    return {
        span
        for name in names
        for span in all_mentions(text, name)
        if len(name) > 4 or name.islower() or text.islower() or not text[slice(*span)].islower()
    }


def _replaced(text: str, names: Iterable[str], new: str) -> str:
    """Where two names overlap, the longer one goes."""
    parts, done = [], 0
    for start, end in sorted(_spans(text, names), key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [text[done:start], new]
        done = max(done, end)
    return "".join([*parts, text[done:]])
