"""What the user asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pkgx.pipeline.status import Status
from pkgx.stages.stage import Stage
from pkgx.stages.table import BY_NAME, STAGES


@dataclass(frozen=True)
class Command:
    """One stage and whatever it needs, or with no `target` all six."""

    target: str | None = None
    force: bool = False
    same_model: bool = False
    distrusted: frozenset[str] = frozenset()  # roles whose risky model the user did not name
    last: str = "report"  # where it ends, if it has no `target`

    @property
    def only_reads(self) -> bool:
        """`score` and `report` are run on other people's folders, by users who expect no calls."""
        return self.target is not None and BY_NAME[self.target].is_derived

    def names(self, stage: Stage) -> bool:
        """Whether the user asked for this stage, rather than for a later one that needs it."""
        return self.target in (None, stage.name)

    def forces(self, stage: Stage, own: Status) -> bool:
        """Supplied work is replaced only when its own stage is named."""
        return self.force and (
            self.target == stage.name or (not self.target and own.state != "supplied")
        )

    def stages(self, found: Mapping[str, Status]) -> Sequence[Stage]:
        """The stages up to the target. Those before the last supplied artifact are not needed."""
        wanted = STAGES[: STAGES.index(BY_NAME[self.target or self.last]) + 1]
        supplied = [
            index
            for index, stage in enumerate(wanted)
            if found[stage.name].state == "supplied" and not self.forces(stage, found[stage.name])
        ]
        start = max(supplied, default=0)
        return [s for n, s in enumerate(wanted) if n >= start or found[s.name].state == "partial"]
