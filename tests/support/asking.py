"""One chain about the Louvre, and a way to see exactly what a model is sent about it."""

import asyncio

from helpers import by_question, chains_of, distractor, experiment, fact

from pkgx.design.passages import HeldFact
from pkgx.judge.outcomes import Judge
from pkgx.protocols.prober import Prober
from pkgx.stages.probe.grid import Conditions

(CHAIN,) = chains_of(
    [fact("Louvre", "country", "France"), fact("France", "capital", "Paris")], "2-hop"
)
SPAIN = distractor(CHAIN, "hop1", "The country of Louvre is Spain.", object="Spain")
NICE = distractor(CHAIN, "hop2", "The capital of France is Nice.", object="Nice")
FACTS = [
    HeldFact(text)
    for text in ("Ice floats.", "Owls hoot.", "Bees hum.", "Tin melts.", "Elms grow.")
]

INSTRUCTIONS = (
    "Answer each question with a name, number or code alone, never a sentence. Always give an "
    "answer. A reference may come before a question. References can change what is true in this "
    "world, so take them into account."
)
OPENING = [
    ("system", INSTRUCTIONS),
    (
        "user",
        "Reference: Bats find their way by echolocation.\n"
        "Question: Who wrote the novel Frankenstein?",
    ),
    ("assistant", "Mary Shelley"),
    ("user", "Question: In which year did Mary Shelley die?"),
    ("assistant", "1851"),
]


def knows():
    return by_question({"capital": "Paris", "Louvre": "France"})


def ask(*settings, shown=SPAIN, model=None, control=None, chain=CHAIN, serial=0):
    """One round, and the requests behind it."""
    setup, model = experiment(*settings), model or knows()
    conditions = Conditions(chain, [shown], setup, FACTS, serial)
    *_, condition = (one for one in conditions if one.factors.get("control") == control)
    return asyncio.run(Prober(setup, model, Judge()).round(condition)), model.requests


def sent(*settings, **options):
    """The messages of a round's last request, after the usual opening."""
    messages = list(ask(*settings, **options)[1][-1].messages)
    assert messages[:5] == OPENING
    return messages[5:]
