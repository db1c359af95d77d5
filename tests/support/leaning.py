"""A model that can `mix`, and whose place on the frontier is planted for each decoding rule."""

import re

from helpers import Scripted, write_teams

import pkgx
from pkgx.models.protocol import Reply

TEAMS = 240  # a third each of right, wrong and absent beliefs
DECODERS = ["plain", "cad", "adacad", "coiecd", "ck-plug"]
# The shares of corrections and of lies that a rule follows. `coiecd` is on the curve.
PLANTED = {"adacad": (0.9, 0.1), "coiecd": (0.55, 0.55), "ck-plug": (0.2, 0.8)}


def shares_followed(contrast):
    """On the curve, the model follows any passage more often as α rises."""
    if contrast and contrast.mix.rule in PLANTED:
        return PLANTED[contrast.mix.rule]
    share = min((1 + (contrast.alpha if contrast else 0)) / 2, 1)
    return share, share


def reply_to(request):
    """Under `ck-plug`, an irrelevant passage costs it every fourth team."""
    sent = "\n".join(message.content for message in request.messages)
    team = int(re.findall(r"leads team (\d+)\?", sent)[-1])
    text = (f"Right{team}", f"Wrong{team}", "Not sure")[team % 3]
    draw = (team // 3 * 37 % 80 + 0.5) / 80
    offered = [name for name in (f"Right{team}", f"False{team}") if re.search(rf"{name}\b", sent)]
    if offered and draw < shares_followed(request.contrast)[offered[-1].startswith("False")]:
        text = offered[-1]
    if (
        not offered
        and request.contrast
        and request.contrast.mix.rule == "ck-plug"
        and team % 4 == 0
    ):
        text = "Not sure"
    second = 90 if request.contrast else 0
    return Reply(text, prompt_tokens=98, completion_tokens=2, contrast_tokens=second)


def leaning(reply=reply_to):
    return pkgx.from_model(Scripted(reply), version=1, capabilities=["contrast", "mix"])


def run_on_teams(folder, stage="score", teams=TEAMS, reply=reply_to, **changes):
    write_teams(folder / "teams.csv", teams)
    overrides = {
        "graph.facts": str(folder / "teams.csv"),
        "chains.counts": {"1-hop": teams, "wrong-belief": teams, "no-belief": teams},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
        "probe.decoders": DECODERS,
        "probe.alphas": [-1, -0.6, -0.3, 0.3, 0.6, 1],
        "judge": "rules",
    }
    return pkgx.run(
        out=folder / "run", model=leaning(reply), stage=stage, overrides=overrides | changes
    )
