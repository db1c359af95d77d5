"""Filling the templates in assets/. A page holds all that it needs, and so opens offline."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from pkgx.core.records import Score
from pkgx.core.terminal import printable
from pkgx.report import words
from pkgx.report.exhibits import Chart
from pkgx.report.prose import Gist, Prose
from pkgx.report.render import text
from pkgx.report.render.files import file_names

_TYPES = {"csv": "text/csv", "tex": "text/x-tex", "pdf": "application/pdf", "png": "image/png"}


def render(
    template: str,
    files: Mapping[str, bytes],
    template_folders: Sequence[Path] = (),
    /,
    **context: object,
) -> str:
    """`files` are those that `write_exhibits` returned."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parents[1] / "assets", *template_folders]),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["score"] = lambda entry: isinstance(entry, Score)
    environment.tests["prose"] = lambda entry: isinstance(entry, Prose)
    environment.tests["gist"] = lambda part: isinstance(part, Gist)
    environment.tests["chart"] = lambda exhibit: isinstance(exhibit, Chart)
    environment.globals.update(
        words=words,
        text=text.text,
        file_names=lambda exhibit: {
            suffix: name for suffix, name in file_names(exhibit).items() if name in files
        },
        rounds_behind=context.pop("rounds_behind", lambda score: None),
        embedded=lambda path: _data_url(path, files[path]),
    )
    return environment.get_template(template).render(context) + "\n"


def _data_url(path: str, content: bytes) -> str:
    return f"data:{_TYPES[path.rpartition('.')[2]]};base64,{b64encode(content).decode()}"


def _visible(value: object) -> object:
    """Control characters are spelled out, as in the terminal."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
