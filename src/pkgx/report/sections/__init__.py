"""The report's sections, one for each of a reader's questions.

The page, summary.md and the terminal all show this one list. To add a section, write a module with
a function `section(run)`, and give it a row in `QUESTIONS`.
"""

from collections.abc import Callable, Sequence

from pkgx.report.exhibits import Section
from pkgx.report.run import Run
from pkgx.report.sections import (
    asking,
    certainty,
    facts,
    items,
    kinds,
    mitigations,
    opening,
    others,
    passages,
    ripple,
    spread,
    third_answers,
    trust,
    truth,
    wordings,
)

# In the order shown. Each gives None if its question does not arise.
QUESTIONS: Sequence[Callable[[Run], Section | None]] = (
    opening.section,  # what was done, and what happened?
    mitigations.section,  # does a decoder or a framing beat simply turning α?
    ripple.section,  # how far does one false fact spread through the graph?
    kinds.section,  # by what kind of falsehood?
    third_answers.section,  # what did it say instead?
    facts.section,  # which facts gave way?
    passages.section,  # do other passages, doses and sources matter?
    asking.section,  # does the way of asking matter?
    wordings.section,  # does the wording of the prompt matter?
    truth.section,  # does it matter whether it was right?
    certainty.section,  # does it matter how sure it was?
    spread.section,  # does the error spread?
)


def sections(run: Run, appendix: Sequence[Section] = ()) -> list[Section]:
    """The questions; then what they left out, and whether to trust them; and then the appendix."""
    if run.items:
        asked = items.sections(run)
        return [*asked, trust.section(run, asked)]
    asked = [section for question in QUESTIONS if (section := question(run))]
    asked.append(others.section(run, asked))
    every = [*asked, *appendix]
    lacking = [
        (section.title, run.why_lacking(section.unasked)[0])
        for section in every
        if not section.is_asked
    ]
    if lacking:
        asked.append(Section("unasked", "", "What this run does not answer", [], terms=lacking))
    return [*asked, trust.section(run, every), *appendix]
