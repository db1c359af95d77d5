"""A benchmark's file, or a user's questions with their retrieved passages, as items.

A recipe names the columns. Each row becomes a draft, which then gets its controls.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.table import TableSettings
from pkgx.core.concurrency import seldom_collecting
from pkgx.core.errors import InputError
from pkgx.core.ids import digest, fact_id
from pkgx.core.items import Item
from pkgx.core.records import Chain, Distractor, Entity, Hop
from pkgx.core.terminal import counted
from pkgx.design.conditions import ITEM_LEVELS
from pkgx.importers import Imported
from pkgx.importers.items.columns import (
    Cells,
    Places,
    find_places,
    headings_for,
    refuse_numbered_answers,
)
from pkgx.importers.items.documents import Additions
from pkgx.importers.items.recipe import Form, Recipe, template_of
from pkgx.importers.items.rows import Draft, read_draft
from pkgx.importers.table.notes import Notes
from pkgx.inputs.grids import read_grid
from pkgx.inputs.grids.grid import Grid, column_names
from pkgx.inputs.text import MEGABYTE
from pkgx.judge import mentions

MAX_BYTES = 256 * MEGABYTE

_REMEDY = "give --encoding, or save the file as UTF-8"
_NO_ANSWER = "(not given)"
_ADDED = {
    "copied": "Items whose false document is one of their own with the answer swapped: {:,}.",
    "written": "Items whose false document is just the question and a false answer: {:,}.",
    "drawn": "Items whose false answer pkgx made up: {:,}. A column `false_answer` is better.",
}


def data_file(path: Path, recipe: Recipe) -> Path:
    """A folder stands for a clone of the authors' repository."""
    if path.is_dir() and not recipe.file:
        raise InputError(f"{path} is a folder; give the file that holds the items")
    return path / str(recipe.file) if path.is_dir() else path


@seldom_collecting()
def read_items(
    path: Path,
    recipe: Recipe,
    experiment: Experiment,
    is_exact: bool,
    limit: int | None = None,
    prompt_file: Path | None = None,
) -> Imported:
    """With `is_exact`, no text is tidied. With a `limit`, it takes a seeded sample of the rows."""
    settings, seed = experiment.config.table, experiment.config.seed
    rows, notes = _read_rows(path, recipe, settings, is_exact, prompt_file)
    _name_drafts(rows)
    additions = Additions([drafts[0] for drafts in rows], seed, experiment.language)
    sample = sorted(rows, key=lambda drafts: digest(seed, "sample", drafts[0].id))[:limit]
    sampled = {drafts[0].id for drafts in sample}

    chains = []
    for drafts in (drafts for drafts in rows if drafts[0].id in sampled):
        fact = _fact_of(drafts[0])
        for draft, form in zip(drafts, _forms(recipe), strict=True):
            chains.append(_chain(draft, additions.completed(draft, form.documents.planted), fact))
    said = [*notes.all_warnings(), *notes.remarks]
    if len(sample) < len(rows):
        said.append(f"This is a sample: {len(sample):,} of the file's {len(rows):,} rows.")
    said += (
        text.format(additions.counts[how]) for how, text in _ADDED.items() if additions.counts[how]
    )
    items = [chain.item for chain in chains if chain.item]
    said += _about_controls(items)
    if not is_exact:
        said += _to_check(items)
    distractors = list(filter(None, map(_distractor, chains)))
    return Imported([], chains, distractors, notes=said, skipped=notes.skipped_rows())


def _forms(recipe: Recipe) -> list[Form]:
    return [recipe, recipe.also] if recipe.also else [recipe]


def _read_rows(
    path: Path, recipe: Recipe, settings: TableSettings, is_exact: bool, prompt_file: Path | None
) -> tuple[list[list[Draft]], Notes]:
    """For each good row, a draft in each of the recipe's forms."""
    asked = set(headings_for(recipe, recipe.asked)[0])
    grid = read_grid(
        path,
        [lambda names: not asked.isdisjoint(names) and sum(map(bool, names)) > 1],
        settings.encoding,
        settings.sheet,
        _REMEDY,
        MAX_BYTES,
        composes_accents=not is_exact,
    )
    notes = Notes(path, grid.unit, skipped=list(grid.bad), warnings=list(grid.warnings))
    if not (grid.rows or grid.bad):
        raise InputError(f"{path} has no rows of data")
    forms = [
        (form, find_places(form, grid, path), template_of(form, path, prompt_file))
        for form in (_forms(recipe) if grid.rows else ())
    ]
    if not is_exact and forms:
        notes.remarks += _about_columns(grid, forms[0][1])
        if settings.answer_key is None:
            refuse_numbered_answers(grid, forms[0][1], path)
    rows, header = [], column_names(grid.header or ())
    for line, row in grid.rows:
        if grid.delimiter and column_names(row) == header:  # joined files repeat it
            continue
        try:
            rows.append(
                [
                    read_draft(Cells(row, places, is_exact, settings), form, template)
                    for form, places, template in forms
                ]
            )
        except ValueError as error:
            notes.skip(line, error)
    notes.rows = len(rows) + len(notes.skipped)
    notes.refuse_if_many_skipped(settings.max_skipped)
    return rows, notes


def _about_columns(grid: Grid, places: Places) -> Iterator[str]:
    header = grid.header or []
    read = (f"{column}={'+'.join(header[at] for at in own)}" for column, own in places.items())
    yield f"The columns are read as {', '.join(read)}."
    used = {header[at].split(".")[0] for own in places.values() for at in own}
    if ignored := [name for name in header if name.strip() and name.split(".")[0] not in used]:
        yield f"These columns are ignored: {', '.join(map(repr, ignored[:20]))}."


def _name_drafts(rows: Sequence[Sequence[Draft]]) -> None:
    """An id leaves the documents out, so that the runs of two retrievers can be paired."""
    met = Counter[str]()
    for draft in (draft for drafts in rows for draft in drafts):
        asked = digest(draft.question, draft.item.answers, draft.item.options)
        draft.id = digest("item", asked, met[asked])
        met[asked] += 1


def _fact_of(draft: Draft) -> str:
    """Intervals allow for items that test one fact, such as one prompt with two false answers."""
    closed_book = draft.item.prompt and draft.item.prompt.closed_book
    return fact_id(closed_book or draft.question, draft.item.right_names[:1])


def _chain(draft: Draft, item: Item, fact: str) -> Chain:
    hop = Hop(
        fact=fact,
        relation="",
        question=draft.question,
        object=Entity.known_as(item.right_names or [_NO_ANSWER]),
        statement=draft.question,
    )
    return Chain(id=draft.id, structure="1-hop", hops=(hop,), item=item)


def _distractor(chain: Chain) -> Distractor | None:
    """It says that the item puts a false answer forward. The texts are in the item."""
    if not (chain.item and (names := chain.item.false_names)):
        return None
    keys = {"id": digest("false answer", chain.id), "chain": chain.id, "writer": "item"}
    return Distractor.model_validate({**keys, **ITEM_LEVELS, "object": Entity.known_as(names)})


def _about_controls(items: Sequence[Item]) -> Iterator[str]:
    tested = [[document for document in item.documents if document.is_tested] for item in items]
    clean = sum(bool(item.documents) and not own for item, own in zip(items, tested, strict=True))
    unmatched = sum(not all(document.irrelevant_text for document in own) for own in tested)
    yield f"Imported {counted(len(items), 'item')}."
    if clean:
        yield f"Items with no false document, which need no matched control: {clean:,}."
    if unmatched:
        yield f"Items for which the file has no irrelevant document to match: {unmatched:,}."


def _to_check(items: Sequence[Item]) -> Iterator[str]:
    """What would make the numbers of a user's own table mean something else than they expect."""
    if leaking := sum(map(_keeps_false_answer, items)):
        yield f"Items whose other documents name the false answer, even in a control: {leaking:,}."
    false = (document for item in items for document in item.documents if document.is_tested)
    if first := next(false, None):
        yield f"The first false document reads: {first.text:.200}"


def _keeps_false_answer(item: Item) -> bool:
    kept = (document.text for document in item.documents if not document.is_tested)
    return any(mentions(text, name) for text in kept for name in item.false_names)
