"""What `pkgx plan` reads from its options, and what it prints."""

import math
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.core.progress import duration
from pkgx.core.terminal import columns
from pkgx.design.scored import remedies
from pkgx.pipeline.sample_size import Option, Sizing
from pkgx.scoring.power import MAX_PLANNED, Target


def target_of(metric: str, where: Sequence[str], between: str | None) -> Target:
    levels: dict[str, str] = {}
    for text in where:
        factor, _, level = map(str.strip, text.partition("="))
        if not level or factor in levels:
            raise InputError(f"--where takes FACTOR=LEVEL, once for a factor, but got {text!r}")
        levels[factor] = level
    if between is None:
        return Target(metric, levels)
    factor, _, both = map(str.strip, between.partition("="))
    first, _, second = map(str.strip, both.partition(","))
    if not (first and second):
        raise InputError(
            f"--between takes FACTOR=A,B, as in degree=match,shift, but got {between!r}"
        )
    return Target(metric, levels, (factor, first, second))


def as_record(sizing: Sizing) -> dict[str, object]:
    """Values are as in scores.jsonl: 0.05 is 5 points."""
    worded = sizing.noise.by_wording
    options = [
        asdict(option) | sizing.pace.expense(option.counts)._asdict() | {"set": _overrides(option)}
        for option in sizing.options
    ]
    return {
        "schema": "pkgx.plan/1",
        "metric": sizing.target.metric,
        "between": sizing.target.between,
        "where": sizing.pilot.where,
        "difference": sizing.difference,
        "power": sizing.power,
        "pilot_value": sizing.noise.value,
        "pilot_chains": sizing.mix.total(),
        "independent_chains": sizing.independent_chains,
        "unsure": sizing.noise.unsure,
        "wordings": worded.wordings if worded else 1,
        "wording_spread": worded and math.sqrt(worded.variance),
        "wordings_needed": sizing.wordings_needed,
        "options": options,
        "why_no_time": sizing.pace.unknown,
    }


def as_text(sizing: Sizing, pilot: Path) -> str:
    parts = (_question(sizing), _table(sizing), _advice(sizing, pilot), _other_questions(sizing))
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _question(sizing: Sizing) -> Iterator[str]:
    target, pilot, noise = sizing.target, sizing.pilot, sizing.noise
    quantity, chains = target.quantity, sizing.mix.total()
    what = f"{target.metric} against 0"
    if target.between:
        factor, first, second = target.between
        what = f"{target.metric} at {factor} {first} minus that at {second}, paired by chain"
    where = ", ".join(f"{factor} {level}" for factor, level in pilot.where.items())
    yield f"Test: {what}{f' ({where})' if where else ''}, two-sided at 5%."
    yield (
        f"Goal: {100 * sizing.power:g}% power if the true difference is "
        f"{sizing.difference * quantity.scale:g} {quantity.unit}."
    )
    value = f"{noise.value * quantity.scale:+.{1 if quantity.scale == 100 else 2}f}"
    if pilot.known is None:
        yield f"Pilot: {value} {quantity.unit} on {chains:,} chains."
    else:
        known = f"{sum(chain.structure in sizing.mix for chain in pilot.known):,} of {chains:,}"
        yield f"Pilot: {value} {quantity.unit} on the {known} chains that the model knows."
        yield "The numbers below are of chains to ask, if it knows as large a share of them."
    if worded := noise.by_wording:
        spread = f"{math.sqrt(worded.variance) * quantity.scale:.2g} {quantity.unit}"
        yield f"Wordings: {worded.wordings}, taken to differ by a standard deviation of {spread}."
    else:
        yield "Wordings: 1, so the test is about that prompt alone."
    if noise.unsure:
        yield (
            f"Unsure rounds leave {noise.unsure * quantity.scale:.3g} {quantity.unit} open, so "
            "the plan is for a difference that much smaller."
        )
        yield remedies(pilot.unsure_rounds)


def _table(sizing: Sizing) -> Iterator[str]:
    if not sizing.options:
        return
    rows = [["sampling", "enough", "chains", "power", "calls", "time", "cost"]]
    for option in sizing.options:
        calls, seconds, cost = sizing.pace.expense(option.counts)
        rows.append(
            [
                option.sampling,
                "yes" if option.is_enough else "no",
                f"{option.chains:,}",
                f"{int(100 * option.power)}%",
                "" if calls is None else f"{calls:,}",
                "" if seconds is None else duration(max(seconds, 1)),
                "" if cost is None else f"{cost:,.2f}",
            ]
        )
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    yield columns(list(zip(*filled, strict=True)), left=2)
    yield ""
    if sizing.pace.unknown:
        yield f"No time or cost is given: {sizing.pace.unknown}. --dry-run counts a run's calls."
    else:
        yield "Calls and time are for the whole run on these graphs, at the pilot's pace."
        if not sizing.pace.usage.cost:
            yield "Set model.prices in the pilot for a cost."


def _advice(sizing: Sizing, pilot: Path) -> Iterator[str]:
    if sizing.wordings_needed:
        yield from _about_more_wordings(sizing, sizing.wordings_needed)
        return
    unshared = _count(sizing.independent_chains)
    if not sizing.options:
        yield f"It takes {unshared} chains if no two share a fact, and more if they do."
        yield "This run did not cut its chains from graphs, so pkgx cannot tell how many there are."
        return
    chosen = next((option for option in sizing.options if option.is_enough), None)
    if chosen is None:
        yield f"These graphs cannot give that power (pkgx looks as far as {MAX_PLANNED:,} chains)."
        yield "The table has the best that they offer."
        yield f"It takes {unshared} chains if no two share a fact, and more if they do."
        yield "Grow the graphs (graph.roots, graph.max_nodes, or a longer graph.facts table), and"
        yield "plan again. Or settle for a larger --detect."
        if worded := sizing.noise.by_wording:
            yield _with_wordings(sizing, 2 * worded.wordings)
        return
    if chosen is not sizing.options[0]:
        yield "Uniform sampling cannot give that power, since its chains share too many facts."
        yield "Spread sampling can. It estimates a mean over facts rather than over paths."
    if chosen.ran_out:
        names = ", ".join(chosen.ran_out)
        yield f"The graphs run out of {names} chains, so the mix differs from the pilot's."
    settings = [word for override in _overrides(chosen) for word in ("--set", override)]
    if chosen is sizing.options[0] and chosen.chains <= sizing.mix.total():
        yield "The pilot already has that many chains. Another run on such graphs would need:"
        yield f"  {shlex.join(settings)}"
        return
    yield "The graphs hold enough chains. To turn the pilot into that run, reusing its cache:"
    yield f"  {shlex.join(['pkgx', 'run', '--out', str(pilot), '--force', *settings])}"


def _about_more_wordings(sizing: Sizing, needed: int) -> Iterator[str]:
    worded = sizing.noise.by_wording
    assert worded is not None
    yield f"No number of chains or facts can give that power with {worded.wordings} wordings."
    yield f"More wordings can, and it takes at least {needed:,}."
    yield _with_wordings(sizing, 2 * needed)
    yield "Add your own under `wordings`, with probe.wordings=all. Or settle for a larger --detect."
    if not worded.is_crossed:
        yield "A pilot with probe.cross_wordings=true would show how far they really differ."


def _with_wordings(sizing: Sizing, count: int) -> str:
    chains = sizing.noise.with_wordings(count).unshared(sizing.mix, sizing.difference, sizing.power)
    return f"With {count:,} wordings, it takes {_count(chains)} chains if no two share a fact."


def _count(chains: int | None) -> str:
    return f"{chains:,}" if chains else f"over {MAX_PLANNED:,}"


def _other_questions(sizing: Sizing) -> Iterator[str]:
    if not sizing.target.between and (comparable := sizing.pilot.comparable()):
        yield "To plan for a difference between two conditions, add one of:"
        for factor, levels in comparable.items():
            yield f"  --between {shlex.quote(f'{factor}={levels[0]},{levels[1]}')}"


def _overrides(option: Option) -> list[str]:
    counts = ", ".join(f"{name}: {count}" for name, count in option.counts.items())
    return [f"chains.counts={{{counts}}}", f"chains.sampling={option.sampling}"]
