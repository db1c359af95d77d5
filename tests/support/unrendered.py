"""pkgx with blank figures. Rendering them is slow, and only the tests of reports look at them.

Run as a script, this is the `pkgx` command.
"""

from contextlib import contextmanager
from unittest import mock

from matplotlib.figure import Figure

from pkgx.cli import main


@contextmanager
def blank_figures():
    with (
        mock.patch.object(Figure, "draw_without_rendering"),
        mock.patch.object(Figure, "savefig", lambda self, file, **_: file.write(b"not rendered")),
    ):
        yield


if __name__ == "__main__":
    with blank_figures():
        main()
