"""The data that the paper's authors released at github.com/qiancheng0/EKD_Impacts_PKG."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Distractor, Fact, Round
from pkgx.importers import Imported
from pkgx.importers.release import files
from pkgx.importers.release.chains import FactIndex, ReleasedChain, read_chains, read_graph
from pkgx.importers.release.files import Release, ReleasedModel
from pkgx.importers.release.rounds import ResultFile, read_results

_EVERY_STRUCTURE = (*files.STRUCTURES, *files.ABLATIONS.values())


def read_release(
    source: Path, model: ReleasedModel, probes: bool = True, limit: int | None = None
) -> Imported:
    """Whichever of the model's files are there. A `limit` keeps each structure's first chains."""
    release = Release(source, model)
    notes = _check_files(release, probes)
    graphs = filter(Path.exists, map(release.graph, files.GRAPHS))
    facts = [fact for path in graphs for fact in read_graph(path)]
    released = _read_every_chain(release, facts)
    kept = [item for items in released.values() for item in items[:limit]]
    chains = [item.chain for item in kept]
    distractors = [distractor for item in kept for distractor in item.distractors()]
    if limit is not None:
        notes.append(f"Only the first {limit} chains of each structure were imported.")
    if not probes:
        return Imported(facts, chains, distractors, None, [*notes, *_replay_notes(chains, model)])

    rounds = _read_every_round(release, released, distractors, notes)
    if limit is not None:
        wanted = {chain.id for chain in chains}
        rounds = [round_ for round_ in rounds if round_.chain in wanted]
    return Imported(facts, chains, distractors, rounds or None, [*notes, *_round_notes(rounds)])


def _check_files(release: Release, probes: bool) -> list[str]:
    """Refuse a folder with nothing to import, and otherwise name what it lacks."""
    graphs = [release.graph(number) for number in files.GRAPHS]
    chains = [release.chains(name) for name in files.STRUCTURES]
    results = [
        release.results(name, form) for name in _EVERY_STRUCTURE for form in files.formats(name)
    ]
    expected = [*graphs, *chains, *(results if probes else [])]
    if not any(map(Path.exists, expected if probes else chains)):
        raise InputError(
            f"{release.folder} holds no file such as {chains[0].relative_to(release.folder)}; "
            "name the folder into which you cloned the release"
        )
    absent = [path.relative_to(release.folder).as_posix() for path in expected if not path.exists()]
    return [f"This copy of the release lacks {', '.join(absent)}."] if absent else []


def _read_every_chain(release: Release, facts: list[Fact]) -> dict[str, list[ReleasedChain]]:
    index = FactIndex(facts)
    present = (name for name in files.STRUCTURES if release.chains(name).exists())
    released = {name: read_chains(release, name, index) for name in present}
    for whole, name in files.ABLATIONS.items():
        if whole in released and release.results(name, "sentence").exists():
            released[name] = [item.cut() for item in released[whole]]
    return released


def _read_every_round(
    release: Release,
    released: dict[str, list[ReleasedChain]],
    distractors: list[Distractor],
    notes: list[str],
) -> list[Round]:
    by_id = {distractor.id: distractor for distractor in distractors}
    rounds: list[Round] = []
    for name in _EVERY_STRUCTURE:
        chains = [item.chain for item in released.get(name, [])]
        for format in files.formats(name):
            if (path := release.results(name, format)).exists():
                results = read_results(release, name, format, chains, by_id)
                rounds += results.rounds
                notes += _alignment_notes(path, results, len(chains))
    return rounds


def _alignment_notes(path: Path, results: ResultFile, chains: int) -> Iterator[str]:
    lines, probed = len(results.chains), Counter(results.chains)
    if chains and lines != chains:
        yield f"{path.name} has {lines} lines for {chains} chains: one file may be cut short."
    if unreleased := probed.pop(None, 0):
        yield (
            f"In {path.name}, {unreleased} of {lines} lines have no released chain. Their rounds "
            "count, as in the paper's tables, but their distractors and true answers are unknown."
        )
    if results.from_another_draw and probed:
        yield (
            f"The other lines of {path.name} are paired with their chains, but their distractors "
            "are taken as unknown too, since the file comes from another draw of chains."
        )
    if repeated := sum(count > 1 for count in probed.values()):
        yield (
            f"In {path.name}, {repeated} chains were probed more than once and "
            f"{chains - len(probed)} never. Every line counts, as in the paper's tables."
        )


def _round_notes(rounds: list[Round]) -> Iterator[str]:
    if rounds:
        yield "The outcomes are the release's, labelled by a model. Adoption is by pkgx's rules."
    if any(answer.confidence is not None for round_ in rounds for answer in round_.answers):
        yield (
            "The released confidences were taken after temperature 0.3, not from the raw logits, "
            "so they do not compare with those of a default pkgx run."
        )


def _replay_notes(chains: list[Chain], model: ReleasedModel) -> Iterator[str]:
    yield f"The chains' answers are what {model} believed, and some are wrong."
    follow_ups = [hop for chain in chains for hop in chain.hops if hop.needs]
    if unspelled := sum(hop.question_template is None for hop in follow_ups):
        yield (
            f"{unspelled} of {len(follow_ups):,} follow-up questions do not spell their subject. "
            "After an answer that strays, only an assistant can ask them."
        )
