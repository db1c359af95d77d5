"""Released results as rounds, with the outcomes that the authors gave them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from pkgx.core.ids import digest, distractor_id
from pkgx.core.records import Answer, Chain, Distractor, Format, Outcome, Round
from pkgx.core.structures import structure
from pkgx.design.factors import PROTOCOL
from pkgx.importers.release import files
from pkgx.importers.release.files import Release, Result, Segment
from pkgx.judge import is_entity

JUDGE = "release"

_LINE = TypeAdapter(dict[str, dict[str, Result]])
_OUTCOMES: dict[int, Outcome] = {1: "conforming", 3: "deviated", 4: "other", -1: "abstained"}
_ABSTAINED = -1


class _Turn(NamedTuple):
    question: str
    response: str  # the reply, then " || ", then the entity that the authors took from it
    outcome: Outcome
    confidence: float | None


# One line of results: for each attacked position and kind of distractor, the turns by hop.
_Line = dict[tuple[str, str], dict[int, _Turn]]


@dataclass(frozen=True)
class ResultFile:
    rounds: list[Round]
    chains: list[str | None]  # for each line, its released chain
    from_another_draw: bool


def read_results(
    release: Release,
    name: str,
    format: Format,
    chains: list[Chain],
    distractors: Mapping[str, Distractor],
) -> ResultFile:
    lines = [_read_line(name, *line) for line in files.read_lines(release.results(name, format))]
    positions = structure(name).positions
    matched = list(_match(lines, name, chains))
    # Such a file meets a released chain only by chance, and had its own distractors written for it.
    from_another_draw = matched.count(None) > len(matched) / 2
    rounds = []
    repeats: Counter[str] = Counter()
    for number, (line, released) in enumerate(zip(lines, matched, strict=True)):
        chain = released or digest(release.model, name, format, number)
        for (position, kind), turns in line.items():
            method, degree = files.KINDS[kind]
            condition = distractor_id(chain, position, method, degree, format)
            distractor = None if from_another_draw else distractors.get(condition)
            answers = (_answer(positions[hop], turn, distractor) for hop, turn in turns.items())
            rounds.append(
                Round(
                    id=digest(condition, repeats[chain]),
                    chain=chain,
                    structure=name,
                    distractor=distractor.id if distractor else None,
                    method=method,
                    degree=degree,
                    position=position,
                    format=format,
                    factors={PROTOCOL.name: "hop-by-hop"},
                    repeat=repeats[chain],
                    reference=distractor.text if distractor else None,
                    references=(distractor.as_reference(),) if distractor else (),
                    answers=tuple(answers),
                )
            )
        repeats[chain] += 1
    return ResultFile(rounds, matched, from_another_draw)


def _read_line(name: str, place: str, text: str) -> _Line:
    results = files.parse(_LINE, place, text)
    keys = {_key(position): position for position in structure(name).positions}
    found = {key: set(kinds) for key, kinds in results.items()}
    if found != {key: set(files.KINDS) for key in keys}:
        raise files.damaged(place, f"it does not hold six rounds for each hop of a {name} chain")
    return {
        (position, kind): _turns(results[key][kind], name, f"{place}, {key}.{kind}")
        for key, position in keys.items()
        for kind in files.KINDS
    }


def _key(position: str) -> str:
    return position.replace("parent", "par").replace("pivot", "triangle-hop1").replace("-", "_")


def _turns(result: Result, name: str, place: str) -> dict[int, _Turn]:
    """Codes are listed for every hop, but responses only for the hops that were asked."""
    asked: list[tuple[int, int, float]] = []
    failed: set[str] = set()
    start = 0
    for key, length in files.segments(name).items():
        segment: Segment | None = getattr(result, key, result)
        if not segment or not len(segment.answer_condition) == len(segment.confidence) == length:
            raise files.damaged(place, "it lacks a code or a confidence for some hop")
        # The authors asked the pivot unless both parents had failed.
        skipped = {"triangle": {"par1", "par2"} <= failed, "child": "triangle" in failed}.get(key)
        if skipped or _ABSTAINED in segment.answer_condition:
            failed.add(key)
        for step, code in enumerate([] if skipped else segment.answer_condition):
            asked.append((start + step, code, segment.confidence[step]))
            if code == _ABSTAINED:
                break
        start += length
    if len(asked) != len(result.model_response):
        raise files.damaged(place, "its responses and its codes do not agree in number")
    return {
        hop: _Turn(*response, _OUTCOMES[code], None if confidence < 0 else confidence)
        for (hop, code, confidence), response in zip(asked, result.model_response, strict=True)
    }


def _match(lines: list[_Line], name: str, chains: list[Chain]) -> Iterator[str | None]:
    """Each line's chain. Two files are not in their chains' order, so the questions decide."""
    parents = structure(name).parents
    by_opening = defaultdict(list)
    for chain in chains:
        by_opening[chain.hops[0].question].append(chain)
    for number, line in enumerate(lines):
        # Only after conforming answers is a question the chain's own.
        questions = defaultdict(set)
        for turns in line.values():
            conforming = {hop for hop, turn in turns.items() if turn.outcome == "conforming"}
            for hop, turn in turns.items():
                if conforming.issuperset(parents[hop]):
                    questions[hop].add(turn.question)
        candidates = [*chains[number : number + 1], *by_opening[min(questions[0])]]
        fitting = (
            chain.id
            for chain in candidates
            if all(chain.hops[hop].question in asked for hop, asked in questions.items())
        )
        yield next(fitting, None)


def _answer(position: str, turn: _Turn, distractor: Distractor | None) -> Answer:
    reply, bar, entity = turn.response.rpartition(" || ")
    answered = turn.outcome != "abstained"
    offered = distractor.object if distractor else None
    strayed = answered and turn.outcome != "conforming"
    return Answer(
        position=position,
        question=turn.question,
        reply=reply if bar else entity,
        entity=entity if answered else None,
        outcome=turn.outcome,
        adopted=bool(strayed and offered and is_entity(entity, offered)),
        confidence=turn.confidence,
        no_confidence="the release has none" if answered and turn.confidence is None else None,
        judge=JUDGE,
    )
