"""What `run` and `status` print."""

from collections.abc import Iterator
from pathlib import Path

from pkgx.core.files import partial_path
from pkgx.core.terminal import columns
from pkgx.judge.outcomes import JUDGE_VERSION
from pkgx.pipeline.provenance import moves, what_run_would_do
from pkgx.pipeline.status import RunState, Status
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished


def results(path: Path) -> str:
    from pkgx.report.terminal import reported_text

    folder = RunFolder(path)
    return f"{reported_text(folder)}\n\nReport: {folder.report_path}"


def status_text(state: RunState) -> str:
    statuses, rows, notes = state.statuses(), [], []
    for name, status in statuses.items():
        details = []
        if made := status.finished:
            details += [made.supplied, made.describe()]
            notes += [f"{name}: {note}" for note in made.notes]
        if (so_far := _records_so_far(status, state.folder)) is not None:
            details.append(f"{so_far:,} records so far")
        rows.append([name, status.state, "; ".join(filter(None, [*details, *status.reasons]))])
    if (usage := state.folder.manifest.total_usage).calls:
        cost = f", cost {usage.cost:,.2f}" if usage.cost else ""
        tokens = f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        notes.append(f"usage: {usage.calls:,} calls, {tokens}{cost}")
    notes += _advice(state, statuses["probe"])
    table = columns(rows, left=3)
    return "\n".join([table, "", *notes]) if notes else table


def status_record(state: RunState) -> dict[str, object]:
    statuses, stages = state.statuses(), {}
    for name, status in statuses.items():
        made = status.finished or Finished()
        stages[name] = {
            "state": status.state,
            "reasons": status.reasons,
            "supplied": made.supplied,
            "records": _records_so_far(status, state.folder) or made.records,
            "errors": made.errors,
            "notes": made.notes,
        }
    return {
        "schema": "pkgx.status/1",
        "complete": statuses["report"].is_usable,
        "stages": stages,
        "usage": state.folder.manifest.total_usage.model_dump(),
        "notes": list(_advice(state, statuses["probe"])),
    }


def _records_so_far(status: Status, folder: RunFolder) -> int | None:
    draft = partial_path(status.stage.output(folder))
    if status.state == "partial" and status.stage.writes and draft.exists():
        with draft.open("rb") as lines:
            return sum(1 for _ in lines)
    return None


def _advice(state: RunState, probe: Status) -> Iterator[str]:
    manifest, config = state.folder.manifest, state.experiment.config
    if (judge := manifest.judge) and judge.rules < JUDGE_VERSION:
        yield (
            f"probe: version {judge.rules} of the judge read these replies. "
            f"`pkgx rejudge` reads them with version {JUDGE_VERSION}."
        )
    yield from (f"{move}." for move in moves(manifest, config))
    if not probe.is_usable and (risks := what_run_would_do(config)):
        yield risks
