"""The report in brief, as the terminal shows it after a run. It loads no library that is slow."""

from pkgx.config.load import load_experiment
from pkgx.report.render import text
from pkgx.report.run import Run
from pkgx.report.sections import sections
from pkgx.store.folder import RunFolder
from pkgx.store.saving import read_settings


def result_text(folder: RunFolder) -> str:
    run = Run(folder, load_experiment(read_settings(folder.config_path)))
    first, *rest = sections(run)
    shown = [first._replace(summarised=first.printed)]
    for section in rest:
        if section.printed and not run.knows_too_few:
            answer = [paragraph for paragraph in section.answer if paragraph not in first.answer]
            shown.append(section._replace(answer=answer, terms=(), summarised=section.printed))
    return text.terminal(shown)
