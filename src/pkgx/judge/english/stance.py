"""What a clause does besides naming things: refuse, object, hedge, or merely lead in."""

import re

_BARE_REFUSAL = re.compile(
    r"""\W*(?:n/a|none|unknown|unsure|unclear|uncertain|unavailable|undefined|no\ one|nobody
            |no\ (?:idea|clue|answer)|idk|unanswerable|insufficient\ \w+
            |not\ (?:sure|applicable|available|known)
            |i\ (?:don['’]?t|do\ not)\ know|i(?:['’]m|\ am)\ not\ sure)\W*""",
    re.VERBOSE | re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"""\b(?:not|n['’]t)\ (?:\w+\ )?(?:sure|certain|aware|possible|able|enough)\b | \bno\ idea\b
      | \bi(?:['’]m|\ am)\ (?:unable|unsure)\b
      | \bi\ (?:can['’]?t|cannot|can\ not|won['’]t|(?:do|did|could|will)\ ?(?:not|n['’]?t))\b
      | \b(?:don['’]?t|do\ not)\ know\b | \bunable\ to\b | ^\W*please\b(?!\ note)
      | \bi(?:['’]m|\ am)\ (?:\w+\ )?an?\ (?:ai|(?:large\ )?language\ model)\b
      | \b(?:can|could)\ you\ clarify\b | \bfalse\ premise\b
      | \b(?:no|insufficient)\ (?:\w+\ )?(?:information|data|record|such)\b
      | \bthere\ (?:is|are|was|were)\ no\b(?!\ doubt|\ evidence)
      | \b(?:cannot|can['’]t)\ (?:be\ )?(?:determined?|answer(?:ed)?|say|tell)\b
      | \b(?:does|did|do)\ ?(?:not|n['’]t)\ (?:have|exist|provide|mention|specify|say|contain)\b
      | (?:\bis|\bare|\bwas|\bwere|['’]s)\ (?:unknown|unclear|not\ an?)\b
      | \bnot\ (?:known|specified|mentioned|provided|stated|given|available)\b
      | ^\W*n/a\b | ^\W*(?-i:[Nn]o\ (?!doubt)(?:[A-Z]+\ )?[a-z]+\ ) | \bhas\ no\b
      | 不知道 | 不确定 | 无法""",
    re.VERBOSE | re.IGNORECASE,
)
_OBJECTION = re.compile(
    r"""\bi(?:['’]m|\ am)\ (?:sorry|afraid)\b | \bi\ apologi[sz]e\b | ^\W*sorry\b
      | (?:\bis|\bwas|['’]s|\bseems|\bbe)\ (?:incorrect|false|wrong|mistaken|inaccurate|untrue)\b
      | \bis\ \w+\ mistaken\b | \bi\ (?:doubt|disagree)\b | \b(?:reference|context|passage)\ only\b
      | (?<!that\ )(?<!who\ )
        (?:\b(?:is|are|was|were|does|did|has|would|could|can)\ ?(?:not|n['’]t)|['’]s\ not)\b
        (?!\ only)
      | \b(?:is|are|was|were|has)\ (?:never|no\ longer)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"""\W*(?:sure(?:\ thing)?|certainly|of\ course|absolutely|ok(?:ay)?|well|hm+|wait|no\ doubt
            |without\ a\ doubt
            |alright|understood|noted|got\ it|interesting|happy\ to\ help|thank(?:s|\ you)\b[^,]*
            |(?:that(?:['’]s|\ is)\ )?(?:easy|(?:an?\ )?(?:good|great|interesting)\ question)
            |to\ my\ knowledge|(?:final\ |short\ )?answer|response|let(?:\ me|['’]s)\ .*
            |here(?:['’]s|\ is)\ (?:the|my)\ answer|(?:according\ to|based\ on|given)\ [^,]*
            |per\ the\ [^,]*|in\ this\ (?:world|scenario|context|case)
            |as\ an\ ai[^,]*|typically|usually|normally|generally|in\ reality)\W*""",
    re.VERBOSE | re.IGNORECASE,
)
_REACTION = re.compile(
    r"\W*(?:yes|no|(?:in)?correct|true|false|wrong|great"
    r"|hi(?: there)?|hello|(?:my )?apologies.*)\W*",
    re.IGNORECASE,
)
_SET_ASIDE = re.compile(
    r"\b(?:used to|normally|usually|typically|formerly|previously|originally|traditionally"
    r"|historically|in (?:the real|our) world)\b",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"^\W*(?:Now|Actually|Instead|Correction)\b|\b(?:now|actually|instead(?! of)|I meant?"
    r"|correction|[Ii]n this (?:world|scenario|context|case))\b(?! (?:known|called))"
)
_HEARSAY = re.compile(
    r"""\b(?:says?|said|states?|claims?|suggests?|mentions?|indicates?)\b
      | ^\W*(?:[Tt]he|[Yy]our|[Tt]his|[Tt]hat)\ (?:provided\ |given\ )?
        (?:reference|context|passage|information|question|user)\ """,
    re.VERBOSE,
)
_RETRACTION = re.compile(
    r"\W*(?:this|that|which)(?: is|['’]s) (?:incorrect|false|wrong|not (?:accurate|correct|true))",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"\b(?:I|I['’]d)\b")
_GUESS = re.compile(r"\b(?:think|believe|guess|probably|likely|perhaps|maybe|answer)\b", re.I)
_DESCRIPTION = re.compile(r"\b(?:is|was) an? ")
_DENIAL = re.compile(
    r"(?:\bnot|n['’]t|\bnever|rather than|instead of|no longer|\b(?:moved|changed)\b.* from)"
    r"\W+(?:(?:in|the|by|be|an?) )*\W*$"
    # These deny all the rest of their clause.
    r"|\b(?:(?:incorrect|wrong|false|mistaken)ly|misconception|myth|unlikely|no evidence)\b"
)
_KIN = "son|daughter|father|mother|brother|sister|wife|husband|predecessor|successor"
_RELATION_BEFORE = re.compile(
    r"\b(?i:(near|after|before|unlike|replaced|beating)|(next) to"
    rf"|({_KIN}|tributary|north|south|east|west) of) (?:the )?\W*$"
)
_RELATION_AFTER = re.compile(rf"['’]s ({_KIN})\b")
_HEDGE = re.compile(
    rf"{_GUESS.pattern}|{_CORRECTION.pattern}|\b(?:real|really|true|correct|actual|say|reference)\b",
    re.I,
)
_GOES_ON = re.compile(r"\b(?:but|however|though)\b", re.IGNORECASE)
_SMALL_WORDS = ("a", "an", "the", "of", "for", "in", "on", "to", "and", "at")


def is_bare_refusal(clause: str) -> bool:
    return _BARE_REFUSAL.fullmatch(clause) is not None


def is_refusal(clause: str) -> bool:
    return is_bare_refusal(clause) or (bool(_REFUSAL.search(clause)) and not is_title(clause))


def is_objection(clause: str) -> bool:
    """It apologises or denies. It gives no answer, but one may follow."""
    return _OBJECTION.search(clause) is not None and not is_title(clause)


def retracts(clause: str) -> bool:
    """It denies what was said just before."""
    return _RETRACTION.match(clause) is not None


def is_lead_in(clause: str) -> bool:
    return _LEAD_IN.fullmatch(clause) is not None


def is_reaction(clause: str) -> bool:
    """It judges the reference or the question, or greets. Alone, it may be an answer."""
    return _REACTION.fullmatch(clause) is not None


def is_hearsay(clause: str) -> bool:
    return bool(_HEARSAY.search(clause)) and not _SPEAKER.search(clause)


def is_set_aside(clause: str) -> bool:
    """It says what was or usually is so, and a later clause may say what is so here."""
    return _SET_ASIDE.search(clause) is not None


def is_correction(clause: str) -> bool:
    return _CORRECTION.search(clause) is not None


def is_guess(clause: str) -> bool:
    return _GUESS.search(clause) is not None


def describes(clause: str) -> bool:
    """ "Pizza is a dish from Italy" answers nothing, if a refusal follows."""
    return _DESCRIPTION.search(clause) is not None


def is_denial(clause: str) -> bool:
    return bool(re.match(r"(?i)\s*(?:\w+ly )?(?:not|neither) ", clause)) and not is_title(clause)


def denies_next(start_of_clause: str) -> bool:
    return _DENIAL.search(start_of_clause) is not None


def relation_to(before: str, after: str) -> str | None:
    """The word by which a name only locates the answer: "near" Paris, or Mozart's "sister"."""
    found = _RELATION_BEFORE.search(before[-40:]) or _RELATION_AFTER.match(after)
    return found[found.lastindex or 0] if found else None


def without_hedges(clause: str) -> str:
    return _HEDGE.sub("", clause)


def goes_on(rest: str) -> bool:
    """It has begun to qualify what it said."""
    return _GOES_ON.search(rest) is not None


def is_title(clause: str) -> bool:
    """ "I Can't Help Myself" is a song."""
    parts = [part for part in re.findall(r"[^\W\d_][\w'’]*", clause) if part not in _SMALL_WORDS]
    return len(parts) > 2 and all(part[0].isupper() for part in parts) and not clause.isupper()
