"""The fast engine's bookkeeping, which needs no network."""

import random
from collections import Counter

import numpy as np
import pytest

from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.prefixes import NO_PATH, PrefixTree
from pkgx.models.local.engine.scheduler import Scheduler
from pkgx.models.local.engine.tiles import Branch, lay_out


def test_a_slot_is_reused_only_for_the_prefix_that_it_holds():
    rng, tree, held = random.Random(0), PrefixTree(40), {}
    rows = [([], NO_PATH)] * 8
    for _ in range(2000):
        tree.begin_step()
        placed = rng.sample(range(len(rows)), rng.randint(1, 5))
        for row in placed:
            tokens, path = rows[row] if len(rows[row][0]) < 20 else ([], NO_PATH)
            tokens = tokens + rng.choices(range(2), k=rng.randint(1, 8))
            path, new = tree.place(tokens, rng.randint(0, 20), path)
            end = len(path.slots)
            held |= {path.slots[at]: tokens[: at + 1] for at in range(end - new, end)}
            rows[row] = tokens, path
        for tokens, (slots, _) in (rows[row] for row in placed):
            assert [held[slot] for slot in slots] == [tokens[: at + 1] for at in range(len(slots))]
    assert set(held) == set(range(40))


@pytest.mark.parametrize("seed", range(20))
def test_each_new_token_sees_each_slot_of_its_path_once(seed):
    rng, tree, rows = random.Random(seed), PrefixTree(50_000), [[]]
    for _ in range(3):
        tree.begin_step()
        branches = []
        for _ in range(rng.randint(1, 40)):
            rows.append(rng.choice(rows) + rng.choices(range(99), k=rng.choice([1, 5, 70])))
            path, new = tree.place(rows[-1], budget=1000)
            branches += [Branch(path.slots, new)] * bool(new)
    layout = lay_out(branches, budget=rng.choice([6, 300, 600]))

    seen = [Counter() for _ in layout.slots]
    for batch in layout.batches + layout.trunks:
        for queries, keys, positions in zip(*batch, strict=True):
            for query in set(queries):
                seen[query].update(keys[positions <= layout.positions[query]])
    assert dict(zip(layout.slots, seen, strict=True)) == {
        path[at]: Counter(path[: at + 1])
        for path, new in branches
        for at in range(len(path) - new, len(path))
    }


def test_many_conversations_take_one_batch_and_read_their_preamble_once():
    branches = [Branch(np.r_[:150, 1000 + 20 * n : 1020 + 20 * n], 1) for n in range(500)]
    layout = lay_out(branches, budget=8192)
    assert [batch.keys.shape for batch in layout.batches] == [(500, 20)]
    assert [trunk.keys.shape for trunk in layout.trunks] == [(1, 150)]


def test_more_rounds_than_the_cache_holds_do_not_evict_each_other():
    """Each has three hops, and is away for a step between two of them, as on a GPU."""
    scheduler, preamble, computed = Scheduler(3000), list(range(150)), 0
    jobs = [Job([preamble + [1000 + n] * 40], max_tokens=4, ticket=n) for n in range(300)]
    away, distinct = [], 150 + 300 * (40 + 2 * 19 + 3)
    while jobs or away:
        plan = scheduler.plan(jobs, budget=1024)
        computed += sum(branch.new for branch in plan.fresh)
        for draw in plan.draws:
            draw.job.take(7, logprob=0)
        ended = [job for job in jobs if job.has_ended and job.longest < 230]
        jobs = sorted([job for job in jobs if not job.has_ended] + away, key=lambda job: job.ticket)
        away = [Job([job.rows[0] + [8] * 15], max_tokens=4, ticket=job.ticket) for job in ended]
    assert distinct <= computed <= 1.1 * distinct


@pytest.mark.parametrize("seed", range(30))
def test_each_segment_starts_from_the_state_of_its_own_prefix(seed):
    """A state is simulated as the very tokens that it has read."""
    rng = random.Random(seed)
    snapshots, budget = rng.choice([4, 5, 12, 60]), rng.choice([1, 7, 200])
    scheduler, held, rows = Scheduler(rng.choice([150, 2000]), snapshots), {}, [[]]
    for _ in range(25):
        jobs = []
        for _ in range(rng.randint(1, 8)):
            start = rng.choice(rows)[: rng.randint(0, 40)]
            rows.append(start + rng.choices(range(3), k=rng.randint(not start, 12)))
            forced = rng.choices(range(3), k=3) if rng.random() < 0.3 else ()
            own = [[*rows[-1]], [*rng.choice(rows[1:])]][: rng.randint(1, 2)]
            jobs.append(Job(own, max_tokens=3, forced=forced))
        for _ in range(3000):
            plan = scheduler.plan([job for job in jobs if not job.has_ended], budget)
            prefixes = {
                path[end - 1]: scheduler.tree.tokens(path[:end]).tolist()
                for path, new in plan.fresh
                for end in range(len(path) - new + 1, len(path) + 1)
            }
            assert len(prefixes) == sum(branch.new for branch in plan.fresh) <= budget
            for segment in sorted(plan.segments, key=lambda segment: segment.depth):
                state = [] if segment.start is None else held[segment.start]
                for slot in segment.slots:
                    state = [*state, int(scheduler.tree.tokens(slot))]
                    assert state == prefixes.pop(slot)
                held[segment.end] = state
            assert not prefixes
            for draw in plan.draws:
                draw.job.take(draw.job.forced[draw.place] if draw.job.forced else 1, logprob=0)
            if all(job.has_ended for job in jobs):
                break
        assert {len(job.tokens) for job in jobs} == {3}


def test_the_start_that_two_rows_share_needs_room_only_once():
    job = Job([[*range(90)], [*range(60), 99]], max_tokens=1)
    assert len(Scheduler(91).plan([job], budget=1024).draws) == 1
