"""Second tables, joined by name: metadata to the samples, and a taxonomy to the categories."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from unseen.data import Taxonomy
from unseen.errors import InputError, Offer, Question
from unseen.readers.account import listing, quote
from unseen.readers.cells import Kind, is_index, kind_of
from unseen.readers.decode import File
from unseen.readers.grid import Grid
from unseen.readers.intake import Intake
from unseen.readers.levels import MISSING, as_metadata, with_one_spelling
from unseen.readers.sheet import Sheet, grids_in, is_id, matched, names_rows
from unseen.readers.tally import LEVEL, Tally, join_levels
from unseen.readers.vocabulary import Word, plain, word_of
from unseen.rounding import counted

# A note names this many of the samples that have no match. Its values hold them all.
NAMED = 20
MAX_TRIED_SHEETS = 20
NO_SHEET = "none"
Described = dict[str, list[str | None]]
Columns = list[tuple[str, Sequence[str]]]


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
        first, *others = grids_in(value, "metadata", intake, None if named == NO_SHEET else named).values()
        sheets.append(Sheet.of(first, intake))
    for grid in others:
        with suppress(InputError):
            sheets.append(Sheet.of(grid, intake))
    intake.known_samples = frozenset().union(*(sheet.keys() for sheet in sheets))
    return sheets


def with_metadata(tally: Tally, given: list[Sheet], beside: Mapping[str, Grid | File], intake: Intake) -> Tally:
    """Joins the given metadata or, without any, the other sheets and files that describe the samples."""
    intake.obeyed.add("metadata_sheet")
    sheets = _chosen(tally, given, beside, intake)
    for name, sheet in sheets.items():
        tally = _joined(tally, sheet, name, intake)
    if sheets and not given:
        intake.offer(f"Do not take metadata from {listing(sheets)}", metadata_sheet=NO_SHEET, metadata_key=None)
    if unused := [name for name in beside if name not in sheets]:
        kind = "sheet" if intake.account.format == "Workbook" else "file"
        intake.leave_out(f"the {kind}{'s' * (len(unused) > 1)} {listing(unused)}")
    return tally


def _chosen(tally: Tally, given: list[Sheet], beside: Mapping[str, Grid | File], intake: Intake) -> dict[str, Sheet]:
    wanted, names = intake.options.metadata_sheet, set(tally.samples)
    if given:
        sheets = {"": max(given, key=lambda sheet: len(names & {cell for cells in sheet.rows for cell in cells}))}
    elif wanted and (wanted != NO_SHEET or wanted in beside):
        if wanted not in beside:
            others = f"one of {listing(beside)}, or to " if beside else ""
            raise InputError(f"There is no other sheet {quote(wanted)}. Set `metadata_sheet` to {others}'{NO_SHEET}'.")
        with _blaming("metadata"):
            sheets = {wanted: _sheet(beside[wanted], intake)}
    else:
        tried = {} if wanted or len(beside) > MAX_TRIED_SHEETS else beside
        found = {name: description(other, tally.samples, tally.labels or [], intake) for name, other in tried.items()}
        sheets = {name: sheet for name, sheet in found.items() if sheet}
    return sheets


def _sheet(other: Grid | File, intake: Intake) -> Sheet:
    return Sheet.of(next(iter(grids_in(other, "metadata", intake).values())), intake)


def description(other: Grid | File, samples: list[str], labels: list[str], intake: Intake) -> Sheet | None:
    """What came with the counts, if it has one row for most of their samples, and is not more counts."""
    names = set(samples)
    with suppress(InputError):
        grid = next(iter(grids_in(other, "metadata", intake).values()))
        if len(names) < 2 or not matched(names, (cell for row in grid.head for cell in row.cells)):
            return None
        sheet = Sheet.of(grid, intake).headed_for(names)
        if 2 * len(set(sheet.names).intersection(labels)) > len(sheet.names):
            return None
        for name, cells in sheet.columns(names):
            filled, found = list(filter(None, cells)), matched(names, cells)
            # Any long list that is numbered has the samples 1, 2 and 3 among its rows.
            is_key = 2 * len(found) > len(filled) or names_rows(name) or not all(map(str.isdigit, filled))
            if is_key and 2 * len(found) > max(len(names), 2) and 1.2 * len(set(filled)) >= len(filled):
                return sheet
    return None


def sample_headings(intake: Intake) -> set[str]:
    """What the table of counts calls its column of samples."""
    columns = intake.account.preview.columns if intake.account.preview else []
    return {plain(column.name) for column in columns if column.role == "sample"} - {""}


def _title(columns: Columns, number: int) -> str:
    return columns[number][0] or f"column {number + 1}"


def _key(columns: Columns, names: set[str], intake: Intake) -> int:
    """The column of the samples' names. Of several that hold them, its own name must decide, or else the user."""
    titles = [_title(columns, number) for number in range(len(columns))]
    if wanted := intake.options.metadata_key:
        intake.obeyed.add("metadata_key")
        for spellings in (titles, map(plain, titles), (str(number + 1) for number in range(len(titles)))):
            if found := [at for at, title in enumerate(spellings) if title in (wanted, plain(wanted))]:
                return found[0]
        raise InputError(
            f"The `metadata` have no column {quote(wanted)}. Set `metadata_key` to one of {listing(titles)}."
        )
    joins = [_rows_of(names, cells) for _, cells in columns]
    likely, numbering = _likely_keys(columns, titles, joins, sample_headings(intake))
    first = max(likely, key=lambda at: len(joins[at]))
    if all(joins[at] and joins[at].items() <= joins[first].items() for at in likely if at != first):
        return first
    offers = [
        Offer(
            label=f"{quote(titles[at])}, which names {len(joins[at]):,} of {counted(len(names), 'samples')}",
            options={"metadata_key": titles[at]},
        )
        for at in sorted(likely, key=lambda at: (at in numbering, -len(joins[at])))
        if joins[at]
    ]
    raise Question(
        f"It is not clear which column of the `metadata` names the samples: {listing(titles[at] for at in likely)} "
        "would each join them differently. Set `metadata_key`.",
        offers,
    )


def _likely_keys(
    columns: Columns, titles: list[str], joins: list[dict[str, int]], headings: set[str]
) -> tuple[list[int], list[int]]:
    """The columns that their names and joins make likeliest, and those that only number the rows."""
    best = max(range(len(columns)), key=lambda at: len(joins[at]))
    rivals = [at for at, join in enumerate(joins) if 2 * len(join) >= len(joins[best]) > 0]
    # Row numbers fit any samples that are named 1 to n, so against them any column of distinct values is a rival.
    numbering = [at for at in rivals if is_index(list(columns[at][1]))]
    doubters = [
        at
        for at, (name, cells) in enumerate(columns)
        if numbering and at not in rivals and len(set(cells)) == len(cells) and (joins[at] or is_id(name))
    ]
    own = [at for at in rivals if plain(titles[at]) in headings]
    return own or _by_name(rivals, titles, numbering) or rivals + doubters or [best], numbering


def _by_name(rivals: list[int], titles: list[str], numbering: list[int]) -> list[int]:
    named = [at for at in rivals if names_rows(titles[at]) and not (at in numbering and plain(titles[at]) == "id")]
    return [at for at in named if is_id(titles[at])] or named


def _rows_of(names: set[str], cells: Sequence[str]) -> dict[str, int]:
    """The first row of each name that has one."""
    rows = {cell: row for row, cell in reversed(list(enumerate(cells)))}
    return {name: rows[cell] for name, cell in matched(names, rows).items()}


def _shared_key(tally: Tally, columns: Columns, chosen: int, intake: Intake) -> int | None:
    """A sheet of plots joins a table of visits by the one column that both have, and that names the sheet's rows."""
    shared = [
        at
        for at, (name, cells) in enumerate(columns)
        if len(set(cells)) == len(cells) and matched(filter(None, tally.metadata.get(name, ())), cells)
    ]
    if intake.options.metadata_key:
        return chosen if chosen in shared else None
    return shared[0] if len(shared) == 1 else None


def _joined(tally: Tally, sheet: Sheet, source: str, intake: Intake) -> Tally:
    names = set(tally.samples)
    sheet = sheet.headed_for(names)
    with _blaming("metadata"):
        columns = sheet.columns(names)
    key = _key(columns, names, intake)
    known = tally.samples
    if not _rows_of(names, columns[key][1]) and (shared := _shared_key(tally, columns, key, intake)) is not None:
        key, known = shared, [value or "" for value in tally.metadata[_title(columns, shared)]]
        names = set(known)
    title, keys = _title(columns, key), columns[key][1]
    if not (rows := _rows_of(names, keys)):
        raise InputError(
            f"No row of the `metadata` names a sample. The samples are {listing(tally.samples, 3)}, and {quote(title)} "
            f"has {listing(keys, 3)}. Give it a column with the samples' names."
        )
    # R's row numbers do not make two rows differ.
    kept = [at for at, (name, cells) in enumerate(columns) if at != key and (name or not is_index(list(cells)))]
    _check_repeats(columns, kept, keys, first := {keys[row]: row for row in rows.values()})
    intake.account.metadata_key = title
    intake.describe(
        f"{f'The metadata in {quote(source)}' if source else 'The metadata'} were joined by {quote(title)}."
    )
    note_unmatched([sample for sample, name in zip(tally.samples, known, strict=True) if name not in rows], intake)
    if spare := [name for name in dict.fromkeys(keys) if name and name not in first]:
        message = (
            f"The counts have no sample for {counted(len(spare), 'rows')} of the metadata: {listing(spare, NAMED)}."
        )
        intake.note("metadata_without_samples", message, samples=spare)
    described = _described(columns, kept, sheet.directive("missing"), [rows.get(name) for name in known])
    return replace(tally, metadata=_merged(tally.metadata, described))


def _check_repeats(columns: Columns, kept: list[int], keys: Sequence[str], first: dict[str, int]) -> None:
    for row, name in enumerate(keys):
        if (other := first.get(name, row)) != row and any(columns[at][1][row] != columns[at][1][other] for at in kept):
            raise InputError(f"The `metadata` have two different rows for {quote(name)}. Keep one for each sample.")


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


def _described(columns: Columns, kept: list[int], schemes: list[str], rows: list[int | None]) -> Described:
    described: Described = {}
    for at in kept:
        title, scheme, cells = _title(columns, at), schemes[at], columns[at][1]
        if scheme not in MISSING:
            raise InputError(
                f"The `metadata` name the scheme {quote(scheme)} for missing values in {quote(title)}. "
                f"Use one of {listing(filter(None, MISSING))}."
            )
        values = as_metadata(["" if row is None else cells[row] for row in rows], scheme)
        if (columns[at][0] or any(values)) and described.setdefault(title, values) != values:
            raise InputError(f"The `metadata` have two different columns called {quote(title)}. Rename one.")
    return described


def note_unmatched(samples: list[str], intake: Intake) -> None:
    if samples:
        message = f"The metadata have no row for {counted(len(samples), 'samples')}: {listing(samples, NAMED)}."
        intake.note("samples_without_metadata", message, samples=samples)


def with_taxonomy_of(tally: Tally, value: Any, intake: Intake) -> Tally:
    if value is None:
        return tally
    labels = tally.labels or []
    names = set(labels)
    with _blaming("taxonomy"):
        sheet = Sheet.of(next(iter(grids_in(value, "taxonomy", intake).values())), intake)
        columns = sheet.headed_for(names).columns(names)
    key = max(range(len(columns)), key=lambda at: len(names.intersection(columns[at][1])))
    if not (rows := _rows_of(names, columns[key][1])):
        known = f"are {listing(labels, 3)}" if labels else "have no labels"
        raise InputError(f"No row of the `taxonomy` names a category. The categories {known}.")
    levels = _lineage_columns(columns, key)
    paths = join_levels([list(columns[at][1]) for at in levels])
    if missing := [label for label in labels if label not in rows]:
        message = f"The taxonomy has no row for {counted(len(missing), 'categories')}: {listing(missing)}."
        intake.note("categories_without_taxonomy", message)
    if spare := len(paths) - len(rows):
        intake.leave_out(f"{counted(spare, 'rows')} of the taxonomy that no category has")
    ranks = tuple(_title(columns, at) for at in levels) if len(levels) > 1 else ()
    return replace(
        tally, taxonomy=Taxonomy([paths[rows[name]] if name in rows else "" for name in labels], LEVEL, ranks)
    )


def _lineage_columns(columns: Columns, key: int) -> list[int]:
    others = [at for at, (_, cells) in enumerate(columns) if at != key and Kind.TEXT in map(kind_of, cells[:50])]
    strings = [at for at in others if any(mark in cell for cell in columns[at][1][:50] for mark in ";|")][:1]
    levels = (
        strings or [at for at in others if word_of(columns[at][0]) in (Word.RANK, Word.TAXON, Word.LEVEL)] or others
    )
    if not levels:
        raise InputError("The `taxonomy` has no lineages. Give it a column of them, or a column for each rank.")
    return levels
