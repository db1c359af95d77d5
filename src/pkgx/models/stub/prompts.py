"""How the stub takes a prompt apart. Beyond statements, it knows only the bundled wording."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from pkgx.core import templates
from pkgx.core.records import Message
from pkgx.design.languages import bundled_file, bundled_languages
from pkgx.design.prompts import Prompts, load_prompts

_OPTION = re.compile(r"([A-C])\. (.+)")


class Passage(NamedTuple):
    text: str
    source: str | None


@dataclass
class Prompt:
    question: str  # the line that asks it
    options: dict[str, str]  # by letter
    lines: list[str]  # all that may hold a statement, the worked examples too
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
    lines, asides, questions, options = [], [], [""], dict[str, str]()
    for role, content in messages:
        own = content.split("\n")
        if role == "user":
            lines += own
            options = {}
            while len(own) > 1 and (option := _OPTION.fullmatch(own[-1])):
                options[option[1]] = option[2]
                own.pop()
            questions.append(own.pop())
            if questions[-1] not in _example_questions():
                asides += own
        elif role in ("system", "tool"):
            passages = own[1:] if role == "system" else own  # the instructions come first
            lines += passages
            asides += passages
    return Prompt(questions[-1], options, lines, asides, questions[-1] in questions[-2:-1])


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
    return [load_prompts(bundled_file(language, "prompts")) for language in bundled_languages()]


@cache
def _example_questions() -> set[str]:
    return {
        wording.probe.ask(example["question"]).content
        for wording in wordings()
        for example in wording.probe.examples
    }


def _filled(text: str, *candidates: str) -> re.Match[str] | None:
    matches = (templates.as_pattern(template).fullmatch(text) for template in candidates)
    return next(filter(None, matches), None)
