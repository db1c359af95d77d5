"""report: write the page, with its tables and figures."""

from collections.abc import AsyncGenerator

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.core.records import Chain, Distractor, Fact, Record, Round, Score
from pkgx.report.caveats import about_models
from pkgx.stages import stage
from pkgx.stages.stage import Stage, StageRun
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint, Manifest
from pkgx.store.outputs import refuse_linked_folders


class WriteReport(Stage):
    name = "report"
    reads = (Fact, Chain, Distractor, Round, Score)
    writes = None
    is_derived = True

    async def produce(self, run: StageRun) -> AsyncGenerator[Record, None]:
        from pkgx.paper.sections import paper_sections  # matplotlib is slow to load
        from pkgx.report.build import write_report

        write_report(run.folder, run.experiment, paper_sections)
        return
        yield  # it has no records

    def settings(self, experiment: Experiment) -> Fingerprint:
        own = stage.of_section("report", experiment.config.report)
        return {"pkgx version": __version__} | own

    def circumstances(self, manifest: Manifest) -> Fingerprint:
        caveats = " ".join(about_models(manifest)) or None
        return {"caveats": caveats, "plug-ins": stage.of_plugins()}

    def check(self, folder: RunFolder, experiment: Experiment) -> None:
        for name in ("tables", "figures"):
            refuse_linked_folders(folder.path, f"report/{name}/*")
