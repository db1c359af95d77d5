"""A run folder as it would be after some stages have run, worked out in memory."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import NoReturn, cast

from pkgx.config.experiment import Experiment
from pkgx.core.records import Record
from pkgx.stages.stage import Stage, StageRun
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.jsonl import AnyRecord
from pkgx.store.manifest import Finished

_UNKNOWN = "not known yet"  # in place of a digest, so it equals none


class Preview(RunFolder):
    def __init__(self, folder: RunFolder) -> None:
        super().__init__(folder.path)
        self.manifest = folder.manifest.model_copy(deep=True)
        self._borrowed: dict[type[Record], Path] = {}
        self._rehearsed: dict[type[Record], list[Record] | None] = {}

    def artifact(self, kind: type[Record]) -> Path:
        return self._borrowed.get(kind) or super().artifact(kind)

    def read(self, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
        if (records := self._rehearsed.get(kind)) is None:
            return super().read(kind)
        return cast(Iterator[AnyRecord], iter(records))

    def is_known(self, kind: type[Record]) -> bool:
        """Whether `read` gives the artifact as it will be."""
        return self._rehearsed.get(kind, ()) is not None

    def borrow(self, stage: Stage, source: RunFolder) -> None:
        assert stage.writes is not None
        self._borrowed[stage.writes] = source.artifact(stage.writes)
        made = source.manifest.stages.get(stage.name, Finished())
        self.manifest.started.pop(stage.name, None)
        self.manifest.stages[stage.name] = made.model_copy(
            update={"supplied": "borrowed", "fingerprint": {}}
        )

    def assume_changed(self, stage: Stage) -> None:
        if stage.writes:
            self._rehearsed[stage.writes] = None
            self._entry(stage).content_digest = _UNKNOWN

    async def rehearse(self, stage: Stage, experiment: Experiment) -> None:
        """Find what the stage would write. If that takes a model, assume that it changes."""
        assert stage.writes is not None
        self.assume_changed(stage)
        if not all(map(self.is_known, stage.inputs(experiment.config))):
            return
        run = StageRun(self, experiment, Finished(), lambda role: _Absent(), lambda: None)
        try:
            async with aclosing(stage.produce(run)) as produced:
                records = self._rehearsed[stage.writes] = [record async for record in produced]
        except _ModelNeeded:
            return
        digest = hashlib.sha256()
        for record in records:
            digest.update(jsonl.encode(record))
        self._entry(stage).content_digest = digest.hexdigest()

    def _entry(self, stage: Stage) -> Finished:
        return self.manifest.stages.setdefault(stage.name, Finished())


class _ModelNeeded(Exception):
    pass


class _Absent:
    """Stands in for a model, and ends a rehearsal at its first call."""

    identity: Mapping[str, object] = {}
    capacity = 1

    async def generate(self, request: object) -> NoReturn:
        raise _ModelNeeded

    score = generate

    async def aclose(self) -> None:
        pass
