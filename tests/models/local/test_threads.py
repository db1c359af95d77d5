"""The number of threads, on a simulated machine of 8 cores. No test here looks at a time."""

from types import SimpleNamespace

import pytest
import torch
from tiny_models import ask, open_folder, run_all

from pkgx.models.local import threads as module
from pkgx.models.local.engine.packed import PackedEngine
from pkgx.models.local.threads import threads


class Machine:
    def __init__(self):
        self.clock = self.own = 0
        self.busy, self.allowed, self.quota = [0] * 8, list(range(8)), 8

    def run(self, others):
        """For a second. `others` has the share of each core that other programs take."""
        self.clock += 1
        for core in range(8):
            self.busy[core] += others.get(core, 0)
        self.own += 0.5
        self.busy[self.allowed[-1]] += 0.5
        threads.fit()
        return self.threads


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    fakes = {
        "time": SimpleNamespace(monotonic=lambda: machine.clock, process_time=lambda: machine.own),
        "joblib": SimpleNamespace(cpu_count=lambda: machine.quota),
        "psutil": SimpleNamespace(
            cpu_times=lambda percpu: [SimpleNamespace(user=t, system=0) for t in machine.busy],
            Process=lambda: SimpleNamespace(cpu_affinity=lambda: machine.allowed),
        ),
        "torch": SimpleNamespace(
            get_num_threads=lambda: machine.threads,
            set_num_threads=lambda count: setattr(machine, "threads", count),
        ),
    }
    for name, fake in fakes.items():
        monkeypatch.setattr(module, name, fake)
    machine.threads = 8
    return machine


def test_cores_are_left_to_other_programs_and_taken_back(machine):
    with threads:
        loads = [{}, {0: 0.1}, {0: 0.5}, {0: 1, 1: 1}, dict.fromkeys(range(8), 1), {}, {0: 1}]
        assert [machine.run(others) for others in loads] == [8, 8, 7, 6, 1, 8, 7]
    assert machine.threads == 8


def test_only_the_cores_that_the_process_may_use_count(machine):
    machine.allowed = [4, 5, 6]
    with threads:
        assert [machine.run(others) for others in ({0: 1, 1: 1}, {4: 1})] == [3, 2]


@pytest.mark.parametrize(("limit", "count"), [("quota", 2), ("threads", 3)])
def test_neither_a_quota_nor_the_users_own_number_is_passed(machine, limit, count):
    setattr(machine, limit, count)
    with threads:
        assert [machine.threads, machine.run({}), machine.run({0: 1})] == [count] * 3


def test_an_engines_steps_run_with_that_number(checkpoint, monkeypatch):
    step, seen = PackedEngine.step, set()

    def watched(*arguments, **options):
        seen.add(torch.get_num_threads())
        step(*arguments, **options)

    monkeypatch.setattr(PackedEngine, "step", watched)
    monkeypatch.setattr(module.joblib, "cpu_count", lambda: 1)
    torch.set_num_threads(2)
    run_all(open_folder(checkpoint()), [ask("who")])
    assert (seen, torch.get_num_threads()) == ({1}, 2)
