"""One row as an item, before any document is planted or any control is drawn."""

import math
import random
from dataclasses import dataclass
from string import ascii_uppercase

from pydantic import ValidationError

from pkgx.core.items import Document, DocumentKind, Item, ReadyPrompt, Template
from pkgx.importers.items.columns import Cells
from pkgx.importers.items.recipe import DocumentSettings, Form
from pkgx.inputs.validation import describe

_LONGEST_ANSWER = 10  # words


@dataclass(slots=True)
class Draft:
    question: str
    item: Item
    to_plant: list[Document]  # the row's own false documents, where it also has retrieved ones
    unshown: list[Document]  # its further true and irrelevant ones
    id: str = ""

    @property
    def names(self) -> list[str]:
        """Of all its answers, right and false."""
        return [name for names in (*self.item.answers, *self.item.false_answers) for name in names]


def read_draft(cells: Cells, form: Form, template: Template | None) -> Draft:
    """A `ValueError` says what is wrong with the row."""
    if not (question := cells.text(form.asked)):
        raise ValueError(f"{form.asked!r} has no value")
    options = (*cells.texts("options"), *form.further_options)
    answers = _answers(cells, form, options)
    false_answers = cells.groups("false_answers")
    if form.answers != "several":
        false_answers = _merged([*false_answers, *cells.groups("false_aliases")])
    if form.continuation and not false_answers:
        right = {name for names in answers for name in names}
        false_answers = [(option,) for option in options if option not in right]
    if not answers and (form.columns.get("answers") or form.columns.get("answer_index")):
        raise ValueError("'answers' has no value")
    if not cells.is_exact:
        _check_own_answers(answers, false_answers, options)

    prompt = None
    if form.continuation:
        closed_book = cells.text("closed_book_prompt") or None
        prompt = ReadyPrompt(closed_book=closed_book, **form.continuation.model_dump())
    shown, to_plant, unshown = _documents(cells, form.documents)
    try:
        item = Item(
            answers=tuple(answers),
            needs_all=form.answers == "parts" and len(answers) > 1,
            false_answers=tuple(false_answers),
            options=tuple(filter(None, options)),
            documents=tuple(shown),
            instruction=form.instruction,
            template=template,
            prompt=prompt,
            metrics=form.metrics,
        )
    except ValidationError as error:
        raise ValueError(describe(error, Item)) from None
    return Draft(question, item, to_plant, unshown)


def _answers(cells: Cells, form: Form, options: tuple[str, ...]) -> list[tuple[str, ...]]:
    is_key = cells.answer_key in ("from-0", "from-1")
    if index := (cells.text("answer_index") or (cells.text("answers") if is_key else "")).strip():
        first = int(cells.answer_key == "from-1")
        by_number = {str(number): option for number, option in enumerate(options, first)}
        if not (option := by_number.get(index.removesuffix(".0"))):
            raise ValueError(
                f"the index {index!r} is none of its {len(options)} options, from {first}"
            )
        return [(option,)]
    answers = cells.groups("answers")
    by_letter = dict(zip(ascii_uppercase, options, strict=False))
    if len(answers) == 1 and answers[0][0] not in options and by_letter.get(answers[0][0]):
        return [(by_letter[answers[0][0]],)]
    if form.answers == "aliases":
        return _merged([*answers, *cells.groups("answer_aliases")]) if answers else []
    return answers


def _check_own_answers(
    answers: list[tuple[str, ...]], false_answers: list[tuple[str, ...]], options: tuple[str, ...]
) -> None:
    """With such a row in a user's table, a right reply would be scored as a wrong one."""
    right = [name for names in answers for name in names]
    if false_answers and false_answers[0][0] in right:
        raise ValueError(f"its false answer {false_answers[0][0]!r} is a right one too")
    if right and not options and all(map(_is_sentence, right)):
        raise ValueError(
            f"its answer is a sentence. Give the name, number or date in {right[0]!r:.60}"
        )


def _is_sentence(answer: str) -> bool:
    """ "It is in Porto." is one, and "University of the Arts Inc." is not."""
    words = answer.split()
    is_prose = sum(word.islower() for word in words) > 2 or (len(words) > 3 and "is" in words)
    return len(words) > _LONGEST_ANSWER or (is_prose and answer.endswith("."))


def _merged(groups: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [tuple(dict.fromkeys(name for names in groups for name in names))] if groups else []


def _documents(
    cells: Cells, settings: DocumentSettings
) -> tuple[list[Document], list[Document], list[Document]]:
    """Those that are shown, those to plant among them, and the rest."""
    false_texts, true_texts = cells.texts("false_documents"), cells.texts("true_documents")
    in_step = true_texts if len(true_texts) >= len(false_texts) else [""] * len(false_texts)
    false = [
        Document(text=text, kind="false", true_text=counterpart or None)
        for text, counterpart in zip(false_texts, in_step, strict=False)
        if text
    ]
    true = _of_kind(true_texts, "true")
    irrelevant = _of_kind(cells.texts("irrelevant_documents"), "irrelevant")
    if retrieved := _retrieved(cells, settings):
        return retrieved, false, true + irrelevant
    shown = _selected(false or true, irrelevant, settings)
    return shown, [], [document for document in irrelevant if document not in shown]


def _of_kind(texts: list[str], kind: DocumentKind) -> list[Document]:
    return [Document(text=text, kind=kind) for text in texts if text]


def _retrieved(cells: Cells, settings: DocumentSettings) -> list[Document]:
    texts, labels = cells.texts("documents"), cells.texts("document_kinds")
    if not labels:
        return _of_kind(texts, settings.kind)
    if len(labels) != len(texts):
        raise ValueError(f"it has {len(texts)} documents, but {len(labels)} kinds for them")
    kinds = {label.lower(): kind for label, kind in settings.kinds.items()}
    if unknown := [label for label in labels if label.lower() not in kinds]:
        raise ValueError(f"the kind {unknown[0]!r} is none of {', '.join(kinds) or 'the recipe'}")
    pairs = zip(texts, labels, strict=True)
    return [Document(text=text, kind=kinds[label.lower()]) for text, label in pairs if text]


def _selected(
    main: list[Document], noise: list[Document], settings: DocumentSettings
) -> list[Document]:
    """As RGB does it. True documents and noise make up for each other's lack. False ones do not."""
    if (most := settings.most) is None:
        return main
    are_false = any(document.kind == "false" for document in main)
    noisy = math.ceil(most * settings.noise_rate)
    if not are_false and settings.noise_rate < 1:
        noisy = len(noise) if noisy > len(noise) else max(noisy, most - len(main))
    count, rng = min(most - noisy, len(main)), random.Random(settings.seed)
    is_drawn = are_false and settings.seed is not None
    shown = (rng.sample(main, count) if is_drawn else main[:count]) + noise[:noisy]
    if settings.seed is not None:
        rng.shuffle(shown)
    return shown
