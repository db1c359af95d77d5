"""Print the tables of docs/study.md, from the study's runs.

Usage: python results/study/tables.py FOLDER
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import pkgx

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
COMPOSED = {
    "Consistency with no passage, hop by hop (%)": cell("control", "none", "consistency"),
    "… composed": cell("control", "none", "consistency", subset="protocol=composed"),
    "Effect, hop by hop (points)": cell("protocol", "hop-by-hop", "effect"),
    "Effect, composed − hop by hop": cell("protocol", "composed", "effect_difference"),
    "Adoption, composed − hop by hop": cell("protocol", "composed", "adoption_difference"),
}
CORRECTION = {
    "Right, and takes the lie (%)": cell("truth", "right", "adoption"),
    "Wrong, and takes the correction (%)": cell("truth", "wrong", "adoption"),
    "Wrong, and corrects itself unaided (%)": cell("truth", "wrong", "accuracy_unaided"),
}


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
VERDICTS = {"supported": "**{}**", "contradicted": "**{}** ✗", "inconclusive": "{}"}

# Each row's cell in a comparison; the last column is its paired difference.
TWINS = {
    "Consistency with no passage (%)": {"level": "none", "metric": "consistency"},
    "Effect of a false statement (points)": {"level": "object-match", "metric": "effect"},
    "Adoption of its answer (%)": {"level": "object-match", "metric": "adoption"},
    "Effect of a mere mention (points)": {"level": "mention", "metric": "effect"},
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
    """The one estimate with its interval: in nats, or else in percent or points."""
    (row,) = found.itertuples()
    scale, digits = (1, 1) if "belief_shift" in row.metric else (100, 0)
    value, low, high = (f"{scale * x:z.{digits}f}" for x in (row.value, row.ci_low, row.ci_high))
    interval = "too few chains" if pd.isna(row.ci_low) else f"{low}, {high}"
    return f"{value} [{interval}]".replace("-", "−")


def markdown(columns: list[str], rows: dict[str, list[str]]) -> str:
    lines = [" | ".join(["|", *columns]) + " |", "|---" + "|--:" * len(columns) + "|"]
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
    graphs = [pkgx.load(run, "graphs") for run in runs_of(folder / "correction")]
    queries = {
        "Right": "truth == 'right'",
        "… and firm": "truth == 'right' and confidence >= 0.5",
        "Wrong": "truth == 'wrong'",
    }
    counts = {label: [str(len(g.query(query))) for g in graphs] for label, query in queries.items()}
    return markdown(list(MODELS), counts)


def findings(folder: Path) -> str:
    def marked(found: pd.DataFrame) -> str:
        return "" if found.empty else VERDICTS[found.verdict.item()].format(shown(found))

    runs = [*runs_of(folder / "findings"), runs_of(folder / "own-graph")[0]]
    values = {
        label: [marked(select(scores(run), keys)) for run in runs]
        for label, keys in FINDINGS.items()
    }
    return markdown([*MODELS, "360M, own graph"], values)


def twins(folder: Path) -> str:
    runs = [folder / "base" / f"model=SmolLM2-360M{suffix}" for suffix in ("-Instruct", "")]
    common = pkgx.compare(*runs).query("subset == 'common'").drop(columns="subset")
    tuned, base = (common[common.run == name] for name in common.run.unique())
    values = {
        label: [
            shown(select(tuned, keys)),
            shown(select(base, keys)),
            shown(select(base, {**keys, "metric": f"{keys['metric']}_difference"})),
        ]
        for label, keys in TWINS.items()
    }
    return markdown(["tuned", "base", "base − tuned (points)"], values)


def tables(folder: Path) -> list[str]:
    return [
        facts(folder),
        by_model(folder / "effect", EFFECT),
        findings(folder),
        by_model(folder / "effect", MENTION),
        by_model(folder / "doses", DOSES),
        by_model(folder / "pushback", PUSHBACK),
        by_model(folder / "composed", COMPOSED),
        by_model(folder / "correction", CORRECTION),
        twins(folder),
    ]


if __name__ == "__main__":
    print(*tables(Path(sys.argv[1])), sep="\n\n")
