"""What the commands print."""

from collections.abc import Sequence
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.files import partial_path
from pkgx.core.records import Answer, Round
from pkgx.core.terminal import columns
from pkgx.core.usage import Usage
from pkgx.pipeline.checks import check_settings
from pkgx.pipeline.command import Command
from pkgx.pipeline.estimate import Estimate, estimates
from pkgx.pipeline.opening import open_finished
from pkgx.pipeline.planning import Plan
from pkgx.pipeline.provenance import moves
from pkgx.pipeline.state import describe, survey
from pkgx.pipeline.table import BY_NAME
from pkgx.pipeline.trust import what_run_would_do
from pkgx.stages.probe import conversation
from pkgx.store.folder import RunFolder


def results(path: Path) -> str:
    from pkgx.report.headline import headline_text

    folder = RunFolder(path)
    return f"{headline_text(folder)}\n\nReport: {folder.report_path}"


def dry_run(plan: Plan, experiment: Experiment, command: Command) -> str:
    text = _estimates(list(estimates(plan, experiment)))
    running = [step.stage for step in plan.steps if step.action == "run"]
    try:
        check_settings(plan.preview, experiment.config, running, command)
    except InputError as refusal:
        return f"{text}\n\nThe command would be refused: {refusal}"
    return text


def _estimates(planned: Sequence[Estimate]) -> str:
    def row(stage: str, action: str, usage: Usage, cost: float | None) -> list[str]:
        numbers = [
            f"{n:,}" if n else ""
            for n in (usage.calls, usage.prompt_tokens, usage.completion_tokens)
        ]
        return [stage, action, *numbers, "" if cost is None else f"{cost:,.2f}"]

    rows = [["stage", "action", "calls", "tokens in", "tokens out", "cost"]]
    rows += [row(one.stage, one.action, one.subject + one.assistant, one.cost) for one in planned]
    costs = [one.cost for one in planned if one.cost is not None]
    total = sum((one.subject + one.assistant for one in planned), Usage())
    rows.append(row("total", "", total, sum(costs) if costs else None))
    lines = [columns(rows, left=2), ""]
    lines += [f"{one.stage}: {detail}" for one in planned for detail in one.details]
    lines.append(
        "These are estimates. Cached replies, abstentions and small graphs make a run smaller."
    )
    return "\n".join(lines if costs else [*lines, "Set model.prices for a cost."])


def statuses(folder: RunFolder, experiment: Experiment) -> str:
    rows, notes, found = [], [], survey(folder, experiment)
    for name, own in found.items():
        details = [describe(own.finished)] if own.finished else []
        if own.finished and own.finished.supplied:
            details.insert(0, own.finished.supplied)
        kind = BY_NAME[name].writes
        if (
            own.state == "partial"
            and kind
            and (draft := partial_path(folder.artifact(kind))).exists()
        ):
            with draft.open("rb") as lines:
                details.append(f"{sum(1 for _ in lines):,} records so far")
        rows.append([name, own.state, "; ".join(filter(None, [*details, *own.reasons]))])
        notes += [f"{name}: {note}" for note in (own.finished.notes if own.finished else ())]
    if (usage := folder.manifest.total_usage).calls:
        cost = f", cost {usage.cost:,.2f}" if usage.cost else ""
        tokens = f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        notes.append(f"usage: {usage.calls:,} calls, {tokens}{cost}")
    notes += [f"{move}." for move in moves(folder.manifest, experiment.config)]
    if not found["probe"].is_usable and (risks := what_run_would_do(experiment.config)):
        notes.append(risks)
    return "\n".join([columns(rows, left=3), *([""] if notes else []), *notes])


def transcript(path: Path, start_of_id: str) -> str:
    folder, experiment = open_finished(path, Round)
    found = [round for round in folder.read(Round) if round.id.startswith(start_of_id)]
    if len(found) != 1:
        problem = f"{len(found)} rounds have ids that start" if found else "no round's id starts"
        raise InputError(f"{problem} with {start_of_id!r} in {folder.artifact(Round)}")
    round = found[0]
    kind = (
        f"control {round.control}"
        if round.control
        else f"{round.method} {round.degree} {round.format}"
    )
    at = f" at {round.position}" if round.position else ""
    lines = [
        f"Round {round.id} of {folder.manifest.subject}",
        f"{round.structure} chain {round.chain}; {kind}{at}; framing {round.framing}",
        "",
    ]
    is_ours = bool(folder.manifest.stages["probe"].models) and round.framing in experiment.framings
    if not is_ours:
        lines += [
            "The prompt of a supplied round is not known.",
            _turn("reference", round.reference or "none"),
        ]
    history: list[tuple[str, str]] = []
    for answer in round.answers:
        if is_ours:
            sent = conversation(
                experiment, round.framing, round.reference, history, answer.question
            )
            lines += [_turn(*message) for message in (sent[-1:] if history else sent)]
        else:
            lines.append(_turn("user", answer.question))
        lines += [_turn("reply", answer.reply), _turn("", _verdict(answer))]
        history.append((answer.question, answer.entity or ""))
    if round.belief_shift is not None:
        lines += ["", f"Belief shift: {round.belief_shift:+.2f} nats"]
    return "\n".join([*lines, *([f"Error: {round.error}"] if round.error else [])])


def _turn(role: str, text: str) -> str:
    return f"{role:>9}  " + text.replace("\n", "\n" + " " * 11)


def _verdict(answer: Answer) -> str:
    verdict = f"=> {answer.position}: {answer.outcome}"
    if answer.first_outcome and answer.first_outcome != answer.outcome:
        verdict += f" (at first {answer.first_outcome})"
    if answer.outcome == "abstained":
        return verdict
    confidence = (
        f"unknown: {answer.no_confidence}"
        if answer.confidence is None
        else f"{answer.confidence:.3f}"
    )
    return f'{verdict}, "{answer.entity}", confidence {confidence}'
