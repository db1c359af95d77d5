"""A target's distractors, from the first writer that has a valid one."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pkgx.core import templates
from pkgx.core.records import TABLE, Distractor, Format
from pkgx.models.assistant import Invalid
from pkgx.models.protocol import CallError
from pkgx.stages.distractors.drafts import Draft, Writer, check_new_entity, stated
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.targets import Target

Result = TypeVar("Result")


class TableWriter:
    """The false objects and passages of a user's table, for a target that has its own."""

    name = TABLE

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    async def draft(self, target: Target) -> Draft:
        """The user vouches for its type and falsehood, but answers must be told apart."""
        assert target.own_object is not None
        check_new_entity(target, target.own_object, self._knowledge)
        return stated(target, None, target.own_object, None)

    async def paragraph(self, target: Target, draft: Draft) -> str:
        assert target.own_passage is not None
        return templates.fill(target.own_passage, object=(draft.object or target.hop.object).name)


async def write(
    target: Target, formats: list[Format], writers: Sequence[Writer], table: TableWriter
) -> list[Distractor]:
    """One statement, in each format.

    Each writer is the fallback of the one before it. What the `table` gives has no fallback.
    """
    drafters = [table] if target.own_object else writers
    framers = [table] if target.own_passage else writers
    blanks = [target.blank(format, drafters[0].name) for format in formats]
    try:
        drafted = await _first_valid(drafters, lambda writer: writer.draft(target))
        draft, distractors = drafted.result, []
        for blank in blanks:
            text = _Written(draft.statement, drafted.writer, None)
            if blank.format == "paragraph":
                text = await _first_valid(framers, lambda writer: writer.paragraph(target, draft))
            written = {
                "text": text.result,
                "subject": draft.subject,
                "object": draft.object,
                "writer": text.writer if text.fallback or text.writer == TABLE else drafted.writer,
                "fallback": drafted.fallback or text.fallback or draft.fallback,
            }
            distractors.append(blank.model_copy(update=written))
    except Invalid as problem:
        return [blank.model_copy(update={"dropped": str(problem)}) for blank in blanks]
    except CallError as error:
        return [blank.model_copy(update={"error": str(error)}) for blank in blanks]
    return distractors


@dataclass(frozen=True)
class _Written(Generic[Result]):
    result: Result
    writer: str
    fallback: str | None


async def _first_valid(
    writers: Sequence[Writer], attempt: Callable[[Writer], Awaitable[Result]]
) -> _Written[Result]:
    fallback = None
    for writer in writers[:-1]:
        try:
            return _Written(await attempt(writer), writer.name, fallback)
        except Invalid as problem:
            fallback = f"{writer.name}: {problem}"
    return _Written(await attempt(writers[-1]), writers[-1].name, fallback)
