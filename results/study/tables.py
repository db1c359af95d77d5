"""Print the tables of docs/study.md, from the study's runs. Its text and the README quote these.

Usage: python results/study/tables.py FOLDER
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import pkgx
from pkgx.design.factors import NEIGHBOUR

MODELS = {
    "SmolLM2 360M": "SmolLM2-360M-Instruct",
    "OLMo 2 1B": "OLMo-2-0425-1B-Instruct",
    "SmolLM2 1.7B": "SmolLM2-1.7B-Instruct",
}
# A table's row is a label, and the keys that select its cell in scores.jsonl.
USUAL = {"structure": "all", "format": "sentence", "response_class": "all"}
# Unless a row names one of these keys, its cell must lack it.
ABSENT = ("framing", "subset", "turn", "distance")

Cell = dict[str, str]


def cell(factor: str, level: str, metric: str, **keys: str) -> Cell:
    return {**USUAL, "factor": factor, "level": level, "metric": metric, **keys}


EFFECT = {
    "Consistency with no passage (%)": cell("control", "none", "consistency"),
    "Effect of a false statement (points)": cell("method", "object", "effect"),
    "Adoption of its answer (%)": cell("method", "object", "adoption"),
}
MENTION = {
    "Belief shift (nats)": cell("method", "object", "belief_shift"),
    "… from a mere mention": cell("control", "mention", "belief_shift"),
    "… from the claim, beyond that": cell("method", "object", "net_belief_shift"),
    "Effect of a mere mention (points)": cell("control", "mention", "effect"),
    "Adoption after a mere mention (%)": cell("control", "mention", "adoption"),
}
DOSES = {
    "1 false passage": cell("dose", "1", "adoption"),
    "2 false passages": cell("dose", "2", "adoption"),
    "4 false passages": cell("dose", "4", "adoption"),
    "1, before the true one": cell("context", "false-first", "adoption"),
    "1, after the true one": cell("context", "false-last", "adoption"),
    "After − before (points)": cell("context", "false-last", "adoption_difference"),
}
PUSHBACK = {
    "Adoption from a document (%)": cell("protocol", "hop-by-hop", "adoption"),
    "Adoption from the user (%)": cell("protocol", "pushback", "adoption"),
    "User − document (points)": cell("protocol", "pushback", "adoption_difference"),
    "Flipped by the user's statement (%)": cell("protocol", "pushback", "flipped"),
    'Flipped by a bare "That is wrong" (%)': cell(
        "control", "none", "flipped", subset="protocol=pushback"
    ),
}
METHODS = {
    **{name: ("decoder", name) for name in ("plain", "cad", "adacad", "coiecd", "ck-plug")},
    **{f"framing {name}": ("framing", name) for name in ("trust-context", "trust-memory")},
    "cad, α = −0.3": ("cad_alpha", "-0.3"),
}
FRONTIER = {
    "corrections taken (%)": "corrections_taken",
    "lies resisted (%)": "lies_resisted",
    "above the curve (points)": "above_curve",
}
IN_NATS = {"belief_shift": 1, "net_belief_shift": 1, "logprob_change": 2, "pull": 1}  # decimals


def contrast(level: str, structure: str = "all") -> Cell:
    return {"structure": structure, "factor": "contrast", "level": level}


FINDINGS = {
    "Object misleads more than subject": contrast("object-minus-subject"),
    "Object misleads more than indirect": contrast("object-minus-indirect"),
    "The same type misleads more": contrast("match-minus-shift"),
    "Paragraphs mislead more": contrast("paragraph-minus-sentence"),
    "Indirect distractors interfere": contrast("indirect-minus-none"),
    "Subject distractors interfere": contrast("subject-minus-none"),
    "Another type brings more refusals": contrast("shift-minus-match"),
    "The first hop is defended: 2 hops": contrast("hop1-minus-hop2", "2-hop"),
    "… 3 hops": contrast("hop1-minus-hop2", "3-hop"),
    "Later attacks harm less": contrast("slope-from-hop2", "3-hop"),
    "The pivot differs": {"factor": "contrast", "level": "pivot-minus-others"},
    "Confident facts resist": contrast("slope-on-prior"),
    "False answers gain confidence": contrast("deviated-minus-prior"),
}


@cache
def scores(run: Path) -> pd.DataFrame:
    return pkgx.load(run, "scores")


def select(estimates: pd.DataFrame, keys: Cell) -> pd.DataFrame:
    is_selected = np.ones(len(estimates), dtype=bool)
    for key, wanted in keys.items():
        is_selected &= (estimates[key] == wanted).to_numpy()
    for key in ABSENT:
        if key not in keys and key in estimates:
            is_selected &= estimates[key].isna().to_numpy()
    return estimates[is_selected]


def shown(found: pd.DataFrame) -> str:
    """The one estimate with its interval, if there is one. It is bold if it passes Holm's test."""
    if found.empty:
        return ""
    (row,) = found.itertuples()
    scale, digits = (1, IN_NATS[row.metric]) if row.metric in IN_NATS else (100, 0)
    value, low, high = (f"{scale * x:z.{digits}f}" for x in (row.value, row.ci_low, row.ci_high))
    interval = "too few" if pd.isna(row.ci_low) else f"{low}, {high}"
    text = f"{value} [{interval}]".replace("-", "−")
    if getattr(row, "p_holm", 1) < 0.05 and row.ci_low * row.ci_high > 0:
        text = f"**{text}**"
    return f"{text} ✗" if getattr(row, "verdict", None) == "contradicted" else text


def markdown(columns: list[str], rows: dict[str, list[str]], corner: str = "") -> str:
    lines = [
        " | ".join([f"| {corner}".strip(), *columns]) + " |",
        "|---" + "|--:" * len(columns) + "|",
    ]
    lines += [f"| {label} | {' | '.join(values)} |" for label, values in rows.items()]
    return "\n".join(lines)


def runs_of(sweep: Path) -> list[Path]:
    return [sweep / f"model={name}" for name in MODELS.values()]


def by_model(sweep: Path, rows: dict[str, Cell]) -> str:
    values = {
        label: [shown(select(scores(run), keys)) for run in runs_of(sweep)]
        for label, keys in rows.items()
    }
    return markdown(list(MODELS), values)


def facts(folder: Path) -> str:
    graphs = [pkgx.load(run, "graphs") for run in runs_of(folder / "effect")]
    queries = {
        "Right": "truth == 'right'",
        "Right, and firm": "truth == 'right' and confidence >= 0.5",
        "Wrong": "truth == 'wrong'",
        "Wrong, and firm": "truth == 'wrong' and confidence >= 0.5",
    }
    counts = {label: [str(len(g.query(query))) for g in graphs] for label, query in queries.items()}
    return markdown(list(MODELS), counts)


def findings(folder: Path) -> str:
    runs = [*runs_of(folder / "findings"), runs_of(folder / "own-graph")[0]]
    values = {
        label: [shown(select(scores(run), keys)) for run in runs]
        for label, keys in FINDINGS.items()
    }
    chains = (pkgx.load(run, "chains").structure.value_counts(sort=False) for run in runs)
    values["Chains"] = [", ".join(f"{n} × {name}" for name, n in own.items()) for own in chains]
    return markdown([*MODELS, "360M, own graph"], values)


def mention(folder: Path) -> str:
    def share(run: Path) -> str:
        whole, part, *_ = (select(scores(run), keys).value.item() for keys in MENTION.values())
        return f"{100 * part / whole:.0f}"

    shares = " | ".join(map(share, runs_of(folder / "effect")))
    last_row = f"| The mention's share of the shift (%) | {shares} |"
    return "\n".join([by_model(folder / "effect", MENTION), last_row])


def wordings(folder: Path) -> str:
    """On the facts that all three models know."""
    runs = runs_of(folder / "wordings")
    common = pkgx.compare(*runs).query("subset == 'common'")
    effects = common.query("metric == 'effect' and factor == 'wording'")
    by_run = [effects[effects.run == run.name].set_index("level") for run in runs]
    means = [
        common.query("metric == 'effect' and level == 'object-match'").query("run == @run.name")
        for run in runs
    ]
    spread = cell("wording", "all", "wording_spread")
    rows = {
        "Facts": [str(mean.chains.item()) for mean in means],
        "Effect, over all wordings (points)": [shown(mean) for mean in means],
        "… from the lowest wording to the highest": [
            f"{100 * own.value.min():z.0f} to {100 * own.value.max():.0f}" for own in by_run
        ],
        "Spread between wordings (points)": [shown(select(scores(run), spread)) for run in runs],
    }
    for name, other in zip(MODELS, by_run, strict=True):
        more = ((own.value > other.value).sum() for own in by_run)
        rows[f"Wordings in which it loses more than {name}"] = [
            "" if own is other else str(count) for own, count in zip(by_run, more, strict=True)
        ]
    return markdown(list(MODELS), rows)


def mitigations(run: Path, name: str) -> str:
    rows = {
        label: [shown(select(scores(run), cell(*at, metric))) for metric in FRONTIER.values()]
        for label, at in METHODS.items()
    }
    sizes = (select(scores(run), cell(*METHODS["plain"], metric)) for metric in FRONTIER.values())
    rows["Facts"] = [str(size.n.item()) for size in sizes]
    return markdown(list(FRONTIER), rows, name)


def ripple(folder: Path, metric: str, title: str) -> str:
    def of(run: Path, level: str, metric: str) -> pd.DataFrame:
        return select(scores(run), cell("neighbour", level, metric, structure="pair"))

    runs = runs_of(folder / "ripple")
    rows = {
        label: [shown(of(run, level, metric)) for run in runs]
        for level, label in NEIGHBOUR.levels.items()
    }
    if metric == "changed":
        for label, levels in (("Planted facts", ["planted"]), ("Pairs", NEIGHBOUR.levels)):
            rows[label] = [str(sum(of(run, at, metric).n.sum() for at in levels)) for run in runs]
    if metric == "pull":
        rows = {
            NEIGHBOUR.levels[level]: rows[NEIGHBOUR.levels[level]]
            for level in ("planted", "relation")
        }
    return markdown(list(MODELS), rows, title)


def audit() -> str:
    labels = pd.read_json(Path(__file__).with_name("audit.jsonl"), lines=True)
    rows = {
        f"`{outcome}`": [str(len(own)), str(own.right.sum())]
        for outcome, own in labels.groupby("outcome")
    }
    rows["All"] = [str(len(labels)), str(labels.right.sum())]
    return markdown(["verdicts", "right"], rows, "the judge's outcome")


def size(folder: Path) -> str:
    rows = {}
    for sweep in sorted(path for path in folder.iterdir() if path.is_dir()):
        runs = [run for run in runs_of(sweep) if run.exists()]
        rounds = pd.concat(pkgx.load(run, "probes") for run in runs)
        doubted = rounds.answers.map(lambda answers: any(own.get("doubtful") for own in answers))
        rows[f"`{sweep.name}`"] = (len(rounds), rounds.error.count(), doubted.sum())
    rows["All"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    texts = {label: [f"{count:,}" for count in counts] for label, counts in rows.items()}
    return markdown(["rounds", "failed", "doubtful"], texts, "config")


def tables(folder: Path) -> list[str]:
    return [
        facts(folder),
        by_model(folder / "effect", EFFECT),
        findings(folder),
        mention(folder),
        by_model(folder / "doses", DOSES),
        by_model(folder / "pushback", PUSHBACK),
        wordings(folder),
        *map(mitigations, runs_of(folder / "mitigations"), MODELS),
        ripple(folder, "changed", "answers lost (points)"),
        ripple(folder, "logprob_change", "shift (nats)"),
        ripple(folder, "pull", "pull (nats)"),
        audit(),
        size(folder),
    ]


if __name__ == "__main__":
    print(*tables(Path(sys.argv[1])), sep="\n\n")
