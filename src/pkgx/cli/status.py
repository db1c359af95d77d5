"""What `run` and `status` print."""

from collections.abc import Iterator
from pathlib import Path

from pkgx.core.files import partial_path
from pkgx.core.terminal import columns
from pkgx.judge.outcomes import JUDGE_VERSION
from pkgx.pipeline.provenance import moves, what_run_would_do
from pkgx.pipeline.status import Status, describe
from pkgx.pipeline.survey import Survey
from pkgx.stages.table import BY_NAME
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished


def results(path: Path) -> str:
    from pkgx.report.sections.headline import headline_text

    folder = RunFolder(path)
    return f"{headline_text(folder)}\n\nReport: {folder.report_path}"


def status_text(surveyed: Survey) -> str:
    rows, notes = [], []
    for name, own in surveyed.stages.items():
        details = [own.finished.supplied, describe(own.finished)] if own.finished else []
        if (so_far := _records_so_far(own, surveyed.folder)) is not None:
            details.append(f"{so_far:,} records so far")
        rows.append([name, own.state, "; ".join(filter(None, [*details, *own.reasons]))])
        notes += [f"{name}: {note}" for note in (own.finished.notes if own.finished else ())]
    if (usage := surveyed.folder.manifest.total_usage).calls:
        cost = f", cost {usage.cost:,.2f}" if usage.cost else ""
        tokens = f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        notes.append(f"usage: {usage.calls:,} calls, {tokens}{cost}")
    notes += _advice(surveyed)
    return "\n".join([columns(rows, left=3), *([""] if notes else []), *notes])


def status_record(surveyed: Survey) -> dict[str, object]:
    stages = {}
    for name, own in surveyed.stages.items():
        made = own.finished or Finished()
        stages[name] = {
            "state": own.state,
            "reasons": own.reasons,
            "supplied": made.supplied,
            "records": _records_so_far(own, surveyed.folder) or made.records,
            "errors": made.errors,
            "notes": made.notes,
        }
    return {
        "schema": "pkgx.status/1",
        "complete": surveyed.stages["report"].is_usable,
        "stages": stages,
        "usage": surveyed.folder.manifest.total_usage.model_dump(),
        "notes": list(_advice(surveyed)),
    }


def _records_so_far(own: Status, folder: RunFolder) -> int | None:
    kind = BY_NAME[own.stage].writes
    if own.state == "partial" and kind and (draft := partial_path(folder.artifact(kind))).exists():
        with draft.open("rb") as lines:
            return sum(1 for _ in lines)
    return None


def _advice(surveyed: Survey) -> Iterator[str]:
    manifest, config = surveyed.folder.manifest, surveyed.experiment.config
    if (judge := manifest.judge) and judge.rules < JUDGE_VERSION:
        yield (
            f"probe: version {judge.rules} of the judge read these replies. "
            f"`pkgx rejudge` reads them with version {JUDGE_VERSION}."
        )
    yield from (f"{move}." for move in moves(manifest, config))
    if not surveyed.stages["probe"].is_usable and (risks := what_run_would_do(config)):
        yield risks
