"""The user's own questions, cloze prompts and statements, as templates."""

import re
from collections.abc import Iterable, Mapping

from pkgx.core import templates
from pkgx.core.records import Entity
from pkgx.importers.wording import template_of
from pkgx.judge import mentions

SLOTS = {"question": ("subject",), "statement": ("subject", "object"), "phrase": ("subject",)}

_SUBJECT = re.compile(r"(?<!\{)\{0?\}(?!\})|\[X\]|\[S\]|<subject>")
_BLANK = re.compile(r"\[(?:MASK|Y|O|BLANK)\]|<mask>|<extra_id_0>|_X_|_{3,}")
_ENDS_A_SENTENCE = re.compile(r"""(?:[?？!:：。]|(?<!\.)\.)["'”’)]*$""")
_ASKS = re.compile(
    r"(?:(?:in|on|at|to|of|for) )?(?:wh(?:at|o|om|ose|ich|en|ere|y)|how|name|give|tell)\b[^?]*$",
    re.IGNORECASE,
)
_QUESTION_WORD = re.compile(r"\b(?:how (?:many|much)|who|when|where|what year)\b", re.IGNORECASE)


def own_wording(
    texts: Mapping[str, str], entities: Mapping[str, Entity], is_plain: bool = False
) -> dict[str, str]:
    """Templates by kind. Each text has placeholders, or else the names of `entities`.

    A cloze prompt gives both a question and a statement. A question that `is_plain` is one only if
    it marks a blank, or its subject with `{}` or `[X]`.
    """
    wording: dict[str, str] = {}
    names = " ".join(entity.name for entity in entities.values())
    reads_marks = not (_SUBJECT.search(names) or _BLANK.search(names))
    for kind, text in texts.items():
        marked = _SUBJECT.sub("{subject}", text) if reads_marks else text
        has_marks = marked != text or (reads_marks and _BLANK.search(text))
        may_be_cloze = kind == "question" and (has_marks or not is_plain)
        if kind == "statement" and reads_marks:
            marked = _BLANK.sub("{object}", marked)
        template = _template(kind, marked, entities)
        wording |= (_from_cloze(template) if may_be_cloze else None) or {kind: template}
    return wording


def is_prompt(relation: str) -> bool:
    """CounterFact and LAMA may give `{} was born in` as a relation."""
    return bool(_SUBJECT.search(relation)) or "{subject}" in relation


def _template(kind: str, text: str, entities: Mapping[str, Entity]) -> str:
    slots = SLOTS[kind]
    if re.search("[{}]", text):
        if kind == "statement" and "subject}" not in text and entities:  # it had only a blank
            named = template_of(text.replace("{object}", "\1"), subject=entities["subject"])
            text = named.replace("\1", "{object}") if named else text
        return templates.check(text, slots)
    template = entities and template_of(text, **{slot: entities[slot] for slot in slots})
    if not template:
        wanted = (
            f"{entities[one].name!r} (or {{{one}}})" if entities else f"{{{one}}}" for one in slots
        )
        raise ValueError(f"the {kind} {text!r} must hold {' and '.join(wanted)}")
    if left := _named_in(template, entities.values()):
        raise ValueError(
            f"the {kind} {text!r} would still say {left!r} about other entities; write it "
            f"with {' and '.join(f'{{{slot}}}' for slot in slots)}"
        )
    return template


def _named_in(template: str, entities: Iterable[Entity]) -> str | None:
    """Aliases and short names are let be, since many are ordinary words."""
    wording = templates.wording(template).casefold()
    for name in (entity.name for entity in entities if len(entity.name) > 3):
        if name.casefold().split()[-1] in wording and mentions(wording, name):
            return name
    return None


def _from_cloze(template: str) -> dict[str, str] | None:
    """`{subject} died in` is asked as `{subject} died in what?`. None if it is no cloze prompt."""
    if not _BLANK.search(template):
        if _ENDS_A_SENTENCE.search(template) or _ASKS.match(template):
            return None
        template = template.rstrip(". …") + " ___"
    before, after = _BLANK.split(template, maxsplit=1)
    if _BLANK.search(after):
        raise ValueError(f"the prompt {template!r} has more than one blank")
    after = after.rstrip(" .?")
    return {
        "question": f"{before}{'what' if before else 'What'}{after}?",
        "statement": f"{before}{{object}}{after}.",
    }


def answering(question: str) -> str:
    """A statement for a question that has no other."""
    return f'The answer to "{question}" is {{the object}}.'


def stating(text: str, answer: Entity) -> str:
    """The statement of a row whose question is its subject: the row's own, if it has one."""
    if not text:
        return answering("{subject}")
    marked = _BLANK.sub("{object}", text)
    if "{" in marked:
        return templates.check(marked, ("object",))
    if template := template_of(text, object=answer):
        return template
    raise ValueError(f"the statement {text!r} must hold {answer.name!r} (or {{object}})")


def relation_of(template: str) -> str:
    """Rows that are asked in the same words have the same relation."""
    return templates.fill(template, subject="X").removesuffix(" what?").rstrip("?")


def kind_of_question(question: str) -> str:
    """It stands in for a relation, so that "who" is answered falsely with another person."""
    found = _QUESTION_WORD.search(question)
    is_leading = found and not re.search(r"(?i)\b(?:what|which)\b", question[: found.start()])
    return found[0].lower() if found and is_leading else "question"
