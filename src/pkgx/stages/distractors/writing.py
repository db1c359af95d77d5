"""One distractor of each kind against each hop, from the first writer that has a valid one."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pkgx.config.settings import DistractorSettings
from pkgx.core.concurrency import in_order
from pkgx.core.progress import progress
from pkgx.core.records import TABLE, Chain, Distractor, Format
from pkgx.models.assistant import Invalid
from pkgx.models.protocol import CallError
from pkgx.stages.distractors.drafts import Writer
from pkgx.stages.distractors.targets import Target
from pkgx.stages.distractors.targets import targets as targets

Result = TypeVar("Result")

_WINDOW = 256


async def make_distractors(
    chains: Sequence[Chain],
    settings: DistractorSettings,
    writers: Sequence[Writer],
    is_warming_up: Callable[[], bool] = lambda: False,
    table: Writer | None = None,
) -> AsyncGenerator[Distractor, None]:
    """Each writer is the fallback of the one before it. What a `table` gives has no fallback."""
    jobs = (
        _write(target, settings.formats_for(target.chain.structure), writers, table)
        for target in targets(chains, settings)
    )
    total = sum(1 for _ in targets(chains, settings))
    with progress("make-ekds", total, "statements", is_warming_up) as advance:
        async for distractors in in_order(jobs, _WINDOW, advance):
            for distractor in distractors:
                yield distractor


async def _write(
    target: Target, formats: list[Format], writers: Sequence[Writer], table: Writer | None
) -> list[Distractor]:
    """One statement, in each format."""
    drafters = [table] if table and target.own_object else writers
    framers = [table] if table and target.own_passage else writers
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
    writers: Sequence[Writer], write: Callable[[Writer], Awaitable[Result]]
) -> _Written[Result]:
    fallback = None
    for writer in writers[:-1]:
        try:
            return _Written(await write(writer), writer.name, fallback)
        except Invalid as problem:
            fallback = f"{writer.name}: {problem}"
    return _Written(await write(writers[-1]), writers[-1].name, fallback)
