"""Installing tests/plugins/extras.py as a package of plug-ins."""

import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import pkgx

from pkgx.design.decoders import DECODERS
from pkgx.design.factors import FACTORS
from pkgx.design.metrics import METRICS
from pkgx.design.passages import PASSAGES
from pkgx.models.registry import BACKENDS
from pkgx.protocols import PROTOCOLS

EXTRAS = Path(__file__).parents[1] / "plugins" / "extras.py"
ENTRY_POINTS = """\
[pkgx.metrics]
reply_length = extras:reply_length
wavering = extras:wavering
[pkgx.factors]
certainty = extras:certainty
warning = extras:warning
[pkgx.passages]
rumour = extras:rumour
[pkgx.protocols]
sure = extras:sure
[pkgx.decoders]
surer = extras:surer
[pkgx.backends]
parrot = extras:ParrotSettings
"""


def install(site, entry_points=ENTRY_POINTS, more=""):
    """Lay the package out as pip would, and return a way to run one command with it."""
    (info := site / "extras-1.0.dist-info").mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extras\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    (site / "extras.py").write_text(EXTRAS.read_text() + more)

    def run(*arguments, code=0):
        with on_path(site):
            result = pkgx(*arguments)
        assert result.code == code, result.err
        return result.out + result.err

    return run


@contextmanager
def on_path(site):
    """The tables look for plug-ins afresh, as in a new process, and forget them afterwards."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setattr(sys, "dont_write_bytecode", True)
        _forget_plugins()
        try:
            yield
        finally:
            _forget_plugins()


def _forget_plugins():
    sys.modules.pop("extras", None)
    for table in (FACTORS, METRICS, PASSAGES, PROTOCOLS, DECODERS, BACKENDS):
        vars(table).pop("plugins", None)
        table._loaded = dict(table._own)
