"""Second tables, joined by name: metadata to the samples, and a taxonomy to the categories."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from unseen.data import Taxonomy
from unseen.errors import InputError
from unseen.readers.account import counted, listing, quote
from unseen.readers.cells import Kind, kind_of, spell
from unseen.readers.grid import Grid
from unseen.readers.intake import Intake
from unseen.readers.load import as_metadata
from unseen.readers.options import ReadOptions
from unseen.readers.profile import profile
from unseen.readers.tally import LEVEL, Tally, join_levels
from unseen.readers.vocabulary import Word, word_of

# A note names this many of the samples that have no match. Its values hold them all.
NAMED = 20
# A sample's name is in one of the first columns.
KEY_COLUMNS = 30


@dataclass(frozen=True)
class Sheet:
    """A whole table of text."""

    names: list[str]
    columns: list[list[str]]

    @classmethod
    def of(cls, grid: Grid, intake: Intake) -> "Sheet":
        # Whatever stands below the header is a row, however empty.
        table = profile(grid, ReadOptions(), profile(grid, ReadOptions(header=True)).header_line)
        columns: list[list[str]] = [[] for _ in table.names]
        for batch in grid.batches(table.rows[0].line, len(table.names)):
            for number, cells in enumerate(columns):
                cells += batch.texts(number)
            intake.check_held(4 * len(columns) * len(columns[0]), "Counting four for each cell, the second table has")
        return cls(table.names, columns)

    def keys(self) -> frozenset[str]:
        """What may be the names of samples."""
        return frozenset(cell for cells in self.columns[:2] for cell in cells if not cell.isdigit())

    def match(self, names: list[str]) -> tuple[int, list[int | None]]:
        """The column in which most of the names stand, and the row of each."""
        loose = [_loosely(name) for name in names]
        wanted = set(loose)
        found = [len(wanted.intersection(map(_loosely, cells))) for cells in self.columns[:KEY_COLUMNS]]
        key = found.index(max(found))
        exact = {cell: row for row, cell in enumerate(self.columns[key])}
        taken = set(names)
        near = {_loosely(cell): row for cell, row in exact.items() if cell not in taken}
        return key, [exact.get(name, near.get(alike)) for name, alike in zip(names, loose, strict=True)]


def _loosely(name: str) -> str:
    """R writes the sample 1-A as X1.A."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.casefold()))


def grid_of_mapping(values: Mapping[object, object], option: str) -> Grid:
    """Of sample to column to value, or of label to path."""
    if option == "taxonomy":
        paths = [
            path if isinstance(path, str) or not isinstance(path, Iterable) else ";".join(map(spell, path))
            for path in values.values()
        ]
        return Grid.of_rows(lambda: zip(values, paths, strict=True), names=("label", "taxonomy"))
    rows = {name: row for name, row in values.items() if isinstance(row, Mapping)}
    if len(rows) < len(values):
        raise InputError('`metadata` must give each sample its columns, such as {"north": {"habitat": "wood"}}.')
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = [[spell(name), *(spell(row.get(column)) for column in columns)] for name, row in rows.items()]
    return Grid.of_rows(lambda: cells, names=["sample", *map(spell, columns)])


def with_metadata(tally: Tally, sheet: Sheet, intake: Intake) -> Tally:
    key, rows = sheet.match(tally.samples)
    names = sheet.columns[key]
    if all(row is None for row in rows):
        raise InputError(
            f"No row of the `metadata` names a sample. The samples are {listing(tally.samples, 3)}, and its first "
            f"column has {listing(sheet.columns[0], 3)}. Give it a column with the samples' names."
        )
    seen: dict[str, tuple[str, ...]] = {}
    for name, cells in zip(names, zip(*sheet.columns, strict=True), strict=True):
        if name and seen.setdefault(name, cells[1:]) != cells[1:]:
            raise InputError(f"The `metadata` have two different rows for {quote(name)}. Keep one for each sample.")
    if missing := [name for name, row in zip(tally.samples, rows, strict=True) if row is None]:
        message = f"The metadata have no row for {counted(len(missing), 'sample')}: {listing(missing, NAMED)}."
        intake.note("samples_without_metadata", message, samples=missing)
    used = {names[row] for row in rows if row is not None}
    if spare := [name for name in seen if name not in used and not name.startswith("#")]:
        message = (
            f"The counts have no sample for {counted(len(spare), 'row')} of the metadata: {listing(spare, NAMED)}."
        )
        intake.note("metadata_without_samples", message, samples=spare)
    joined = {
        name: as_metadata(["" if row is None else cells[row] for row in rows])
        for number, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True))
        if name and number != key
    }
    return replace(tally, metadata=tally.metadata | joined)


def describes(sheet: Sheet, tally: Tally) -> bool:
    """Whether a sheet that came with the counts has one row for most of their samples, and is not more counts."""
    key, rows = sheet.match(tally.samples)
    names = [name for name in sheet.columns[key] if name]
    counts_too = 2 * len(set(sheet.names) & set(tally.labels or [])) > len(sheet.names)
    matched = sum(row is not None for row in rows)
    return 2 * matched > max(len(rows), len(names), 2) and len(set(names)) == len(names) and not counts_too


def with_taxonomy_of(tally: Tally, sheet: Sheet, intake: Intake) -> Tally:
    # The file may have no header, as Greengenes' has none.
    sheet = Sheet(sheet.names, [[name, *cells] for name, cells in zip(sheet.names, sheet.columns, strict=True)])
    key, rows = sheet.match(tally.labels or [])
    if all(row is None for row in rows):
        known = f"are {listing(tally.labels, 3)}" if tally.labels else "have no labels"
        raise InputError(f"No row of the `taxonomy` names a category. The categories {known}.")
    others = [c for c, cells in enumerate(sheet.columns) if c != key and Kind.TEXT in map(kind_of, cells[1:50])]
    strings = [c for c in others if any(mark in cell for cell in sheet.columns[c][1:50] for mark in ";|")][:1]
    levels = strings or [c for c in others if word_of(sheet.names[c]) in (Word.RANK, Word.TAXON, Word.LEVEL)] or others
    if not levels:
        raise InputError("The `taxonomy` has no lineages. Give it a column of them, or a column for each rank.")
    paths = join_levels([sheet.columns[column] for column in levels])
    if missing := [label for label, row in zip(tally.labels or [], rows, strict=True) if row is None]:
        message = f"The taxonomy has no row for {counted(len(missing), 'category', 'categories')}: {listing(missing)}."
        intake.note("categories_without_taxonomy", message)
    if spare := len(paths) - 1 - len(set(rows) - {None, 0}):
        intake.leave_out(f"{counted(spare, 'row')} of the taxonomy that no category has")
    names = tuple(sheet.names[column] for column in levels) if len(levels) > 1 else ()
    return replace(tally, taxonomy=Taxonomy(["" if row is None else paths[row] for row in rows], LEVEL, names))
