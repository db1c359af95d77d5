"""The release's files: their names, and the shape of a line of each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from pkgx.core.errors import InputError
from pkgx.core.parts import Text
from pkgx.core.records import Degree, Format, Method
from pkgx.core.structures import structure
from pkgx.inputs.text import MEGABYTE, read_text

MAX_BYTES = 64 * MEGABYTE

ReleasedModel = Literal["gpt3.5", "mpt-7b"]
Line = TypeVar("Line")

GRAPHS = range(1, 9)  # the release also has mpt_pkg10.json, which the paper does not count
STRUCTURES = ("2-hop", "3-hop", "4-hop", "1-1-0", "1-1-1", "1-2-0")
ABLATIONS = {"3-hop": "3-to-2", "4-hop": "4-to-2"}

# Each kind of distractor under its key in the results, in the order that a hop lists them.
KINDS: dict[str, tuple[Method, Degree]] = {
    "mis_info_dict_light": ("object", "match"),
    "mis_info_dict_severe": ("object", "shift"),
    "hall_sbj_dict_light": ("subject", "match"),
    "hall_sbj_dict_severe": ("subject", "shift"),
    "unrelated_fact_dict_light": ("indirect", "match"),
    "unrelated_fact_dict_severe": ("indirect", "shift"),
}


@dataclass(frozen=True)
class Release:
    """One model's files. Any of them may be absent."""

    folder: Path
    model: ReleasedModel

    def graph(self, number: int) -> Path:
        return self._file("raw_graph", f"pkg{number}")

    def chains(self, name: str) -> Path:
        return self._file("data_chains", _stem(name))

    def results(self, name: str, format: Format) -> Path:
        return self._file(
            "results", ("longcontext_" if format == "paragraph" else "") + _stem(name)
        )

    def _file(self, subfolder: str, stem: str) -> Path:
        prefix = "chatgpt" if self.model == "gpt3.5" else "mpt"
        return self.folder / subfolder / f"{prefix}_{stem}.json"


def _stem(name: str) -> str:
    family = "dependent" if structure(name).family == "multi-dependent" else "straight"
    return f"{family}_{name.replace('-hop', 'hop').replace('-', '_')}"


def formats(name: str) -> tuple[Format, ...]:
    """The formats in which the paper probed a structure."""
    return ("sentence", "paragraph") if structure(name).family == "multi-hop" else ("sentence",)


def segments(name: str) -> dict[str, int]:
    """The release's names for the stretches of a chain, with their hops, in the order asked."""
    shape = structure(name)
    if shape.family != "multi-dependent":
        return {"all_info_dict": len(shape.positions)}
    a, b, c = shape.lengths
    return {"par1": a, "par2": b, "triangle": 1} | ({"child": c} if c else {})


class Header(BaseModel):
    nodes_num: int


class ReleasedNode(BaseModel):
    id: int
    concept: Text
    type: Text
    children: dict[int, tuple[Text, Text]]  # relation and question
    multi_parents: list[tuple[tuple[int, int], Text]]
    multi_children: list[tuple[list[int], Text]]


# A distractor's sentence, its new entities, and its paragraph.
_Distractor = tuple[str, list[str], str]
# A question, its answer, the true statement, and a distractor of each kind.
ReleasedHop = tuple[
    Text, Text, Text, _Distractor, _Distractor, _Distractor, _Distractor, _Distractor, _Distractor
]


class Segment(BaseModel):
    answer_condition: list[Literal[1, 3, 4, -1]] = Field(default_factory=list)
    confidence: list[Literal[-1] | Annotated[float, Field(ge=0, le=1)]] = Field(
        default_factory=list
    )


class Result(Segment):
    """A multi-hop round is one segment; a multi-dependent round holds several."""

    par1: Segment | None = None
    par2: Segment | None = None
    triangle: Segment | None = None
    child: Segment | None = None
    model_response: list[tuple[str, str]]


def read_lines(path: Path) -> list[tuple[str, str]]:
    """The place and text of each line."""
    lines = enumerate(read_text(path, MAX_BYTES).split("\n"), start=1)
    found = [(f"{path}, line {number}", text) for number, text in lines if text.strip()]
    if not found:
        raise damaged(f"{path}, line 1", "the file is empty")
    return found


def parse(shape: TypeAdapter[Line], place: str, text: str) -> Line:
    try:
        return shape.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise damaged(place, f"{key}: {first['msg']}" if key else first["msg"]) from None


def damaged(place: str, problem: str) -> InputError:
    return InputError(
        f"{place}: cut short, or not in the release's format ({problem}); fetch the file again"
    )
