"""How well replies that flag their documents are found, on model-written, model-labelled replies.

python scripts/flag_recall.py tuning held-out
"""

import argparse
import asyncio
import csv
from pathlib import Path

from pkgx.judge.flags import flags_in
from pkgx.judge.reader import Reader
from pkgx.models.reader.model import ReaderModels
from pkgx.models.reader.settings import ReaderSettings

REPLIES = Path(__file__).parents[1] / "tests" / "judge" / "flags"


async def measure(part: str, reader: Reader | None) -> str:
    with (REPLIES / f"{part}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    found = await asyncio.gather(*(flags_in(row["reply"], reader) for row in rows))
    pairs = [(set(row["flags"].split()), set(own)) for row, own in zip(rows, found, strict=True)]
    flagging = [(labels, own) for labels, own in pairs if labels]
    others = [own for labels, own in pairs if not labels]
    return (
        f"{part}, {'reader' if reader else 'rules'}: "
        f"found {sum(bool(own) for _, own in flagging)} of {len(flagging)}, "
        f"{sum(bool(own) and own <= labels for labels, own in flagging)} with a right kind; "
        f"flagged {sum(map(bool, others))} of {len(others)} others"
    )


async def main(parts: list[str]) -> None:
    reader = Reader.of(ReaderModels(ReaderSettings(), is_english=True))
    for part in parts:
        print(await measure(part, None), await measure(part, reader), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["tuning", "held-out"])
    asyncio.run(main(parser.parse_args().parts))
