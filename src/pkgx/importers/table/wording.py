"""A fact's templates: from the user's questions, cloze prompts and statements, or else by default
from the name of its relation."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from pkgx.core import templates
from pkgx.core.records import Entity
from pkgx.core.resources import bundled_section
from pkgx.importers.table.entities import uncapitalised
from pkgx.importers.wording import template_of
from pkgx.inputs.headings import looks_like_id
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

# In the name of a relation.
_AUXILIARIES = ("is", "are", "was", "were", "has", "have", "had", "can", "may", "does", "did")
_ADVERB = re.compile(
    r"(?:co|also|often|never|not|\w+(?:ive|ct|al|ous|ent|on|ain|ong|ari|ost)ly)[- ]"
)
_PREFIX = re.compile(r"^(?:co|re|up|down|un|de|over|out)-?")
_PAST = re.compile(r"[a-z]{2,}[^e]ed")
_VERB_ENDING = re.compile(r"\w{3,}(?:ifies|[iy]zes|[ai][lnr]ises|yses|(?:[luv]|ic|[ei]r|in)ates)")
_NOUN_ENDING = re.compile(
    r"\w{2,}(?:(?:ion|ment|er|or|ent|ant|ist|ism|ian|age|ing|nce|ure|al|ship|ee|ive|et|um)s"
    r"|(?:it|or|ar|log|nc)ies)|\w*(?:ss|us|is|ics|as|os)"
)
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]+(?:[A-Z][a-z]*)*[A-Z][a-z]+")
_NAMESPACE = re.compile(r"<?(?:https?://\S*[/#]|/.*/|[a-z]+:(?=\w))?(.+?)>?")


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
            f"{entities[slot].name!r} (or {{{slot}}})" if entities else f"{{{slot}}}"
            for slot in slots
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


def default_wording(relation: str, example: str) -> dict[str, str] | None:
    """`main symptom`, `caused by` and `<wasBornIn>` each take another form of sentence.

    `example` is one of its objects. The result is None if the name does not show which form fits.
    """
    found = _NAMESPACE.fullmatch(relation)
    name = found[1].strip() or relation if found else relation
    if is_camel := bool(_CAMEL_CASE.fullmatch(name)):
        name = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    phrase = templates.escape(uncapitalised(name))
    lowered = phrase.lower() if phrase.isupper() else phrase  # TREATS is a verb, but GDP a noun
    first, *rest = lowered.split()
    ends_open = lowered.split()[-1] in _listed("prepositions")
    if is_camel and first == "has" and not (ends_open or _is_verb(" ".join(rest))):
        return _about_a_noun(" ".join(rest))
    if looks_like_id(name) or (_is_past(lowered) and re.search(r"\b\d{4}\b", example)):
        return None  # "Apple founded what?" does not ask for 1976
    if first in _AUXILIARIES or _is_verb(lowered):
        verb = lowered
    elif ends_open:
        verb = lowered if first.endswith("s") else f"is {lowered}"
    elif lowered in _listed("verbs"):
        verb = _third_person(lowered)
    elif rest or _is_noun(lowered) or phrase.isupper():
        return _about_a_noun(phrase.removeprefix("the "))
    else:
        return None
    return {
        "question": f"{{the subject}} {verb} what?",
        "statement": f"{{the subject}} {verb} {{the object}}.",
    }


def _is_verb(phrase: str) -> bool:
    """True for `treats`, `also treats` and `died in`, but not for `located in` or `played by`."""
    adverb = _ADVERB.match(phrase)
    first, *rest = phrase[adverb.end() if adverb else 0 :].split() or [""]
    if rest in (["by"], ["of"]):
        return False
    if first in _listed("past") or (not rest and _is_past(first)):
        return True
    if first in _listed("plurals"):
        return False
    return bool({first, _PREFIX.sub("", first)} & _present() or _VERB_ENDING.fullmatch(first))


def _is_past(word: str) -> bool:
    return word in _listed("past") or bool(_PAST.fullmatch(word))


def _is_noun(word: str) -> bool:
    """Of a word that is no known verb. One that ends in -s might be an unknown one."""
    if word in _listed("participles"):
        return False
    is_plural = word in _listed("plurals") or _NOUN_ENDING.fullmatch(word)
    return bool(is_plural or not re.fullmatch("[a-z]{3,}s", word))


def _third_person(verb: str) -> str:
    if re.search("[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "x", "ch", "sh", "o")) else f"{verb}s"


@cache
def _present() -> frozenset[str]:
    return frozenset(map(_third_person, _listed("verbs") | _listed("verbs and nouns")))


@cache
def _listed(section: str) -> frozenset[str]:
    return frozenset(bundled_section("data/relations.txt", section).split())


def _about_a_noun(noun: str) -> dict[str, str]:
    return {
        "question": f"What is the {noun} of {{the subject}}?",
        "statement": f"The {noun} of {{the subject}} is {{the object}}.",
    }
