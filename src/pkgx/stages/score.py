"""score: compute every cell, and test the paper's findings."""

from collections.abc import AsyncGenerator, Iterator

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Fact, Round, Score
from pkgx.stages import judge_checks, stage
from pkgx.stages.stage import Stage, StageRun
from pkgx.store.manifest import Fingerprint, Finished, Manifest


class ScoreRounds(Stage):
    name = "score"
    reads = (Fact, Chain, Round)
    writes = Score
    is_derived = True

    async def produce(self, run: StageRun) -> AsyncGenerator[Score, None]:
        from pkgx.paper.contrasts import ANALYSES  # scipy is slow to load
        from pkgx.scoring.scores import score

        read, defaults = run.folder.read, run.experiment.config.probe.defaults
        chains = list(read(Chain))
        if run.folder.manifest.judge:  # a stored run may never have been checked
            questions = (hop.question for chain in chains for hop in chain.hops)
            judge_checks.check_language(run.experiment.config, questions)
        has_chains = run.folder.artifact(Chain).exists()
        rounds = _of_known(chains, read(Round)) if has_chains else read(Round)
        is_foreign = run.folder.manifest.is_foreign
        for cell in score(list(read(Fact)), chains, rounds, defaults, ANALYSES, is_foreign):
            yield cell

    def settings(self, experiment: Experiment) -> Fingerprint:
        levels = experiment.config.probe.defaults
        defaults = {f"default {factor}": level for factor, level in levels.items()}
        return {"pkgx version": __version__, **defaults}

    def circumstances(self, manifest: Manifest) -> Fingerprint:
        # Scores that lack this key left failed rounds out of their intervals.
        failed = manifest.stages.get("probe", Finished()).errors or None
        return {"plug-ins": stage.of_plugins(), "failed rounds": failed}


def _of_known(chains: list[Chain], rounds: Iterator[Round]) -> Iterator[Round]:
    """Refuse rounds whose chain was removed: they would still count in most cells."""
    known = {chain.id for chain in chains}
    for round in rounds:
        # An imported round whose chain was never released has neither of these.
        if round.drawn_chain not in known and (round.control or round.distractor):
            raise InputError(
                f"probes.jsonl has rounds of the chain {round.drawn_chain}, which chains.jsonl "
                "lacks. Remove those rounds too, or ask the chains again with `pkgx probe --force`."
            )
        yield round
