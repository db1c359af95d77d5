"""What the user is told about a table: skipped rows, doubts, and how it was read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.inputs.grids.grid import Problem, some_numbers

SKIPPED_FILE = "inputs/skipped-rows.txt"

_SHOWN = 5
_ALWAYS_FEW = 3  # bad rows, in a table too small for a share to mean much


@dataclass
class Notes:
    path: Path
    unit: str = "line"
    rows: int = 0
    guesses: str = ""  # for a refusal, whose cause may be a wrong guess
    skipped: list[Problem] = field(default_factory=list)
    doubts: dict[str, list[Problem]] = field(default_factory=dict)  # rows that are kept, by kind
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def skip(self, line: int, cause: object) -> None:
        self.skipped.append(Problem(line, str(cause)))

    def doubt(self, sentence: str, line: int, example: str) -> None:
        found = self.doubts.setdefault(sentence, [])
        if not found or found[-1].line != line:
            found.append(Problem(line, example))

    def refusal(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {line}: {message}")

    def refuse_if_many_skipped(self, share: float) -> None:
        bad = len(self.skipped)
        few = min(_ALWAYS_FEW, (self.rows - 1) // 2) if share else 0
        if bad == self.rows or bad > max(few, share * self.rows):
            listed = f"\n{self.path}, ".join(self.skipped_rows()[:_SHOWN])
            raise InputError(
                f"{self.path}, {listed}\nBad rows: {bad:,} of {self.rows:,}, which is too "
                f"many to skip (table.max_skipped is {share:g}). {self.guesses}".rstrip()
            )

    def skipped_rows(self) -> list[str]:
        return [f"{self.unit} {line}: {cause}" for line, cause in sorted(self.skipped)]

    def all_warnings(self) -> Iterator[str]:
        if listed := self.skipped_rows():
            yield f"Skipped {len(listed):,} of the table's {self.rows:,} rows; see {SKIPPED_FILE}."
            yield from (f"Skipped {row}" for row in listed[:_SHOWN])
        yield from self.warnings
        for sentence, found in self.doubts.items():
            lines = some_numbers(sorted({line for line, _ in found}), _SHOWN)
            where = f"{len(found):,} rows ({self.unit}s {lines})"
            where = where if len(found) > 1 else f"{self.unit} {lines}"
            yield f"In {where}: {sentence.format(repr(found[0].cause[:80]))}"
