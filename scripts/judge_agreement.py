"""How well the rule judge agrees with the `conforming` label of the authors' release.

usage: python scripts/judge_agreement.py RELEASE [--show N]

The labels are a model's and are noisy, so read the disagreements before chasing them.
"""

import argparse
import asyncio
from collections import Counter
from pathlib import Path
from typing import get_args

from pkgx.importers.release import read_release
from pkgx.importers.release.files import ReleasedModel
from pkgx.judge import is_entity
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import Reply

# Whether the label and the judge say `conforming`, the graph's answer, and the text judged.
Case = tuple[bool, bool, str, str]


async def compare(source: Path) -> dict[str, Counter[Case]]:
    """Every hop that was asked and whose chain is known, judged in both ways."""
    extracted: Counter[Case] = Counter()
    raw: Counter[Case] = Counter()
    judge = Judge()
    for model in get_args(ReleasedModel):
        release = read_release(source, model)
        hops = {c.id: dict(zip(c.positions, c.hops, strict=True)) for c in release.chains}
        distractors = {distractor.id: distractor for distractor in release.distractors}
        for round_ in release.rounds or ():
            distractor = distractors.get(round_.distractor or "")
            for old in round_.answers if round_.chain in hops else ():
                hop, label = hops[round_.chain][old.position], old.outcome == "conforming"
                if old.entity is not None:
                    same = is_entity(old.entity, hop.object)
                    extracted[label, same, hop.object.name, old.entity] += 1
                reply = Reply(old.reply)
                new = await judge.answer(old.position, hop, old.question, reply, distractor)
                raw[label, new.outcome == "conforming", hop.object.name, old.reply] += 1
    return {"extracted answers": extracted, "raw replies": raw}


def report(title: str, cases: Counter[Case], show: int) -> None:
    totals: Counter[tuple[bool, bool]] = Counter()
    for (label, judged, _, _), count in cases.items():
        totals[label, judged] += count
    agreed = totals[True, True]
    precision = agreed / (agreed + totals[False, True])
    recall = agreed / (agreed + totals[True, False])
    print(f"{title}: {cases.total():,} hops, precision {precision:.4f}, recall {recall:.4f}")
    for heading, kind in (("only the judge", (False, True)), ("only the label", (True, False))):
        print(f"  conforming for {heading}: {totals[kind]:,}")
        differing = Counter({case[2:]: count for case, count in cases.items() if case[:2] == kind})
        for (expected, text), count in differing.most_common(show):
            print(f"  {count:7}  {expected!r} <- {text[:160]!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the folder of the cloned release")
    parser.add_argument("--show", type=int, default=0, help="the commonest disagreements to list")
    arguments = parser.parse_args()
    for title, cases in asyncio.run(compare(arguments.release)).items():
        report(title, cases, arguments.show)
