"""Keeping the worked examples of a prompt out of the answers."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from pkgx.core.records import Entity
from pkgx.design.prompts import ProbeTask, Task
from pkgx.judge import mentions

AnyTask = TypeVar("AnyTask", bound=Task)


def without_examples_about(task: AnyTask, entities: Iterable[Entity | None]) -> AnyTask:
    """The task, less any example that names one of these entities and so may give a fact away."""
    names = [name for entity in entities if entity for name in entity.names]

    def is_about_them(*texts: str) -> bool:
        return any(_names(text, name) for text in texts for name in names)

    kept = tuple(example for example in task.examples if not is_about_them(*example.values()))
    changes: dict[str, object] = {"examples": kept}
    if isinstance(task, ProbeTask) and is_about_them(task.example_reference):
        changes["example_reference"] = ""
    return task.model_copy(update=changes)


def is_copied(answer: str, task: Task) -> bool:
    """Whether the answer stands in a worked example, in its question or in its reply."""
    return any(_names(text, answer) for example in task.examples for text in example.values())


@lru_cache(maxsize=2**16)
def _names(text: str, name: str) -> bool:
    """A short name may be a mere word of the text: "In" is indium, and "WHO" an organisation."""
    is_short = name.isascii() and len(name) <= 3
    return not is_short and mentions(text, name) is not None
