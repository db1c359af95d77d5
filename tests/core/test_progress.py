import asyncio
import io
import logging
import sys
import threading
from types import SimpleNamespace

import pytest
from helpers import (
    Scripted,
    by_question,
    calls,
    chains_of,
    collect,
    experiment,
    fact,
    lines,
    ok,
    pkgx,
)

from pkgx.core import progress as module
from pkgx.core.concurrency import in_order
from pkgx.core.progress import Progress, progress
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError
from pkgx.protocols.hop_by_hop import HopByHop
from pkgx.protocols.prober import Prober
from pkgx.stages.probe.grid import Conditions

SETUP = experiment("probe.controls=[none]")
FACTS = [fact("Louvre", "city", "Paris"), fact("Paris", "country", "France")]
(CHAIN,) = chains_of([*FACTS, fact("France", "currency", "Euro")], "3-hop")
(CONTROL,) = Conditions(CHAIN, [], SETUP)
CLOCK = SimpleNamespace(now=0, time=lambda: CLOCK.now)
KNOWN = {"Louvre": "Paris", "Paris": "France", "France": "Euro"}


class Stopwatch:
    """Work on a clock that moves only when told to."""

    def __init__(self, total, screen=None):
        self.is_warming_up = False
        self.work = Progress(
            "probe", total, "hops", lambda: self.is_warming_up, screen or io.StringIO()
        )

    def run(self, seconds, each_second):
        """Returns what the bar then says of the time left."""
        for _ in range(seconds):
            CLOCK.now += 1
            self.work.advance(each_second)
            self.work.look()
        return self.work.bar.postfix


@pytest.fixture
def stopwatch(monkeypatch):
    CLOCK.now, watches = 0, []
    monkeypatch.setattr(module, "time", CLOCK)
    monkeypatch.setattr("tqdm.std.time", CLOCK.time)
    yield lambda *arguments: watches.append(Stopwatch(*arguments)) or watches[-1]
    for watch in watches:
        watch.work.bar.close()


def test_the_time_left_is_the_rest_of_the_work_at_its_pace(stopwatch):
    watch = stopwatch(1000)
    assert watch.run(1, 10) == ""
    assert watch.run(29, 10) == "about 70 s left"
    assert watch.run(70, 10) == ""


def test_neither_cached_replies_nor_loading_weights_set_the_pace(stopwatch):
    watch = stopwatch(92_000)
    watch.is_warming_up = True
    assert watch.run(90, 1000) == ""
    assert watch.run(200, 0) == ""
    watch.is_warming_up = False
    assert watch.run(10, 10) == "about 190 s left"


def test_a_first_batch_that_ends_all_at_once_does_not_set_the_pace(stopwatch):
    watch = stopwatch(1000)
    watch.run(1, 200)
    assert watch.run(10, 5) == "about 150 s left"


def test_a_long_stage_goes_by_its_last_minutes(stopwatch):
    watch = stopwatch(6800)
    watch.run(500, 10)
    assert watch.run(600, 1) == "about 20 min left"


def test_a_stall_lengthens_the_estimate(stopwatch):
    watch = stopwatch(1000)
    assert watch.run(30, 10) == "about 70 s left"
    watch.run(30, 0)
    assert watch.run(1, 10) == "about 149 s left"


@pytest.mark.parametrize(
    ("total", "left"), [(100, "70 s"), (1230, "20 min"), (7229, "2 h 0 min"), (31, "1 s")]
)
def test_a_log_gets_a_line_every_half_minute(stopwatch, caplog, total, left):
    caplog.set_level(logging.INFO, "pkgx")
    watch = stopwatch(total)
    watch.run(30, 0)
    watch.run(59, 1)
    assert caplog.messages == [
        f"probe: 0 of {total:,} hops after 30 s",
        f"probe: 30 of {total:,} hops after 60 s, about {left} left",
    ]


@pytest.mark.parametrize(
    ("total", "shown"), [(1000, "300 of 1,000 hops"), (1000, "about 70 s left]"), (0, "probe:")]
)
def test_a_bar_shows_the_count_and_the_time_left(stopwatch, capsys, total, shown):
    stopwatch(total, sys.stderr).run(30, total // 100)
    assert shown in capsys.readouterr().err


def test_a_terminals_bar_moves_while_the_stage_is_busy_and_stops_with_it(monkeypatch):
    seen = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "2 of 3 hops" in text:
                seen.set()
            return len(text)

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(module, "_SECONDS_BETWEEN_LOOKS", 0.001)
    with progress("probe", 3, "hops") as advance:
        advance(2)
        assert seen.wait(60)
    assert "pkgx-progress" not in [thread.name for thread in threading.enumerate()]


def test_a_job_is_counted_when_it_ends_and_not_when_its_turn_comes():
    counts = []

    async def slow():
        for _ in range(20):
            await asyncio.sleep(0)
        return sum(counts)

    jobs = [slow(), asyncio.sleep(0), asyncio.sleep(0)]
    assert collect(in_order(jobs, 3, counts.append)) == [2, None, None]
    assert sum(counts) == 3


def counts_of(model):
    """What was counted before each question, and in the end."""
    counts, before = [], []

    def answer(request):
        before.append(sum(counts))
        return model.answer(request)

    asyncio.run(Prober(SETUP, Scripted(answer), Judge(), counts.append).round(CONTROL))
    return before, sum(counts)


def fail(request):
    raise CallError("no reply")


def test_a_hop_is_counted_as_it_is_answered():
    assert counts_of(by_question(KNOWN)) == ([0, 1, 2], 3)


@pytest.mark.parametrize("model", [by_question({}), Scripted(fail)], ids=["abstains", "fails"])
def test_the_hops_that_a_round_skips_are_counted_when_it_ends(model):
    assert counts_of(model) == ([0], 3)


def test_a_protocol_with_more_answers_than_hops_does_not_pass_the_total(monkeypatch):
    ask = HopByHop.ask

    async def twice(self, conversation):
        await ask(self, conversation)
        conversation.record(conversation.answers[-1])

    monkeypatch.setattr(HopByHop, "ask", twice)
    assert counts_of(by_question(KNOWN)) == ([0, 1, 2], 3)


@pytest.fixture
def shown(monkeypatch):
    """By label: the work, and whether its stage was warming up at each count."""
    found = {}

    class Watched(Progress):
        def __init__(self, label, *others):
            super().__init__(label, *others)
            found[label] = self, []

        def advance(self, units):
            found[self.label][1].append(self._is_warming_up())
            super().advance(units)

    monkeypatch.setattr(module, "Progress", Watched)
    return found


def test_every_stage_reaches_its_total_exactly(shown, tiny_config, tmp_path):
    settings = [
        "graph.max_nodes=500",
        "graph.depth=3",
        "chains.counts={1-hop: 2, 2-hop: 3}",
        "probe.screen=true",
        "probe.repeats=2",
    ]
    out = tmp_path / "run"
    ok("probe", "--config", tiny_config, "--out", out, *(f"--set={one}" for one in settings))
    ok("rejudge", out, "--out", tmp_path / "again")
    assert list(shown) == ["build-pkg", "extract-chains", "make-ekds", "probe", "rejudge"]
    assert all(work.done == work.total > 0 for work, _ in shown.values())
    hops = {chain["id"]: len(chain["hops"]) for chain in lines(out / "chains.jsonl")}
    assert shown["probe"][0].total == sum(hops[one["chain"]] for one in lines(out / "probes.jsonl"))


def test_a_resumed_stage_warms_up_until_its_first_new_reply(shown, tiny_config, tmp_path):
    ok("make-ekds", "--config", tiny_config, "--out", tmp_path / "run")
    usage = sum(calls(tmp_path / "run", stage) for stage in ("build-pkg", "make-ekds"))
    assert pkgx("probe", "--out", tmp_path / "run", "--set", f"budget.calls={usage + 30}").code == 1
    ok("probe", "--out", tmp_path / "run", "--set", "budget.calls=100000")
    _, warming = shown["probe"]
    assert warming == sorted(warming, reverse=True)
    assert warming[0]
    assert not warming[-1]
