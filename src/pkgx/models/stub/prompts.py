"""How the stub takes a prompt apart. It knows the bundled wordings, and the usual marks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from pkgx.core import templates
from pkgx.core.records import Message
from pkgx.design.languages import bundled_languages
from pkgx.design.prompts import Prompts, load_prompts
from pkgx.design.wordings import in_wording

_USUAL_MARKS = re.compile(r"</?\w[^<>]*>|^\[[^]]*\] ?|^[\w ]+[:：]$")
_OPTION = re.compile(r"([A-C])\. (.+)")


class Passage(NamedTuple):
    text: str
    source: str | None


@dataclass
class Prompt:
    instructions: str
    question: str  # the line that asks it
    options: dict[str, str]  # by letter
    sent: list[str]  # the lines that may hold a statement, the worked examples too
    lines: list[str]  # the same, without the marks around passages and questions
    asides: list[str]  # the lines that are no question or option, outside the worked examples
    is_disputed: bool  # the same question came before

    @cached_property
    def passages(self) -> list[Passage]:
        found, source = [], None
        for line in self.asides:
            if named := _filled(line, *(words.passages.source for words in wordings())):
                source = named["source"]
            else:
                found.append(Passage(line, source))
                source = None
        return found


def read_prompt(messages: Sequence[Message]) -> Prompt:
    sent, lines, asides, questions, options = [], [], [], [""], dict[str, str]()
    instructions = ""
    for role, content in messages:
        if role == "system":
            instructions, _, content = content.partition("\n")
        if role not in ("system", "user", "tool") or not content:
            continue
        own = list(_bare_lines(content))
        sent += content.split("\n")
        lines += own
        if role == "user" and own:
            options = {}
            while len(own) > 1 and (option := _OPTION.fullmatch(own[-1])):
                options[option[1]] = option[2]
                own.pop()
            questions.append(own.pop())
            if questions[-1] in _example_questions():
                continue
        asides += own
    is_disputed = questions[-1] in questions[-2:-1]
    return Prompt(instructions, questions[-1], options, sent, lines, asides, is_disputed)


@lru_cache(maxsize=1024)
def _bare_lines(content: str) -> tuple[str, ...]:
    """Without the marks around a passage or a question: a bundled wording's, tags, and labels."""
    whole_lines, at_ends = _marks()
    lines = (line for line in content.split("\n") if line not in whole_lines)
    return tuple(filter(None, (_USUAL_MARKS.sub("", at_ends.sub("", line)) for line in lines)))


@cache
def _marks() -> tuple[set[str], re.Pattern[str]]:
    whole_lines, starts, ends = {""}, set(), set()
    for words in wordings():
        for template in (words.probe.turn, str(words.framings["neutral"].reference)):
            before, after = (part.split("\n") for part in re.split(r"\{\w+\}", template))
            whole_lines.update(before[:-1], after[1:])
            starts.add(before[-1])
            ends.add(after[0])
    start, end = (
        "|".join(map(re.escape, sorted(marks - {""}, key=len, reverse=True)))
        for marks in (starts, ends)
    )
    return whole_lines, re.compile(f"^(?:{start})|(?:{end})$")


@lru_cache(maxsize=4096)
def sentences(line: str) -> list[str]:
    """Cut at sentence ends, and at the labels and quotation marks that introduce a passage."""
    return re.split(r'(?<=\.)"? (?![a-z])|(?<=。)|: |：|, "|"$', line)


def mentioned(prompt: Prompt) -> Iterator[str]:
    for sentence in chain.from_iterable(map(sentences, prompt.asides)):
        if found := _filled(sentence, *(words.passages.mention for words in wordings())):
            yield found["name"]


def is_unsure(option: str) -> bool:
    return any(option == words.choice.unsure for words in wordings())


@cache
def wordings() -> list[Prompts]:
    """Those of every bundled language."""
    found = []
    for language in bundled_languages():
        prompts = load_prompts(language=language)
        found.append(prompts)
        found += (in_wording(prompts, prompts.framings, own) for own in prompts.wordings.values())
    return found


@cache
def _example_questions() -> set[str]:
    tasks = (task for words in wordings() for task in (words.probe, words.choice))
    return {example["question"].partition("\n")[0] for task in tasks for example in task.examples}


def _filled(text: str, *candidates: str) -> re.Match[str] | None:
    matches = (templates.as_pattern(template).fullmatch(text) for template in candidates)
    return next(filter(None, matches), None)
