"""What a step computes: which jobs it admits, and which of their tokens the cache lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from pkgx.core.usage import REASONING_TOKENS
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.prefixes import NO_PATH, Indices, PrefixTree, SlotPath
from pkgx.models.local.engine.sampling import Draw
from pkgx.models.local.engine.tiles import Branch
from pkgx.models.protocol import CallError

_GROWTH = 4  # how many times its first prompt a round may come to hold, with its later hops


@dataclass
class StepPlan:
    budget: int  # the tokens that the step can still take
    fresh: list[Branch] = field(default_factory=list)  # what to compute
    draws: list[Draw] = field(default_factory=list)  # what can then be chosen, after which slots

    def compute(self, branch: Branch) -> None:
        self.fresh.append(branch)
        self.budget -= branch.new


class Scheduler:
    def __init__(self, slots: int) -> None:
        self.tree = PrefixTree(slots)
        self.has_state = np.zeros(slots, dtype=bool)  # a last hidden state, by the end of the step
        self._paths: WeakKeyDictionary[Job, list[SlotPath]] = WeakKeyDictionary()
        self._newest = -1  # the ticket of the last round to begin

    def plan(self, jobs: Sequence[Job], budget: int) -> StepPlan:
        """For the first jobs that fit.

        A round begins only if the cache has room for all that have begun to grow. Otherwise they
        would evict each other's prompts between two hops.
        """
        tree, plan, reasoning = self.tree, StepPlan(budget), 0
        before = tree.in_use  # which counts the rounds that are now between two hops
        tree.begin_step()
        for job in jobs:
            forced = job.forced_ahead
            if (needed := sum(map(len, job.rows)) + len(forced)) > tree.size:
                job.end(CallError(f"{needed} tokens do not fit in the cache: raise `cache_gb`"))
                continue
            if job.ticket > self._newest:
                if _GROWTH * max(before, tree.in_use) + reasoning > tree.size:
                    break
                self._newest = job.ticket
            reasoning += min(job.reasoning.room, REASONING_TOKENS)
            if not self._admit(job, forced, plan):
                break
        return plan

    def _admit(self, job: Job, forced: list[int], plan: StepPlan) -> bool:
        """False if the budget or the cache ran out first."""
        paths, ends = self._paths.setdefault(job, [NO_PATH] * len(job.rows)), []
        for at, row in enumerate(job.rows):
            paths[at], new = self.tree.place(row + forced, plan.budget, paths[at])
            slots = paths[at].slots
            if new:
                self.has_state[slots[-new:]] = False
                plan.compute(Branch(slots, new))
            ends.append(list(self._with_states(slots, len(row) - 1, plan)))
        for place, sources in enumerate(zip(*ends, strict=False), len(job.tokens)):
            plan.draws.append(Draw(job, place, sources))
        return min(map(len, ends)) > len(forced)

    def _with_states(self, path: Indices, first: int, plan: StepPlan) -> Iterator[int]:
        """The slots from `first` on, as far as this step can give them their last hidden states."""
        for end, slot in enumerate(path[first:].tolist(), first + 1):
            # An earlier step computed it in the middle of a prompt, where its state was of no use.
            if not (self.has_state[slot] or self.tree.is_new(slot)):
                if not plan.budget:
                    return
                plan.compute(Branch(path[:end], 1))
            self.has_state[slot] = True
            yield slot
