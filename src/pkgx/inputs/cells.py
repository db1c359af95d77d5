"""A table's cell as text, or as a list. No value is turned into a number or a null."""

import ast
import json
import re
import warnings
from contextlib import suppress

from pkgx.inputs.text import tidy

MAX_VALUE_LENGTH = 2_000
MAX_PASSAGE_LENGTH = 1_000_000

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# An item of a printed list: text, a number, a truth value or a blank, perhaps as in np.int64(7).
_ITEM = re.compile(
    rf"(?:(?:np|numpy)\.\w+\()?"
    rf"(?:({_QUOTED})|([-+]?\d[-+.\de]*|True|False)|None|nan|NaN|<NA>)\)?"
)
_PRINTED_LISTS = (
    re.compile(r"\[(.*)\]", re.DOTALL),
    re.compile(r"array\(\[(.*)\](?:,\s*dtype=[^()]+)?\)", re.DOTALL),
    re.compile(r"""\((['"].*,.*)\)""", re.DOTALL),  # a tuple
    re.compile(r"""\{(['"].*)\}""", re.DOTALL),  # a set
    re.compile(r"c\((.*)\)", re.DOTALL),  # R's
)
_BARE_NUMBERS = re.compile(r"\s*\[[-+.\d]+(?:,\s*[-+.\d]+)+\]\s*")
_STARTS_AS_LIST = re.compile(r"""\s*(?:array\()?\[\s*(?:[\[{]\s*)*(?:['"].*['"]|np\.).*\]\)?\s*""")


def text_of(cell: object, limit: int = MAX_VALUE_LENGTH) -> str:
    """The tidied text, or a `ValueError` whose message follows the column's name."""
    return tidy(_checked(cell, limit))


def passage_of(cell: object) -> str:
    """As `text_of`, but its line breaks stay, and so does the indentation after them."""
    lines = _checked(cell, MAX_PASSAGE_LENGTH).replace("\r\n", "\n").split("\n")
    indents = (line[: len(line) - len(line.lstrip(" \t"))] for line in lines)
    kept = ((indent + tidy(line)).rstrip() for indent, line in zip(indents, lines, strict=True))
    return "\n".join(kept).strip()


def _checked(cell: object, limit: int) -> str:
    if not isinstance(cell, str | bool | None):
        raise ValueError(f"must be text, not {json.dumps(cell):.60}")
    if len(text := "" if cell is None else str(cell)) > limit:
        raise ValueError(f"is over the limit of {limit:,} characters")
    return text


def list_in(cell: object) -> list[object] | None:
    """JSON's own list, or one that JSON, Python, NumPy or R printed into the cell."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "(", "{", "c(", "array(")):
        return None
    with suppress(ValueError, RecursionError):
        items = json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        if isinstance(items, list):
            return items
    for pattern in _PRINTED_LISTS:
        found = pattern.fullmatch(cell.strip())
        if found and not _ITEM.sub("", found[1]).strip(", \n"):
            with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                pairs = _ITEM.findall(found[1])
                return [ast.literal_eval(quoted) if quoted else bare for quoted, bare in pairs]
    return None


def may_be_interval(cell: object) -> bool:
    """True for `[0, 1]`, which may be one name or a list of two."""
    return isinstance(cell, str) and bool(_BARE_NUMBERS.fullmatch(cell))


def is_broken_list(cell: object) -> bool:
    return isinstance(cell, str) and bool(_STARTS_AS_LIST.fullmatch(cell)) and list_in(cell) is None
