"""What a step computes: which jobs it admits, and which of their tokens the cache lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from pkgx.core.usage import REASONING_TOKENS
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.prefixes import NO_PATH, Indices, PrefixTree, SlotPath
from pkgx.models.local.engine.sampling import Draw
from pkgx.models.local.engine.snapshots import PER_BRANCH, Segment, Snapshots
from pkgx.models.local.engine.tiles import Branch
from pkgx.models.protocol import CallError, common_length

_GROWTH = 4  # how many times its first prompt a round may come to hold, with its later hops
SNAPSHOTS_PER_JOB = 4  # one where the job is, and room for those behind it that others may need


@dataclass
class StepPlan:
    budget: int  # the tokens that the step can still take
    computes: NDArray[np.bool_]  # by slot
    fresh: list[Branch] = field(default_factory=list)  # what to compute
    segments: list[Segment] = field(default_factory=list)  # the same, for a hybrid model
    draws: list[Draw] = field(default_factory=list)  # what can then be chosen, after which slots


class Scheduler:
    def __init__(self, slots: int, snapshots: int = 0) -> None:
        """Only a hybrid model has `snapshots`."""
        self.tree = PrefixTree(slots)
        self._snapshots = Snapshots(snapshots, self.tree) if snapshots else None
        self._most_jobs = snapshots // SNAPSHOTS_PER_JOB or None
        self.has_state = np.zeros(slots, dtype=bool)  # a last hidden state, by the end of the step
        self._paths: WeakKeyDictionary[Job, list[SlotPath]] = WeakKeyDictionary()
        self._newest = -1  # the ticket of the last round to begin

    def plan(self, jobs: Sequence[Job], budget: int) -> StepPlan:
        """For the first jobs that fit.

        A round begins only if the cache has room for all that have begun to grow. Otherwise they
        would evict each other's prompts between two hops.
        """
        tree, plan, reasoning = self.tree, StepPlan(budget, np.zeros_like(self.has_state)), 0
        before = tree.in_use  # which counts the rounds that are now between two hops
        tree.begin_step()
        for job in jobs[: self._most_jobs]:
            forced = job.forced_ahead
            needed = sum(len(row) + len(forced) for row in job.rows)
            if needed > tree.size and len(job.rows) > 1:
                needed -= common_length(*job.rows)
            if needed > tree.size:
                job.end(CallError(f"{needed} tokens do not fit in the cache: raise `cache_gb`"))
                continue
            if job.ticket > self._newest:
                if _GROWTH * max(before, tree.in_use) + reasoning > tree.size:
                    break
                self._newest = job.ticket
            reasoning += min(job.reasoning.room, REASONING_TOKENS)
            if not self._admit(job, forced, plan):
                break
        if self._snapshots and plan.fresh:
            plan.segments = self._snapshots.segments(plan.fresh)
        return plan

    def _admit(self, job: Job, forced: list[int], plan: StepPlan) -> bool:
        """False if the budget or the cache ran out first."""
        paths, ends = self._paths.setdefault(job, [NO_PATH] * len(job.rows)), []
        for at, row in enumerate(job.rows):
            paths[at] = self._extend(paths[at], row + forced, plan)
            ends.append(list(self._with_states(paths[at].slots, len(row) - 1, plan)))
        for place, sources in enumerate(zip(*ends, strict=False), len(job.tokens)):
            plan.draws.append(Draw(job, place, sources))
        return min(map(len, ends)) > len(forced)

    def _extend(self, path: SlotPath, tokens: list[int], plan: StepPlan) -> SlotPath:
        """As far along `tokens` as this step can go."""
        if self._snapshots:
            path, _ = self.tree.place(tokens, 0, path)
            if len(path.slots) < len(tokens):
                self._catch_up(path.slots, plan)
        path, new = self.tree.place(tokens, plan.budget, path)
        if new:
            self.has_state[path.slots[-new:]] = False
            if self._snapshots:
                self._snapshots.drop(path.slots[-new:])
            self._compute(Branch(path.slots, new), plan)
        return path

    def _catch_up(self, path: Indices, plan: StepPlan) -> None:
        """Have a hybrid model's recurrent states reach the end of `path`, or spend the budget."""
        if self._snapshots:
            at_hand = self._snapshots.exist(path) | plan.computes[path]
            known = int(np.flatnonzero(at_hand).max(initial=-1)) + 1
            if again := min(len(path) - known, plan.budget):
                self._compute(Branch(path[: known + again], again), plan)

    def _compute(self, branch: Branch, plan: StepPlan) -> None:
        plan.fresh.append(branch)
        plan.computes[branch.path[-branch.new :]] = True
        plan.budget -= branch.new
        if self._snapshots and PER_BRANCH * (len(plan.fresh) + 1) > self._snapshots.size:
            plan.budget = 0

    def _with_states(self, path: Indices, first: int, plan: StepPlan) -> Iterator[int]:
        """The slots from `first` on, as far as this step can give them their last hidden states."""
        for end, slot in enumerate(path[first:].tolist(), first + 1):
            # An earlier step computed it in the middle of a prompt, where its state was of no use.
            if not (self.has_state[slot] or plan.computes[slot]):
                self._catch_up(path[: end - 1], plan)
                if not plan.budget:
                    return
                self._compute(Branch(path[:end], 1), plan)
            self.has_state[slot] = True
            yield slot
