"""A copy of a run whose stored replies are judged again."""

from collections.abc import Sequence
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.load import load_experiment
from pkgx.config.overrides import as_override
from pkgx.core.concurrency import in_order
from pkgx.core.errors import InputError
from pkgx.core.progress import progress
from pkgx.core.records import Chain, Distractor, Round
from pkgx.core.terminal import log
from pkgx.judge.outcomes import JUDGE_VERSION
from pkgx.models.cache import check_cache
from pkgx.models.reader.model import ReaderModels
from pkgx.pipeline import artifacts
from pkgx.pipeline.imports import STIMULI, made_by, new_run, supply
from pkgx.pipeline.open import open_finished
from pkgx.pipeline.session import Session
from pkgx.pipeline.status import describe, fingerprint
from pkgx.protocols import protocol_keys
from pkgx.stages import judge_checks
from pkgx.stages.probe.rejudge import rejudge_round
from pkgx.stages.table import WRITER_OF
from pkgx.store.manifest import Finished, JudgeUsed, Origin
from pkgx.store.saving import read_settings

_WINDOW = 64
_MAY_CHANGE = ("judge", "reader", "language", "assistant", "assistant_max_tokens", "prompts")
_CHANGE_NOTHING = ("cache", "budget", "max_error_rate", "report")


async def rejudge(path: Path, out: Path, overrides: Sequence[str], force: bool) -> None:
    if path.resolve() == out.resolve():
        raise InputError("--out must be a new folder, so that the first outcomes are kept")
    source, first = open_finished(path, Round)
    defaults = [f"probe.screen={first.config.screens_chains}"]
    if (
        first.config.judge == "rules"
        and (source.manifest.judge or JudgeUsed()).rules < JUDGE_VERSION
    ):
        defaults.append("judge=reader")  # earlier rules read wordy replies too
    changes = map(as_override, overrides)
    if any(change.dotted in ("assistant", "assistant.name") and change.value for change in changes):
        defaults.append("judge=llm")  # it has no other job here
    experiment = load_experiment(
        read_settings(source.config_path), [*defaults, *overrides, "borrow="]
    )
    config = experiment.config
    _check_overrides(overrides, first, experiment)
    origin = Origin(kind="rejudge", source=path.resolve().name, model=source.manifest.subject)
    chains = {chain.id: chain for chain in source.read(Chain)}
    distractors = {distractor.id: distractor for distractor in source.read(Distractor)}
    probed = source.manifest.stages["probe"]

    judge_checks.check_judge(
        experiment, (hop.question for one in chains.values() for hop in one.hops)
    )
    if config.llm_judges and config.assistant:  # refuse an unknown one before --out is touched
        await config.assistant.open(experiment.rules).aclose()
        check_cache(config.cache_for(out))
    if reader := config.reader_in_use:
        ReaderModels(reader, is_english=not experiment.language).check()
        check_cache(config.cache_for(out))

    with new_run(out, experiment, [*source.manifest.origins, origin], force) as folder:
        folder.manifest.same_model = source.manifest.same_model
        for kind in STIMULI:
            like = made_by(source, kind).model_copy(update={"supplied": "copied"})
            supply(folder, experiment, kind, source.read(kind), like)
        settings = fingerprint(WRITER_OF[Round], folder, experiment)
        result = Finished(
            supplied="rejudged",
            fingerprint=settings,
            **probed.model_dump(
                include={"notes", "models", "served_as", "tempered", "presumed_model", "openings"}
            ),
        )
        hops = changed = 0
        with artifacts.output(folder, WRITER_OF[Round], result) as add:
            async with (
                Session(folder, experiment) as session,
                session.stage("probe", result) as run,
            ):
                judge = run.judge
                jobs = (
                    rejudge_round(
                        one, chains.get(one.chain), distractors.get(one.distractor or ""), judge
                    )
                    for one in source.read(Round)
                )
                with progress("rejudge", probed.records, "rounds", run.is_warming_up) as advance:
                    async for round in in_order(jobs, _WINDOW, advance):
                        add(round)
                        judged = [answer for answer in round.answers if answer.first_outcome]
                        hops += len(judged)
                        changed += sum(answer.outcome != answer.first_outcome for answer in judged)
        log.info("probes.jsonl: %s", describe(result))
        origin.notes = [f"Rejudging changed {changed:,} of {hops:,} outcomes."]
        if lost := result.errors - probed.errors:
            origin.notes.append(f"{lost:,} rounds could not be rejudged, and now count as errors.")


def _check_overrides(overrides: Sequence[str], first: Experiment, new: Experiment) -> None:
    """The new folder's config must still say how its replies were asked."""
    keys = [override.partition("=")[0].strip() for override in overrides]
    fixed = [key for key in keys if key.partition(".")[0] not in _MAY_CHANGE + _CHANGE_NOTHING]
    if first.framings != new.framings:
        fixed.append("prompts.framings")
    before, after = (WRITER_OF[Round].settings(one) for one in (first, new))
    asking = ("prompts.probe", "prompts.passages", *protocol_keys(new))
    fixed += (key for key in asking if before.get(key) != after.get(key))
    if fixed:
        raise InputError(
            f"rejudging does not ask the subject again, so `{fixed[0]}` cannot change; "
            f"it takes {', '.join(_MAY_CHANGE)}"
        )
