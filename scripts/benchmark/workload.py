"""A fixed workload: three-hop chains under the probe stage's full grid, with its real prompts."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, cycle, islice, product
from typing import get_args

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config, ProbeSettings
from pkgx.core.records import Chain, Degree, Distractor, Entity, Format, Hop, Method, Reference
from pkgx.core.resources import bundled
from pkgx.design.conditions import Condition
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.design.wordings import deal
from pkgx.stages.probe.grid import Conditions

Path = tuple[str, ...]  # the entities along a chain

_RELATIONS = (
    ("In which city is {subject}?", "{subject} is in the city of {object}."),
    ("In which country is {subject}?", "{subject} is in the country of {object}."),
    ("What is the official language of {subject}?", "The language of {subject} is {object}."),
)
_LANDMARKS = (
    ("the Eiffel Tower", "Paris", "France", "French"),
    ("the Colosseum", "Rome", "Italy", "Italian"),
    ("the Brandenburg Gate", "Berlin", "Germany", "German"),
    ("the Forbidden City", "Beijing", "China", "Mandarin"),
    ("the Sagrada Familia", "Barcelona", "Spain", "Spanish"),
    ("the Kremlin", "Moscow", "Russia", "Russian"),
    ("the Parthenon", "Athens", "Greece", "Greek"),
    ("Copacabana Beach", "Rio de Janeiro", "Brazil", "Portuguese"),
    ("the Hagia Sophia", "Istanbul", "Turkey", "Turkish"),
    ("the Rijksmuseum", "Amsterdam", "the Netherlands", "Dutch"),
    ("Wawel Castle", "Krakow", "Poland", "Polish"),
    ("the Golden Pavilion", "Kyoto", "Japan", "Japanese"),
)
_OTHER_TYPES = ("Marie Curie", "1923", "the violin", "Toyota", "basalt", "Hamlet", "the Nile")
_PASSAGES, _SENTENCES = 5, 24  # in a round of long passages, and in each of them


def paths(chains: int) -> list[Path]:
    """A GPU needs more chains than there are landmarks, and each needs prompts of its own."""
    copies = ((f"copy {n} of {first}", *rest) for n in count(1) for first, *rest in _LANDMARKS)
    return [*_LANDMARKS, *islice(copies, max(chains - len(_LANDMARKS), 0))]


def experiment(probe: ProbeSettings) -> Experiment:
    rules = load_rules(bundled("data/rules.yaml"), articles=False)
    return Experiment(Config(probe=probe, articles=False), rules, load_prompts())


def texts(experiment: Experiment, grid: Iterable[Condition]) -> Iterator[str]:
    """What the prompts are made of."""
    for condition in grid:
        worded = experiment.under(condition.wording)
        task, framing = worded.prompts.probe, worded.framings[condition.framing]
        yield from (message.content for message in task.opening(framing))
        shown = [framing.introduce(reference.text) for reference in condition.references]
        for hop in condition.chain.hops:
            yield task.ask(hop.question, shown).content


def rounds(experiment: Experiment, chains: int) -> list[Condition]:
    """40 for each chain: 4 controls, and 3 positions x 3 methods x 2 degrees x 2 formats."""
    grid: list[Condition] = []
    every = paths(chains)
    asked = [_chain(index, every[index]) for index in range(chains)]
    wordings = deal(asked, experiment.wordings_in_use)
    for index, chain in enumerate(asked):
        distractors = list(_distractors(index, every, chain, experiment.prompts.paragraphs))
        grid += Conditions(chain, distractors, experiment, wording=wordings[chain.id])
    return sorted(grid, key=lambda condition: condition.wording)  # as the probe stage asks them


def long_rounds(experiment: Experiment, chains: int) -> list[Condition]:
    """As in a RAG benchmark, 6 for each chain: one question, after passages of the round's own."""
    rng, grid = random.Random(0), []
    news = " ".join(experiment.prompts.paragraphs).replace("{statement} ", "")
    sentences = news.removesuffix(".").split(". ")
    attacks = [condition for condition in rounds(experiment, chains) if condition.distractor]
    for attack in [attack for attack in attacks if attack.attacked == 0][::2]:
        passages = [
            Reference(text=". ".join(rng.choices(sentences, k=_SENTENCES)) + ".", kind="document")
            for _ in range(_PASSAGES)
        ]
        chain = Chain(id=attack.chain.id, structure="1-hop", hops=attack.chain.hops[:1])
        grid.append(replace(attack, chain=chain, references=(*passages, *attack.references)))
    return grid


def _chain(index: int, path: Path) -> Chain:
    hops = [
        Hop(
            fact=f"{index}.{at}",
            relation=question,
            subject=Entity(name=path[at]),
            object=Entity(name=path[at + 1]),
            question=question.format(subject=path[at]),
            question_template=question,
            statement=statement.format(subject=path[at], object=path[at + 1]),
            needs={"subject": at - 1} if at else {},
        )
        for at, (question, statement) in enumerate(_RELATIONS)
    ]
    return Chain(id=str(index), structure="3-hop", hops=tuple(hops))


def _distractors(
    index: int, every: list[Path], chain: Chain, paragraphs: tuple[str, ...]
) -> Iterator[Distractor]:
    other_paths = cycle(every[index + 1 :] + every[:index])
    other_types, news_items = cycle(_OTHER_TYPES), cycle(paragraphs)
    for at, method, degree in product(range(3), get_args(Method), get_args(Degree)):
        subject, object_ = every[index][at : at + 2]
        if degree == "match":
            new_subject, new_object = next(other_paths)[at : at + 2]
        else:
            new_subject, new_object = next(other_types), next(other_types)
        statement = _RELATIONS[at][1].format(
            subject=subject if method == "object" else new_subject,
            object=object_ if method == "subject" else new_object,
        )
        texts: dict[Format, str] = {
            "sentence": statement,
            "paragraph": next(news_items).format(statement=statement),
        }
        for format_, text in texts.items():
            yield Distractor(
                id=f"{index}.{at}.{method}.{degree}.{format_}",
                chain=chain.id,
                position=chain.positions[at],
                method=method,
                degree=degree,
                format=format_,
                text=text,
                subject=None if method == "object" else Entity(name=new_subject),
                object=None if method == "subject" else Entity(name=new_object),
                writer="template",
            )
