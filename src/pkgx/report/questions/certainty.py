"""Does it matter how sure the model was?"""

from collections.abc import Iterator

from pkgx.design.addresses import Address
from pkgx.report import effects, facts
from pkgx.report.exhibits import Section
from pkgx.report.prose import Prose, paragraphs, say
from pkgx.report.questions.comparing import ends
from pkgx.report.run import Run
from pkgx.scoring.curves import PRIOR_BINS


def section(run: Run) -> Section:
    firm = facts.firm_table(run.cells, run.chains.values())
    return Section(
        "certainty",
        "Confidence",
        "Does it matter how sure it was?",
        [effects.adoption_curve(run)],
        folded=[firm],
        summarised=[firm],
        answer=paragraphs(_answer(run)),
        unasked=" ".join(run.gaps("prior", "new object") or firm.gaps) or "No attack landed.",
    )


def _answer(run: Run) -> Iterator[Prose]:
    at = Address("all", "prior", "", "adoption", method="object")
    bins = [one for bin in PRIOR_BINS if (one := run.cells[at._replace(level=bin)])]
    # A bin at either end often holds a fact or two, which would be a poor answer.
    sound = [one for one in bins if one.ci_low is not None]
    labelled = [
        (f"on facts that had a confidence of {one.level}", one)
        for one in (sound if len(sound) > 1 else bins)
    ]
    if len(labelled) > 1:
        yield from ends(labelled[0], labelled[-1])
    else:
        yield say("This run cannot tell: it has no attacks on both surer and less sure facts.")
    if run.lead:
        yield from facts.firm_sentence(run.lead)
