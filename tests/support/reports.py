"""Shared by the tests of reports."""

import shutil
import subprocess

import pytest

from pkgx.config.load import load_experiment
from pkgx.core.records import Score
from pkgx.report.render.latex import escape
from pkgx.report.run import Run
from pkgx.report.sections import sections
from pkgx.store.settings import read_settings


def opened(folder):
    return Run(folder, load_experiment(read_settings(folder.config_path)))


def section(folder, id):
    return next(found for found in sections(opened(folder)) if found.id == id)


def contents(run):
    folder = run.report_path.parent
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def pdf_text(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True).stdout


def assert_latex_fits(runs, tmp_path):
    """Returns the text of the document."""
    tables = [
        text.decode()
        for run in runs
        for name, text in contents(run).items()
        if name.endswith(".tex")
    ]
    every_character = escape(" ".join(map(chr, [*range(1, 0x180), 0x2013, 0x2019])))
    preamble = (
        r"\documentclass{article}\usepackage{booktabs,adjustbox}\setlength{\textwidth}{6.5in}"
    )
    preamble += r"\setlength{\textheight}{9in}"
    body = "\\clearpage\n".join(tables)
    defined = r"\providecommand{\anyscript}[2]{#2}\raggedright"
    (tmp_path / "all.tex").write_text(
        f"{preamble}\\begin{{document}}\n{body}{defined} {every_character}\\end{{document}}\n",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]
    assert r"Overfull \hbox" not in result.stdout
    assert "Float too large" not in result.stdout
    return pdf_text(tmp_path / "all.pdf")


def cell(factor="format", level="sentence", metric="consistency", value=0.5, **more):
    keys = {"structure": "all", "format": "sentence", "n": 40, "chains": 10} | more
    return Score(factor=factor, level=level, metric=metric, value=value, **keys)
