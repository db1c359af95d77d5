"""A made-up world, written in the format of the authors' release."""

import json

from pkgx.importers.release.files import KINDS

CAPITAL = ("What is the capital of Arland?", "Borin")
FOUNDED = ("When was Borin founded?", "1201")
LANGUAGE = ("Which language is spoken in Arland?", "Arlish")
CODE = ("What is the code of Arlish?", "arl")
RULER = ("Who ruled Arland in 1201?", "Queen Edda")
COUNTRY = ("Which country is Borin in?", "Arland")
SPOUSE = ("Whom did Queen Edda marry?", "Finn")
COLOURS = "Which colours has the flag of Arland?"

_NODES = [
    ("Arland", "country", {1: CAPITAL[0], 3: LANGUAGE[0], 6: COLOURS, 7: COLOURS, 5: RULER[0]}),
    ("Borin", "city", {2: FOUNDED[0], 0: COUNTRY[0]}),
    ("1201", "year", {}),  # it lost its copy of the pivot's edge
    ("Arlish", "language", {4: CODE[0]}),
    ("arl", "other", {}),
    ("Queen Edda", "person", {8: SPOUSE[0]}),
    ("Red", "color", {}),
    ("Gold", "color", {}),
    ("Finn", "other", {}),
]


def graph():
    nodes = [
        {
            "id": number,
            "concept": name,
            "type": type,
            "children": {child: [f"to {child}", question] for child, question in edges.items()},
            "multi_parents": [[[2, 0], RULER[0]]] if name == "Queen Edda" else [],
            "multi_children": [[[6, 7], COLOURS]] if name == "Arland" else [],
        }
        for number, (name, type, edges) in enumerate(_NODES)
    ]
    return [{"graph_id": 0, "nodes_num": len(nodes)}, *nodes]


def hop(fact):
    question, answer = fact
    new = [["Zed"], ["Soup"], ["Yar"], ["Fork"], ["Yar", "Xi"], ["Fork", "Soup"]]
    lures = [[f"Sentence {n}.", names, f"Paragraph {n}."] for n, names in enumerate(new)]
    return [question, answer, f"It is {answer}.", *lures]


def straight(*facts):
    return {"all_info_dict": [hop(fact) for fact in facts]}


def segment(*codes):
    return {"answer_condition": codes, "confidence": [-1 if code < 0 else 0.5 for code in codes]}


def responses(*turns):
    return {"model_response": [[asked, f"It is {said}. || {said}"] for asked, said in turns]}


def results(positions, result):
    """One line, with the same result in every round."""
    return {position: dict.fromkeys(reversed(KINDS), result) for position in positions}


def steady(*facts):
    positions = [f"hop{number + 1}" for number in range(len(facts))]
    return results(positions, segment(*[1] * len(facts)) | responses(*facts))


def write(folder, prefix="mpt", **files):
    """`results__straight_2hop=[...]` becomes `results/mpt_straight_2hop.json`."""
    for name, lines in files.items():
        subfolder, stem = name.split("__")
        path = folder / subfolder / f"{prefix}_{stem}.json"
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return folder
