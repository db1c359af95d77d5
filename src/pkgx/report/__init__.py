"""report: a page, with its tables and figures as files. It computes no statistics of its own."""

from pkgx.experiment import Experiment
from pkgx.store.folder import RunFolder, write_file


def write_report(folder: RunFolder, experiment: Experiment) -> None:
    """Write `report/index.html` and the files beside it."""
    import html

    from pkgx.report.headline import headline_text

    text = headline_text(folder)
    write_file(folder.report_path, f"<!doctype html><pre>{html.escape(text)}</pre>\n")
    write_file(folder.report_path.with_name("summary.md"), f"```\n{text}\n```\n")
