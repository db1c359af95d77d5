"""A question and a statement made from the name of a relation."""

import re
from functools import cache

from pkgx.core import templates
from pkgx.core.resources import bundled_section
from pkgx.importers.table.entities import uncapitalised
from pkgx.inputs.headings import looks_like_id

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
