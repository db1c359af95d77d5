"""A wording is one whole way to say what the prompts say. A framing changes the meaning.

The prompts are the wording `standard`. Any other gives just the parts that it says differently.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pkgx.core import templates
from pkgx.core.ids import seed_of
from pkgx.core.records import Chain
from pkgx.design.prompts import LETTERS, ChoiceTask, Framing, Prompts, Wording, with_options

STANDARD = "standard"
_PASSAGE = "{reference}"
_IDIOM = r"(?i:\b(?:for|with|by|in|of) reference\b)"  # with no article, it means no passage


def in_wording(prompts: Prompts, framings: Mapping[str, Framing], wording: Wording) -> Prompts:
    """The prompts as this wording says them. Each of the `framings` must have all its fields."""
    examples = wording.examples
    probe = _given(
        instructions=wording.instructions,
        turn=wording.turn,
        example_reference=wording.example_reference,
        examples=examples and tuple(case.model_dump(exclude={"wrong"}) for case in examples),
    )
    passages = _given(source=wording.source, mention=wording.mention)
    return prompts.model_copy(
        update={
            "probe": prompts.probe.model_copy(update=probe),
            "choice": _choice(prompts.choice, wording),
            "passages": prompts.passages.model_copy(update=passages),
            "framings": {
                name: _framing(name, own, prompts, wording) for name, own in framings.items()
            },
            **_given(pushback=wording.pushback),
        }
    )


def _given(**parts: object) -> dict[str, object]:
    return {name: part for name, part in parts.items() if part is not None}


def _choice(task: ChoiceTask, wording: Wording) -> ChoiceTask:
    """Its examples are the wording's own, if each has a wrong option. The right letter rotates."""
    changes = _given(instructions=wording.choice, turn=wording.turn, unsure=wording.unsure)
    if wording.examples is not None and all(example.wrong for example in wording.examples):
        examples = []
        for turn, example in enumerate(wording.examples, seed_of(wording.instructions)):
            options = [str(example.wrong), wording.unsure or task.unsure]
            right = turn % len(LETTERS)
            options.insert(right, example.reply)
            question = with_options(example.question, options)
            examples.append({"question": question, "reply": LETTERS[right]})
        changes |= _given(examples=tuple(examples), example_reference=wording.example_reference)
    return task.model_copy(update=changes)


def _framing(name: str, framing: Framing, prompts: Prompts, wording: Wording) -> Framing:
    """`Reference: Bob says "{reference}"` may become `<doc>Bob says "{reference}"</doc>`.

    Advice speaks of the marks, so both change or neither does. Neither does in a framing that has
    marks of its own, or whose advice quotes the standard ones.
    """
    usual = prompts.framings["neutral"].reference or _PASSAGE
    inner = templates.as_pattern(usual).fullmatch(framing.reference or _PASSAGE)
    label = templates.wording(usual).strip()
    if not inner or (label and label in (framing.instructions or "")):
        return framing
    marks = (wording.reference or usual).replace(_PASSAGE, inner["reference"])
    advice = _advice(name, framing, prompts, wording)
    return framing.model_copy(update={"instructions": advice, "reference": marks})


def _advice(name: str, framing: Framing, prompts: Prompts, wording: Wording) -> str:
    """The wording's own, or else the framing's with the wording's word for a passage."""
    text, in_prompts = framing.instructions or "", prompts.framings.get(name, framing)
    is_changed_by_config = in_prompts.instructions not in (None, text)
    if name in wording.advice and not is_changed_by_config:
        return wording.advice[name]
    if "neutral" in wording.advice and text == prompts.framings["neutral"].instructions:
        return wording.advice["neutral"]
    if wording.word is None:
        return text
    return _with_words(text, dict(zip(prompts.passages.word, wording.word, strict=True)))


def _with_words(text: str, words: Mapping[str, str]) -> str:
    """Each key is replaced by its value, with the same capital."""
    forms = {**{_capital(old): _capital(new) for old, new in words.items()}, **words}
    any_form = "|".join(map(re.escape, forms))
    pattern = f"{_IDIOM}|(?<![A-Za-z])(?:{any_form})(?![a-z])"
    return re.sub(pattern, lambda found: forms.get(found[0], found[0]), text)


def _capital(word: str) -> str:
    return word[0].upper() + word[1:]


def deal(chains: Iterable[Chain], names: Sequence[str]) -> dict[str, str]:
    """Each chain's wording, by its id. No wording gets two chains more than another.

    A chain's facts fix its order of preference, and it gets the first wording that has room. So two
    runs with the same chains deal alike, and two that share most of them deal most of them alike.
    A chain that is cut from another, or that paraphrases it, goes with that one.
    """
    seeds: dict[str, int] = {}
    for chain in chains:
        seeds[chain.id] = seeds.get(chain.cut_from or "") or seed_of(chain.facts, "wording")
    distinct, ordered = sorted(set(seeds.values())), sorted(names)
    each, spare = divmod(len(distinct), len(names))  # `spare` wordings get one more
    uses, dealt = Counter[str](), {}
    for seed in distinct:
        preferred = random.Random(seed).sample(ordered, len(ordered))
        room = each + 1 if spare else each
        dealt[seed] = name = next(name for name in preferred if uses[name] < room)
        uses[name] += 1
        if uses[name] > each:
            spare -= 1
    return {chain: dealt[seed] for chain, seed in seeds.items()}
