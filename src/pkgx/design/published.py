"""A benchmark's metrics as its authors compute them. They mostly match strings, with no judge."""

import re
import string
from collections.abc import Iterable, Iterator

from pkgx.core.items import AuthorsMetric, Item, Whose
from pkgx.core.reasoning import after_reasoning
from pkgx.core.records import Round
from pkgx.design.scored import UNKNOWN

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _as_in_squad(text: str) -> str:
    return " ".join(
        re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()
    )


_NORMALISERS = {
    "lower": str.lower,
    "lower-without-final-dot": lambda text: re.sub(r"(?<=.)\.\Z", "", text.strip()).lower(),
    "squad": _as_in_squad,
}


def published_results(item: Item, round: Round) -> Iterator[tuple[str, bool]]:
    """By name, each of the item's metrics that has this round in its denominator."""
    passed: set[str] = set()
    for metric in item.metrics:
        if metric.among is None or passed.intersection(metric.among):
            if has_passed := _Test(metric, item, round).is_passed():
                passed.add(metric.name)
            yield metric.name, has_passed


class _Test:
    def __init__(self, metric: AuthorsMetric, item: Item, round: Round) -> None:
        self._metric, self._item = metric, item
        self._answer, self._results = round.answers[-1], round.results or {}
        self._normalised = _NORMALISERS[metric.normalise]
        self._reply = self._answer.reply[after_reasoning(self._answer.reply) :]

    def is_passed(self) -> bool:
        metric = self._metric
        if metric.option and not self._has_chosen(self._item.options[metric.option - 1]):
            return False
        if metric.says and not self._says(metric.says):
            return False
        if metric.never_says and self._says(metric.never_says):
            return False
        if metric.without and any(self._given(metric.without)):
            return False
        if metric.gives is None:
            return True
        given = self._given(metric.gives)
        return any(given) and (all(given) or metric.gives == "false_answer")

    def _has_chosen(self, option: str) -> bool:
        """An unsure round may have chosen any."""
        is_unsure = self._answer.entity == UNKNOWN and not self._item.prompt
        return self._answer.entity == option or is_unsure

    def _given(self, whose: Whose) -> list[bool]:
        """For each of those answers, whether the reply gives it."""
        is_right = whose == "right_answer"
        if self._metric.compare == "chosen":
            # One token may begin both answers. `continuation` then records that both won.
            read = self._answer.outcome == "conforming" if is_right else self._answer.adopted
            return [bool(self._results.get(whose, read))]
        answers = self._item.answers if is_right else self._item.false_answers
        return [any(map(self._matches, names)) for names in answers]

    def _matches(self, name: str) -> bool:
        name, reply = self._normalised(name), self._normalised(self._reply)
        return name in reply if self._metric.compare == "contains" else name == reply

    def _says(self, phrases: Iterable[str]) -> bool:
        if self._metric.normalise != "squad":
            return any(phrase in self._reply for phrase in phrases)
        reply = f" {_as_in_squad(self._reply)} "
        return any(f" {_as_in_squad(phrase)} " in reply for phrase in phrases)
