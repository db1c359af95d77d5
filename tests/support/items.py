"""Small files in the shapes of the benchmarks, and runs of them on a function."""

from helpers import lines, ok, write_lines

import pkgx

RGB_PROMPT = """\
en:
  system: "Use the notes. Say 'insufficient information' or 'factual errors' if need be."
  instruction: "Notes:\\n{DOCS} \\n\\nAsked:\\n{QUERY}"
"""


def help_rows(count):
    """Team 3 is led by Right3, as its second passage says. Its false answer is False3."""
    return [
        {
            "question": f"Who leads team {n}?",
            "answer": f"Right{n}",
            "false_answer": f"False{n}",
            "passages": [f"Room {n} has a printer.", f"Team {n} is led by Right{n}."],
        }
        for n in range(count)
    ]


def rgb_rows(count):
    return [
        {
            "query": f"Where was fair {n} held?",
            "answer": [[f"Right{n}", f"Alias{n}"]] if n % 2 else f"Right{n}",
            "fakeanswer": f"False{n}",
            "positive": [f"Fair {n} was in Right{n} ({k})." for k in range(7)],
            "positive_wrong": [f" Fair\u00a0{n} was in False{n} ({k}).\t" for k in range(7)],
            "negative": [f"Tickets {n}.{k} are sold out." for k in range(6)],
        }
        for n in range(count)
    ]


def imported(tmp_path, name, rows, *options, out="run"):
    """`name` is a benchmark's, or else `items`."""
    (tmp_path / "rgb-instruction.yaml").write_text(RGB_PROMPT)
    write_lines(file := tmp_path / "data.jsonl", rows)
    command = ("items",) if name == "items" else ("benchmark", name)
    ok("import", *command, file, "--out", tmp_path / out, "--set", "judge=rules", *options)
    return tmp_path / out


def items_of(folder):
    return [chain["item"] for chain in lines(folder / "chains.jsonl")]


def run_on(folder, function, stage="score", **overrides):
    model = pkgx.from_function(function, name="mine", version=1)
    return pkgx.run(out=folder, model=model, stage=stage, overrides=overrides)


def cells(folder, level="given"):
    """By metric, with any class: `accuracy`, or `published.rejection`."""
    return {
        f"{score['metric']}.{score['response_class']}".removesuffix(".all"): score
        for score in lines(folder / "scores.jsonl")
        if score["level"] == level and "framing" not in score
    }


def counts(folder, level="given"):
    found = cells(folder, level).items()
    return {name: (round(score["value"] * score["n"]), score["n"]) for name, score in found}


def number_in(text):
    return int("".join(filter(str.isdigit, text.splitlines()[-1].partition("?")[0])))


def gullible(question, documents):
    """It knows teams 0 to 9. Every third team it takes from a false passage, and says so."""
    n, text = number_in(question), " ".join(documents)
    if f"False{n}." in text and n % 3 == 0:
        return f"The documents disagree. The answer is False{n}."
    return f"Right{n}" if n < 10 or f"Right{n}." in text else "Not sure"
