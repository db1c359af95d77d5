import asyncio
import io
import logging
import sys
import threading
from contextlib import contextmanager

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
from pkgx.protocols import PROTOCOLS
from pkgx.protocols.hop_by_hop import HopByHop
from pkgx.protocols.prober import Prober
from pkgx.stages.probe.conditions import Conditions

SETUP = experiment("probe.controls=[none]")
FACTS = [fact("Louvre", "city", "Paris"), fact("Paris", "country", "France")]
(CHAIN,) = chains_of([*FACTS, fact("France", "currency", "Euro")], "3-hop")
(CONTROL,) = Conditions(CHAIN, [], SETUP)
KNOWN = {"Louvre": "Paris", "Paris": "France", "France": "Euro"}


class Stopwatch:
    """Work on a clock that moves only when told to."""

    def __init__(self, total):
        self.now, self.is_warming_up = 0, False
        self.work = Progress(total, lambda: self.is_warming_up, lambda: self.now)

    def run(self, seconds, each_second, look=None):
        for _ in range(seconds):
            self.now += 1
            self.work.advance(each_second)
            left = (look or self.work.look)()
        return left


def test_the_time_left_is_the_rest_of_the_work_at_its_pace():
    watch = Stopwatch(1000)
    assert watch.run(3, 10) is None
    assert watch.run(27, 10) == pytest.approx(70)
    assert watch.run(70, 10) is None


def test_neither_cached_replies_nor_loading_weights_set_the_pace():
    watch = Stopwatch(100_000)
    watch.is_warming_up = True
    assert watch.run(90, 1000) is None
    assert watch.run(200, 0) is None
    watch.is_warming_up = False
    assert watch.run(10, 10) == pytest.approx(990)


def test_a_first_batch_that_ends_all_at_once_is_soon_forgotten():
    watch = Stopwatch(1000)
    watch.run(2, 100)
    assert watch.run(10, 5) == pytest.approx(150)


def test_a_long_stage_goes_by_its_last_minutes():
    watch = Stopwatch(100_000)
    watch.run(9000, 10)
    assert watch.run(600, 1) == pytest.approx(9400)


def test_a_stall_lengthens_the_estimate_and_then_withdraws_it():
    watch = Stopwatch(1000)
    before = watch.run(30, 10)
    assert watch.run(10, 0) > before
    assert watch.run(100, 0) is None


@pytest.mark.parametrize(
    ("total", "left"), [(100, "70 s"), (1230, "20 min"), (7229, "2 h 0 min"), (31, "1 s")]
)
def test_a_log_gets_a_line_every_half_minute(caplog, total, left):
    caplog.set_level(logging.INFO, "pkgx")
    watch = Stopwatch(total)
    with module._log_lines(watch.work, "probe", "hops") as show:
        watch.run(30, 0, show)
        watch.run(59, 1, show)
    assert caplog.messages == [
        f"probe: 0 of {total:,} hops after 30 s",
        f"probe: 30 of {total:,} hops after 60 s, about {left} left",
    ]


@pytest.mark.parametrize(
    ("total", "shown"), [(1000, "300 of 1,000 hops"), (1000, "about 70 s left]"), (0, "probe:")]
)
def test_a_bar_shows_the_count_and_the_time_left(capsys, total, shown):
    watch = Stopwatch(total)
    with module._bar(watch.work, "probe", "hops") as show:
        watch.run(30, total // 100, show)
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
    class Twice(HopByHop):
        async def ask(self, conversation, judge):
            await super().ask(conversation, judge)
            conversation.record(conversation.answers[-1])

    monkeypatch.setitem(PROTOCOLS, "hop-by-hop", Twice())
    assert counts_of(by_question(KNOWN)) == ([0, 1, 2], 3)


@pytest.fixture
def shown(monkeypatch):
    """By label: the work, and whether its stage was warming up at each count."""
    found = {}

    @contextmanager
    def keep(work, label, unit):
        warming, advance = [], work.advance
        work.advance = lambda units: (warming.append(work._is_warming_up()), advance(units))
        found[label] = work, warming
        yield lambda: None

    monkeypatch.setattr(module, "_log_lines", keep)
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
