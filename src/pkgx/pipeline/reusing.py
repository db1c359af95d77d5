"""Taking over the stages that another run has made just as this one would make them."""

from collections.abc import Sequence
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.files import write_file
from pkgx.core.terminal import log
from pkgx.pipeline.provenance import notice_doubts
from pkgx.pipeline.state import status
from pkgx.stages.table import STAGES
from pkgx.store.folder import RunFolder
from pkgx.store.saving import save_experiment


def reuse_stages(others: Sequence[Path], folder: RunFolder, experiment: Experiment) -> None:
    """Unlike a borrowed artifact, a reused one is the run's own, and can go stale.

    Only a new folder takes any. The `others` must have the models of `experiment`.
    """
    if folder.is_used or experiment.config.borrow or not others:
        return
    sources = [RunFolder(path) for path in others]
    for source in sources:
        notice_doubts(source.manifest, experiment.config, may_ask=True)
    with folder.locked():
        for stage in (one for one in STAGES if not one.is_derived):
            made = ((one, status(stage, one, experiment, weights=True)) for one in sources)
            sources = [one for one, own in made if own.state == "done" and not own.errors]
            if not sources or stage.output(folder).exists():
                return
            source = sources[0]
            # The record comes first: a stop in between then leaves a stage that is merely missing.
            folder.manifest.stages[stage.name] = source.manifest.stages[stage.name]
            folder.manifest.same_model = source.manifest.same_model
            folder.save_manifest()
            save_experiment(experiment, folder.path)
            write_file(stage.output(folder), stage.output(source).read_bytes())
            log.info("%s: the same as in %s", stage.name, source.path.name)
