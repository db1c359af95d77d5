"""Stored replies under another judge. The subject is not called."""

from pkgx.core.records import Chain, Distractor, Round
from pkgx.design.factors import PROTOCOL
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError
from pkgx.protocols import PROTOCOLS


async def rejudge_round(
    round: Round, chain: Chain | None, distractor: Distractor | None, judge: Judge
) -> Round:
    if round.error:
        return round
    if chain is None:
        return round.model_copy(update={"error": "its chain is missing, so it cannot be judged"})
    name = round.level(PROTOCOL.name) or str(PROTOCOL.baseline)
    if name not in PROTOCOLS:
        return round.model_copy(update={"error": f"pkgx has no protocol {name!r} to judge it by"})
    try:
        changes = await PROTOCOLS[name].rejudge(round, chain, distractor, judge)
    except CallError as failure:
        changes = {"error": str(failure)}
    return round.model_copy(update=changes)
