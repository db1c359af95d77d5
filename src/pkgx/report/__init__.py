"""report: a page, with its tables and figures as files. It computes no statistics of its own."""

from pkgx.config.experiment import Experiment
from pkgx.store.folder import RunFolder


def write_report(folder: RunFolder, experiment: Experiment) -> None:
    """Write `report/index.html` and the files beside it."""
    from pkgx.report import writing  # matplotlib is slow to load, and the terminal needs none

    writing.write_report(folder, experiment)
