"""See `plan.py`."""

from pkgx.pipeline.plan import Command as Command
