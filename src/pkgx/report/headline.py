"""The headline table."""

from pkgx.records import Score
from pkgx.store.folder import RunFolder
from pkgx.terminal import columns


def headline_text(folder: RunFolder) -> str:
    rows = [["reference", "consistency", "n"]]
    for cell in folder.read(Score):
        is_default = cell.structure == "all" and not cell.framing and not cell.subset
        if is_default and cell.metric == "consistency" and cell.factor in ("control", "kind"):
            rows.append([f"{cell.level} {cell.format}", f"{cell.value:.1%}", str(cell.n)])
    return f"{folder.manifest.subject}\n{columns(rows)}"
