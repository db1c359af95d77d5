"""pkgx with blank figures. Rendering them is slow, and only the tests of reports look at them.

Run as a script, this is the `pkgx` command.
"""

from unittest import mock

from pkgx.cli import main
from pkgx.report.render.figures import Drawing


def blank_figures():
    blank = Drawing(pdf=b"not rendered", png=b"not rendered")
    return mock.patch("pkgx.report.render.figures.draw", return_value=blank)


if __name__ == "__main__":
    with blank_figures():
        main()
