"""Second tables, joined by name: metadata to the samples, and a taxonomy to the categories."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from unseen.data import Taxonomy
from unseen.errors import InputError, Question, answers
from unseen.readers.account import Intake, listing, quote
from unseen.readers.cells import Kind, is_index, kind_of
from unseen.readers.decode import File
from unseen.readers.grid import Grid
from unseen.readers.levels import MISSING, as_metadata, with_one_spelling
from unseen.readers.sheet import Column, Sheet, grids_in, is_id, matched, names_rows
from unseen.readers.tally import LEVEL, Tally, join_levels
from unseen.readers.vocabulary import Word, plain, word_of
from unseen.rounding import counted

# A note names this many of the samples that have no match. Its values hold them all.
NAMED = 20
MAX_TRIED_SHEETS = 20
NO_SHEET = "none"
Described = dict[str, list[str | None]]


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        detail = error.detail.replace("`sheet`", "`metadata_sheet`")
        raise type(error)(f"The `{option}` cannot be read. {detail}") from None


def given_sheets(value: Any, intake: Intake) -> list[Sheet]:
    """The `metadata`, which also tell the reader what the samples are called."""
    if value is None:
        return []
    named, sheets = intake.options.metadata_sheet, []
    with _blaming("metadata"):
        first, *others = grids_in(value, "metadata", intake, None if named == NO_SHEET else named)
        sheets.append(Sheet.of(first, intake))
    for grid in others:
        with suppress(InputError):
            sheets.append(Sheet.of(grid, intake))
    intake.known_samples = frozenset().union(*(sheet.keys() for sheet in sheets))
    return sheets


def with_metadata(tally: Tally, given: list[Sheet], beside: Mapping[str, Grid | File], intake: Intake) -> Tally:
    """Joins the given metadata or, without any, the other sheets and files that describe the samples."""
    sheets = _chosen(tally, given, beside, intake)
    for name, sheet in sheets.items():
        tally = _joined(tally, sheet, name, intake)
    if sheets and not given:
        intake.offer(f"Do not take metadata from {listing(sheets)}", metadata_sheet=NO_SHEET, metadata_key=None)
    if unused := [name for name in beside if name not in sheets]:
        kind = "sheet" if isinstance(beside[unused[0]], Grid) else "file"
        intake.leave_out(f"the {kind}{'s' * (len(unused) > 1)} {listing(unused)}")
    return tally


def _chosen(tally: Tally, given: list[Sheet], beside: Mapping[str, Grid | File], intake: Intake) -> dict[str, Sheet]:
    wanted, names = intake.options.metadata_sheet, set(tally.samples)
    if given:
        return {"": max(given, key=lambda sheet: len(names & {cell for cells in sheet.rows for cell in cells}))}
    if wanted and wanted in beside:
        with _blaming("metadata"):
            return {wanted: Sheet.of(grids_in(beside[wanted], "metadata", intake)[0], intake)}
    if wanted and wanted != NO_SHEET:
        others = f"one of {listing(beside)}, or to " if beside else ""
        raise InputError(f"There is no other sheet {quote(wanted)}. Set `metadata_sheet` to {others}'{NO_SHEET}'.")
    tried = {} if wanted or len(beside) > MAX_TRIED_SHEETS else beside
    found = {name: description(other, tally.samples, tally.labels or [], intake) for name, other in tried.items()}
    return {name: sheet for name, sheet in found.items() if sheet}


def description(other: Grid | File, samples: list[str], labels: list[str], intake: Intake) -> Sheet | None:
    """What came with the counts, if it has one row for most of their samples, and is not more counts."""
    names = set(samples)
    with suppress(InputError):
        grid = grids_in(other, "metadata", intake)[0]
        if len(names) < 2 or not matched(names, (cell for row in grid.head for cell in row.cells)):
            return None
        sheet = Sheet.of(grid, intake).headed_for(names)
        if 2 * len(set(sheet.names).intersection(labels)) > len(sheet.names):
            return None
        for column in sheet.columns(names):
            filled, found = list(filter(None, column.cells)), matched(names, column.cells)
            # Any long list that is numbered has the samples 1, 2 and 3 among its rows.
            is_key = 2 * len(found) > len(filled) or names_rows(column.name) or not all(map(str.isdigit, filled))
            if is_key and 2 * len(found) > max(len(names), 2) and 1.2 * len(set(filled)) >= len(filled):
                return sheet
    return None


def sample_headings(intake: Intake) -> set[str]:
    """What the table of counts calls its column of samples."""
    columns = intake.account.preview.columns if intake.account.preview else []
    return {plain(column.name) for column in columns if column.role == "sample"} - {""}


def _named_key(columns: list[Column], wanted: str, intake: Intake) -> Column:
    intake.obeyed.add("metadata_key")
    titles = [column.title for column in columns]
    for spellings in (titles, map(plain, titles), map(str, range(1, len(titles) + 1))):
        if found := [at for at, title in enumerate(spellings) if title in (wanted, plain(wanted))]:
            return columns[found[0]]
    raise InputError(f"The `metadata` have no column {quote(wanted)}. Set `metadata_key` to one of {listing(titles)}.")


def _found_key(columns: list[Column], names: set[str], headings: set[str]) -> Column:
    """The column of the samples' names. Of several that hold them, its own name must decide, or else the user."""
    joins = {column: column.rows_of(names) for column in columns}
    likely = _likely_keys(joins, headings) or columns[:1]
    first = max(likely, key=lambda column: len(joins[column]))
    if all(joins[column] and joins[column].items() <= joins[first].items() for column in likely if column is not first):
        return first
    offers = {
        column.title: f"{quote(column.title)}, which names {len(joins[column]):,} of {counted(len(names), 'samples')}"
        for column in sorted(likely, key=lambda column: (is_index(column.cells), -len(joins[column])))
        if joins[column]
    }
    raise Question(
        f"It is not clear which column of the `metadata` names the samples: {listing(c.title for c in likely)} "
        "would each join them differently. Set `metadata_key`.",
        answers("metadata_key", offers),
    )


def _likely_keys(joins: dict[Column, dict[str, int]], headings: set[str]) -> list[Column]:
    """The columns that their names and joins make likeliest."""
    best = max(joins, key=lambda column: len(joins[column]))
    rivals = [column for column, join in joins.items() if 2 * len(join) >= len(joins[best]) > 0]
    if own := [column for column in rivals if plain(column.title) in headings]:
        return own
    if named := [column for column in rivals if column.is_named_as_key]:
        return [column for column in named if is_id(column.title)] or named
    # Row numbers fit any samples that are named 1 to n, so against them any column of distinct values is a rival.
    if any(is_index(column.cells) for column in rivals):
        rivals += [c for c in joins if c not in rivals and c.is_distinct and (joins[c] or is_id(c.name))]
    return rivals


def _key(tally: Tally, columns: list[Column], intake: Intake) -> tuple[Column, list[str]]:
    """The column to join by, and each sample's name in it."""
    names, wanted = set(tally.samples), intake.options.metadata_key
    key = _named_key(columns, wanted, intake) if wanted else _found_key(columns, names, sample_headings(intake))
    if key.rows_of(names):
        return key, tally.samples
    # A sheet of plots joins a table of visits by the one column that both have, and that names the sheet's rows.
    keys = [column for column in ([key] if wanted else columns) if column.is_distinct]
    held = {name: set(filter(None, values)) for name, values in tally.metadata.items()}
    shared = [column.name for column in keys if column.rows_of(held.get(column.name, set()))]
    if wanted and keys and not shared:
        shared = [name for name, own in held.items() if 2 * len(key.rows_of(own)) > len(own)]
    if len(shared) != 1:
        raise InputError(
            f"No row of the `metadata` names a sample. The samples are {listing(tally.samples, 3)}, and "
            f"{quote(key.title)} has {listing(key.cells, 3)}. Give it a column with the samples' names."
        )
    # The namesake may match by accident, where another column has the codes that the table uses.
    key = _found_key(keys, held[shared[0]], {plain(shared[0])})
    return key, [value or "" for value in tally.metadata[shared[0]]]


def _joined(tally: Tally, sheet: Sheet, source: str, intake: Intake) -> Tally:
    names = set(tally.samples)
    with _blaming("metadata"):
        columns = sheet.headed_for(names).columns(names)
    key, known = _key(tally, columns, intake)
    rows = key.rows_of(set(known))
    first = {key.cells[row]: row for row in rows.values()}
    # R's row numbers do not make two rows differ.
    kept = [column for column in columns if column is not key and (column.name or not is_index(column.cells))]
    for row, name in enumerate(key.cells):
        if (other := first.get(name, row)) != row and any(column.cells[row] != column.cells[other] for column in kept):
            raise InputError(f"The `metadata` have two different rows for {quote(name)}. Keep one for each sample.")
    intake.account.metadata_key = key.title
    intake.describe(f"The metadata{f' in {quote(source)}' if source else ''} were joined by {quote(key.title)}.")
    intake.unmatched |= {sample for sample, name in zip(tally.samples, known, strict=True) if name not in rows}
    if spare := [name for name in dict.fromkeys(key.cells) if name and name not in first]:
        message = f"The counts have no sample for {counted(len(spare), 'rows')} of the metadata"
        intake.note("metadata_without_samples", f"{message}: {listing(spare, NAMED)}.", samples=spare)
    return replace(tally, metadata=_merged(tally.metadata, _described(kept, list(map(rows.get, known)))))


def _merged(own: Described, given: Described) -> Described:
    """Where both have a column and they disagree, neither keeps its name, so whoever uses it must choose."""
    merged = own | given
    for name in [name for name in own if name in given]:
        pairs = list(zip(own[name], given[name], strict=True))
        merged[name] = [theirs or ours for ours, theirs in pairs]
        if any(len(set(with_one_spelling(pair, merge=True))) > 1 for pair in set(pairs) if all(pair)):
            del merged[name]
            merged |= {f"{name} (table)": own[name], f"{name} (metadata)": given[name]}
    return merged


def _described(columns: list[Column], rows: list[int | None]) -> Described:
    described: Described = {}
    for column in columns:
        if column.scheme not in MISSING:
            raise InputError(
                f"The `metadata` name the scheme {quote(column.scheme)} for missing values in {quote(column.title)}. "
                f"Use one of {listing(filter(None, MISSING))}."
            )
        values = as_metadata(["" if row is None else column.cells[row] for row in rows], column.scheme)
        if (column.name or any(values)) and described.setdefault(column.title, values) != values:
            raise InputError(f"The `metadata` have two different columns called {quote(column.title)}. Rename one.")
    return described


def note_unmatched(tally: Tally, intake: Intake) -> None:
    """Once `where` has been applied, since a sample that was dropped lacks nothing."""
    if samples := [name for name in tally.samples if name in intake.unmatched]:
        named = listing(dict.fromkeys(samples), NAMED)
        message = f"The metadata have no row for {counted(len(samples), 'samples')}: {named}."
        intake.note("samples_without_metadata", message, samples=samples)


def with_taxonomy_of(tally: Tally, value: Any, intake: Intake) -> Tally:
    if value is None:
        return tally
    labels = tally.labels or []
    names = set(labels)
    with _blaming("taxonomy"):
        sheet = Sheet.of(grids_in(value, "taxonomy", intake)[0], intake)
        columns = sheet.headed_for(names).columns(names)
    key = max(columns, key=lambda column: len(names.intersection(column.cells)))
    if not (rows := key.rows_of(names)):
        known = f"are {listing(labels, 3)}" if labels else "have no labels"
        raise InputError(f"No row of the `taxonomy` names a category. The categories {known}.")
    levels = _lineage_columns(columns, key)
    paths = join_levels([column.cells for column in levels])
    if missing := [label for label in labels if label not in rows]:
        message = f"The taxonomy has no row for {counted(len(missing), 'categories')}: {listing(missing)}."
        intake.note("categories_without_taxonomy", message)
    if spare := len(paths) - len(rows):
        intake.leave_out(f"{counted(spare, 'rows')} of the taxonomy that no category has")
    ranks = tuple(column.title for column in levels) if len(levels) > 1 else ()
    own = [paths[rows[label]] if label in rows else "" for label in labels]
    return replace(tally, taxonomy=Taxonomy(own, LEVEL, ranks))


def _lineage_columns(columns: list[Column], key: Column) -> list[Column]:
    others = [column for column in columns if column is not key and Kind.TEXT in map(kind_of, column.cells[:50])]
    if not others:
        raise InputError("The `taxonomy` has no lineages. Give it a column of them, or a column for each rank.")
    strings = [column for column in others if any(mark in cell for cell in column.cells[:50] for mark in ";|")]
    return strings[:1] or [c for c in others if word_of(c.name) in (Word.RANK, Word.TAXON, Word.LEVEL)] or others
