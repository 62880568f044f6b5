"""Second tables, joined by name: metadata to the samples, and a taxonomy to the categories."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Self

from unseen.data import Taxonomy
from unseen.errors import InputError, Question, answers
from unseen.readers import values
from unseen.readers.account import Intake, listing, quote
from unseen.readers.cells import Kind, extent, is_index, kind_of, spell
from unseen.readers.decode import File, decode
from unseen.readers.grid import Grid
from unseen.readers.inputs import Source
from unseen.readers.levels import MISSING, as_metadata, folded, with_one_spelling
from unseen.readers.options import ReadOptions
from unseen.readers.tally import LEVEL, Tally, join_levels
from unseen.readers.text import Text, delimited, sniffed, unframed
from unseen.readers.vocabulary import Word, plain, word_of
from unseen.rounding import counted

# QIIME 2's names for a column of ids, as `plain` spells them.
_ID = re.compile(r"id|(?:sample|feature|otu) ?id|sample(?: ?name)?")
# Titles and comments may take this many rows above the header.
MAX_PREAMBLE = 100
# A note names this many of the samples that have no match. Its values hold them all.
NAMED = 20
MAX_TRIED_SHEETS = 20
NO_SHEET = "none"
Described = dict[str, list[str | None]]


def is_id(name: str) -> bool:
    return bool(_ID.fullmatch(plain(name)))


def names_rows(name: str) -> bool:
    return is_id(name) or word_of(name) is Word.SAMPLE


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    # Its name, or else its number.
    title: str
    cells: list[str]
    # For missing values, as QIIME 2's row of #q2:missing names it.
    scheme: str

    def rows_of(self, names: set[str]) -> dict[str, int]:
        """The first row of each name that has one."""
        rows = {cell: row for row, cell in reversed(list(enumerate(self.cells)))}
        return {name: rows[cell] for name, cell in matched(names, rows).items()}

    @property
    def is_named_as_key(self) -> bool:
        return names_rows(self.title) and not (plain(self.title) == "id" and is_index(self.cells))

    @property
    def is_distinct(self) -> bool:
        return len(set(self.cells)) == len(self.cells)


@dataclass(frozen=True)
class Sheet:
    """A whole table of text."""

    names: list[str]
    rows: list[list[str]]
    # What stands where the header should, if `names` prove to be a row of data.
    above: list[str]

    @classmethod
    def of(cls, grid: Grid, intake: Intake) -> Self:
        padded, size = [], 0
        for _, chunk in grid.chunks():
            padded += [cells for row in chunk if any(cells := list(map(spell, row)))]
            size += sum(map(len, chunk))
            intake.check_held(4 * size, "Counting four for each cell, the second table has")
        rows = [cells[: extent(cells)] for cells in padded]
        header = 0 if grid.names or not rows else _header(rows, grid.quotes_names)
        if len(rows) <= header + (not grid.names):
            raise InputError("It has no rows below its header.")
        if grid.names:
            return cls(list(grid.names), rows, [])
        names, body = rows[header], rows[header + 1 :]
        if len(names) == _width(body) - 1 and names[0]:
            # R leaves out the name of the column of row names. After a spreadsheet, that looks like a nameless last.
            if len(padded[header]) == len(names):
                names = ["", *names]
            elif not names_rows(names[0]) or is_index([cells[0] for cells in body]):
                raise InputError("Its header has one name fewer than its rows have cells. Name every column.")
        return cls(names, body, rows[header - 1] if header else [])

    def keys(self) -> frozenset[str]:
        """What may be the names of samples."""
        return frozenset(cell for cells in self.rows for cell in cells[:2] if not cell.isdigit())

    def could_be_counts(self) -> bool:
        cells = [cell for cells in self.rows[:MAX_PREAMBLE] for cell in cells[1:]]
        return sum(cell.isdigit() or not cell for cell in cells) > 0.9 * len(cells)

    def headed_for(self, wanted: Collection[str]) -> Self:
        """With a header that names one of the wanted as a row, as in mothur's design files and Greengenes."""
        if self.names[0] not in wanted or any(cells[0] == self.names[0] for cells in self.rows):
            return self
        lacking = len(self.names) - len(self.above)
        return replace(
            self, names=[""] * lacking + self.above if lacking in (0, 1) else [], rows=[self.names, *self.rows]
        )

    def columns(self, wanted: Collection[str]) -> list[Column]:
        """A row that starts with # is a comment, unless it is wanted or all rows do."""
        rows = [cells for cells in self.rows if not cells[0].startswith("#") or cells[0] in wanted] or self.rows
        names = [re.sub(r"^Unnamed: \d+$", "", name) for name in self.names]
        names[:1] = [re.sub(r"^#\s*(?=\w)", "", name) for name in names[:1]]
        width = max(len(names), _width(rows))
        # A cell too many may have pushed the others along. A note beside the table, past an empty cell, has not.
        if long := next((cells for cells in rows if len(cells) == width + 1), None):
            raise InputError(
                f"The row of {quote(long[0])} has more cells than the header. Name the column of {quote(long[-1])}, or "
                "put quotes around a value that holds the separator."
            )
        schemes = next((cells[1:width] for cells in self.rows[:MAX_PREAMBLE] if cells[0] == "#q2:missing"), [])
        columns = zip_longest(names, ["", *schemes], *(row[:width] for row in rows), fillvalue="")
        return [
            Column(name, name or f"column {at}", cells, scheme) for at, (name, scheme, *cells) in enumerate(columns, 1)
        ]


def _width(rows: list[list[str]]) -> int:
    widths = Counter(len(cells) for cells in rows if not cells[0].startswith("#"))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _header(rows: list[list[str]], quotes_names: bool) -> int:
    """The first row that is not a comment or a title. As in QIIME 2, '#SampleID' starts no comment."""
    width = _width(rows)
    for at, cells in enumerate(rows[:MAX_PREAMBLE]):
        if is_id(cells[0]) and len(cells) >= width and not cells[0].startswith("# "):
            return at
        if cells[0].startswith("#") and cells[0] != "#":
            continue
        is_whole = len(cells) >= width and 2 * cells.count("") <= len(cells)
        below = rows[at + 1] if at + 1 < len(rows) else []
        from_r = len(cells) == width - 1 and (width > 2 or quotes_names) and all(cells) and len(below) == width
        if is_whole or (from_r and not any(map(names_rows, below))):
            return at
    return 0


def _alike(name: str) -> str:
    """R writes the sample 1-A as X1.A, and a spreadsheet 007 as 7. A sign, as in CD4+ and CD4-, is part of a name."""
    return re.sub(r"^x(?=\d)|^0+(?=\d+$)|(?<=^\d)\.0$", "", re.sub(r"(?:[^\w+]|_)(?=.)", ".", name.casefold()))


def matched(names: Iterable[str], cells: Iterable[str]) -> dict[str, str]:
    """The cell that stands for each name: the same text or, failing that, the only one that is like only it."""
    names, spare = set(names), set(cells) - {""}
    found = {name: name for name in names & spare}
    spellings: tuple[Callable[[str], str], ...] = (folded, _alike)
    for spelling in spellings:
        if not (left := names - found.keys()):
            break
        pairs: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, texts in enumerate((left, spare - set(found.values()))):
            for text in texts:
                pairs[spelling(text)][side].append(text)
        found |= {ours[0]: theirs[0] for ours, theirs in pairs.values() if len(ours) == len(theirs) == 1}
    return found


def grids_in(value: Any, option: str, intake: Intake, sheet: str | None = None) -> list[Grid]:
    """The table in a file, a frame or a mapping. Of a workbook, each sheet unless one is named."""
    own = Intake(ReadOptions(sheet=sheet), intake.limits, files=intake.files)
    others = []
    if isinstance(value, Source | File):
        decoded = decode(value if isinstance(value, File) else File.of(value, own), own, for_counts=False)
        others = [grid for grid in decoded.beside.values() if isinstance(grid, Grid) and not sheet]
        value = _from_text(decoded.content, own) if isinstance(decoded.content, Text) else decoded.content
    if sheet and "sheet" not in own.obeyed:
        raise InputError("It has no sheets. Leave `metadata_sheet` unset.")
    if values.is_series(value):
        value = value.to_frame(value.name or ("group" if option == "metadata" else option))
    if isinstance(value, Mapping):
        value = _from_mapping(value, option)
    elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
        value = values.from_json(value, own)
    if not isinstance(grid := value if isinstance(value, Grid) else values.from_frame(value), Grid):
        raise InputError("It is not a table. Give a CSV or TSV file, a workbook, a frame, a series or a mapping.")
    return [grid, *others]


def _from_text(text: Text, intake: Intake) -> Any:
    if values.STARTS_LIKE_JSON.match(text.start):
        return values.parse_text(text, intake)
    # QIIME 2's rows may be of any length, so their header alone shows the separator.
    if any("\t" in line and is_id(line.split("\t")[0]) for line in text.start.split("\n")):
        return delimited(text, "\t")
    return sniffed(unframed(text, intake), intake)


def _from_mapping(given: Mapping[object, object], option: str) -> Grid:
    """Of sample to column to value, or of label to path."""
    if option == "taxonomy":
        paths = [
            path if isinstance(path, str) or not isinstance(path, Iterable) else ";".join(map(spell, path))
            for path in given.values()
        ]
        return Grid.of_rows(lambda: zip(given, paths, strict=True), names=("label", "taxonomy"))
    rows = {name: row for name, row in given.items() if isinstance(row, Mapping)}
    if len(rows) < len(given):
        raise InputError('It must give each sample its columns, such as {"north": {"habitat": "wood"}}.')
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = [[name, *map(row.get, columns)] for name, row in rows.items()]
    return Grid.of_rows(lambda: cells, names=["sample name" if "sample" in columns else "sample", *map(spell, columns)])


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
