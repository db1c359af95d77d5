"""The report in brief, as the terminal shows it after a run. It loads no library that is slow."""

from collections.abc import Sequence

from pkgx.config.load import load_experiment
from pkgx.report.exhibits import Section
from pkgx.report.render import text
from pkgx.report.run import Run
from pkgx.report.sections import sections
from pkgx.store.folder import RunFolder
from pkgx.store.settings import read_settings

SAVED = "summary.txt"  # beside the page, so that printing it takes no second reading of the run


def in_brief(run: Run, every: Sequence[Section]) -> str:
    """The first screen, and the sections that have tables to print."""
    first, *rest = every
    shown = [first._replace(summarised=first.printed)]
    for section in rest:
        if section.printed and not run.knows_too_few:
            answer = [paragraph for paragraph in section.answer if paragraph not in first.answer]
            shown.append(section._replace(answer=answer, terms=(), summarised=section.printed))
    return text.terminal(shown)


def result_text(folder: RunFolder) -> str:
    """From the folder's scores and records, whether or not it has a report."""
    run = Run(folder, load_experiment(read_settings(folder.config_path)))
    return in_brief(run, sections(run))


def reported_text(folder: RunFolder) -> str:
    """For a folder whose report is up to date."""
    saved = folder.report_path.with_name(SAVED)
    if saved.is_symlink() or not saved.is_file():  # a stranger's link could name any file
        return result_text(folder)
    return saved.read_text(encoding="utf-8", errors="replace").rstrip("\n")
