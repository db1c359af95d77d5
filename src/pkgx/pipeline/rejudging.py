"""A copy of a run whose stored replies are judged again."""

from collections.abc import Sequence
from pathlib import Path

from pkgx.concurrency import in_order
from pkgx.config.loading import load_experiment
from pkgx.errors import InputError
from pkgx.pipeline import writing
from pkgx.pipeline.context import Session
from pkgx.pipeline.state import describe
from pkgx.pipeline.supply import new_run, open_finished, supply
from pkgx.pipeline.table import WRITER_OF
from pkgx.records import Chain, Distractor, Fact, Round
from pkgx.stages.judge import Judge
from pkgx.stages.rejudge import rejudge_round
from pkgx.store.manifest import Finished, Origin
from pkgx.terminal import log, progress

_WINDOW = 64


async def rejudge(path: Path, out: Path, overrides: Sequence[str], force: bool) -> None:
    if path.resolve() == out.resolve():
        raise InputError("--out must be a new folder, so that the first outcomes are kept")
    source, first = open_finished(path, Round)
    experiment = load_experiment(source.config_path, [*overrides, "borrow="])
    config = experiment.config
    if config.model != first.config.model:
        raise InputError("rejudging does not call the subject, so `model` cannot change")
    origin = Origin(kind="rejudge", source=path.resolve().name, model=source.manifest.subject)
    chains = {chain.id: chain for chain in source.read(Chain)}
    distractors = {distractor.id: distractor for distractor in source.read(Distractor)}
    probed = source.manifest.stages["probe"]

    with new_run(out, experiment, [*source.manifest.origins, origin], force) as folder:
        for kind in (Fact, Chain, Distractor):
            made = source.manifest.stages.get(WRITER_OF[kind].name, Finished())
            supply(
                folder,
                experiment,
                kind,
                source.read(kind),
                made.model_copy(update={"supplied": "copied"}),
            )
        result, hops, changed = Finished(supplied="rejudged", notes=probed.notes), 0, 0
        with writing.artifact(folder, "probe", Round, result) as add:
            async with Session(folder, experiment) as session, session.stage("probe") as context:
                judge = Judge(context.assistant if config.llm_judges else None)
                jobs = (
                    rejudge_round(
                        one, chains.get(one.chain), distractors.get(one.distractor or ""), judge
                    )
                    for one in source.read(Round)
                )
                with progress("rejudge", probed.records, "rounds") as advance:
                    async for round in in_order(jobs, _WINDOW):
                        add(round)
                        advance()
                        judged = [answer for answer in round.answers if answer.first_outcome]
                        hops += len(judged)
                        changed += sum(answer.outcome != answer.first_outcome for answer in judged)
            result.models = probed.models | context.models_asked()
        log.info("probes.jsonl: %s", describe(result))
        origin.notes = [f"Rejudging changed {changed:,} of {hops:,} outcomes."]
        if lost := result.errors - probed.errors:
            origin.notes.append(f"{lost:,} rounds could not be rejudged, and now count as errors.")
