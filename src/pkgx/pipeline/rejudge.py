"""A copy of a run whose stored replies are judged again."""

from collections.abc import Coroutine, Iterable, Iterator, Sequence
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.overrides import as_override
from pkgx.config.settings import Config
from pkgx.core.concurrency import in_order
from pkgx.core.errors import InputError
from pkgx.core.progress import progress
from pkgx.core.records import Chain, Distractor, Round
from pkgx.core.terminal import log
from pkgx.judge.outcomes import Judge
from pkgx.models.cache import check_cache
from pkgx.models.reader.model import ReaderModels
from pkgx.pipeline.imports import copy_stimuli, new_run
from pkgx.pipeline.open import open_finished, open_run
from pkgx.pipeline.record import recorded
from pkgx.pipeline.session import Session
from pkgx.protocols import PROTOCOLS, protocol_keys
from pkgx.protocols.prober import rejudge_round
from pkgx.stages import judge_checks
from pkgx.stages.table import WRITER_OF, made_by
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Origin
from pkgx.store.releases import rules_read_wordy_replies

_WINDOW = 64
_MAY_CHANGE = ("judge", "reader", "language", "assistant", "assistant_max_tokens", "prompts")
_CHANGE_NOTHING = ("cache", "budget", "max_error_rate", "report")


async def rejudge(path: Path, out: Path, overrides: Sequence[str], force: bool) -> None:
    if path.resolve() == out.resolve():
        raise InputError("--out must be a new folder, so that the first outcomes are kept")
    source, first = open_finished(path, Round)
    settings = [*_implied(overrides, source, first.config), *overrides, "borrow="]
    _, experiment = open_run(None, path, settings)
    _check_overrides(overrides, first, experiment)
    await _check_judge(experiment, source.read(Chain), out)

    origin = Origin(kind="rejudge", source=path.resolve().name, model=source.manifest.subject)
    stage, probed = WRITER_OF[Round], made_by(source, Round)
    with new_run(out, experiment, [*source.manifest.origins, origin], force) as state:
        state.folder.manifest.same_model = source.manifest.same_model
        copy_stimuli(source, state, "copied")
        result = probed.for_copy("rejudged")
        result.fingerprint = state.fingerprint(stage)
        hops = changed = 0
        with recorded(state, stage, result) as add:
            async with Session(state) as session, session.stage(stage.name, result) as run:
                with progress("rejudge", probed.records, "rounds", run.is_warming_up) as advance:
                    async for round in in_order(_rejudged(source, run.judge), _WINDOW, advance):
                        add(round)
                        judged = [answer for answer in round.answers if answer.first_outcome]
                        hops += len(judged)
                        changed += sum(answer.outcome != answer.first_outcome for answer in judged)
        log.info("probes.jsonl: %s", result.describe())
        origin.notes = [f"Rejudging changed {changed:,} of {hops:,} outcomes."]
        if lost := result.errors - probed.errors:
            origin.notes.append(f"{lost:,} rounds could not be rejudged, and now count as errors.")


def _rejudged(source: RunFolder, judge: Judge) -> Iterator[Coroutine[None, None, Round]]:
    chains = {chain.id: chain for chain in source.read(Chain)}
    distractors = {distractor.id: distractor for distractor in source.read(Distractor)}
    for round in source.read(Round):
        distractor = distractors.get(round.distractor or "")
        yield rejudge_round(round, round.pair or chains.get(round.chain), distractor, judge)


def _implied(overrides: Sequence[str], source: RunFolder, config: Config) -> Iterator[str]:
    """The settings that go without saying. The user's own come after them."""
    yield f"probe.screen={config.screens_chains}"
    if config.judge == "rules" and rules_read_wordy_replies(source.manifest):
        yield "judge=reader"
    changes = map(as_override, overrides)
    if any(change.dotted in ("assistant", "assistant.name") and change.value for change in changes):
        yield "judge=llm"  # an assistant has no other job here


async def _check_judge(experiment: Experiment, chains: Iterable[Chain], out: Path) -> None:
    """Refuse a judge that cannot be had, before --out is touched."""
    config = experiment.config
    for name in config.probe.protocols:
        if name not in PROTOCOLS:
            raise InputError(f"probe.protocols: {PROTOCOLS.lacks(name)}")
    judge_checks.check_judge(experiment, (hop.question for chain in chains for hop in chain.hops))
    if config.llm_judges and config.assistant:
        await config.assistant.open(experiment.rules).aclose()
    if reader := config.reader_in_use:
        ReaderModels(reader, config.is_english).check()
    if config.judge != "rules":
        check_cache(config.cache_for(out))


def _check_overrides(overrides: Sequence[str], first: Experiment, new: Experiment) -> None:
    """The new folder's config must still say how its replies were asked."""
    keys = [override.partition("=")[0].strip() for override in overrides]
    fixed = [key for key in keys if key.partition(".")[0] not in _MAY_CHANGE + _CHANGE_NOTHING]
    if first.framings != new.framings:
        fixed.append("prompts.framings")
    before, after = map(WRITER_OF[Round].settings, (first, new))
    asking = ("prompts.probe", "prompts.passages", *protocol_keys(new))
    asking += tuple(key for key in after if key.startswith(("probe.wordings", "wording ")))
    fixed += (key for key in asking if before.get(key) != after.get(key))
    if fixed:
        raise InputError(
            f"rejudging does not ask the subject again, so `{fixed[0]}` cannot change; "
            f"it takes {', '.join(_MAY_CHANGE)}"
        )
