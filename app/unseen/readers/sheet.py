"""A second table as named columns of text, and the rows that names find in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Self

from unseen.errors import InputError
from unseen.readers import frames, values
from unseen.readers.account import Intake, quote
from unseen.readers.cells import extent, is_index, spell
from unseen.readers.decode import File, decode
from unseen.readers.grid import Grid
from unseen.readers.inputs import Source
from unseen.readers.levels import folded
from unseen.readers.options import ReadOptions
from unseen.readers.text import Text, delimited, sniffed, unframed
from unseen.readers.vocabulary import Word, plain, word_of

# QIIME 2's names for a column of ids, as `plain` spells them.
_ID = re.compile(r"id|(?:sample|feature|otu) ?id|sample(?: ?name)?")
# Titles and comments may take this many rows above the header.
MAX_PREAMBLE = 100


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
    if frames.is_series(value):
        value = value.to_frame(value.name or ("group" if option == "metadata" else option))
    if isinstance(value, Mapping):
        value = _from_mapping(value, option)
    elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
        value = values.from_json(value, own)
    if not isinstance(grid := value if isinstance(value, Grid) else frames.from_frame(value), Grid):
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
