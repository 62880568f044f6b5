"""Tables. Each is declared once, as a header and rows whose values may be intervals.

`flat` gives those rows in full, for files and frames. A `Table` is a page's view of them: some columns, rounded.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, NamedTuple, Self, cast

from unseen.results import Interval
from unseen.rounding import Format, about, exact, span

Value = str | float | Interval | None
# A header, then rows of text and numbers. A missing number is None, and missing text is empty.
Rows = Iterator[Sequence[str | float | None]]
Declared = Iterator[Sequence[Value]]
PAGE_ROWS, ROWS_AT_ONCE = 50, 200
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001


class Column(NamedTuple):
    # The CSV's header, which does not change with the user's words.
    key: str
    label: str
    # None for text.
    show: Format | None = about
    # Takes its value from a row. By default that is the row's field `key`.
    of: Callable[[Any], Value] | None = None


class Cell(NamedTuple):
    text: str
    limits: str = ""
    sort_by: float | None = None


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    values: Sequence[Sequence[Value]]
    caption: str = ""
    sortable: bool = False
    # For each row, the page that its first cell leads to.
    pages: Sequence[str] = ()
    # So many rows at the end, such as the pool's, stay out of the sort and stand on every page.
    pinned: int = 0
    # Where only one page of it is held: the rows of the whole, without the pinned ones, and where this page starts.
    total_rows: int | None = None
    first_row: int = 0

    @classmethod
    def of(
        cls, name: str, title: str, rows: Iterable[object], columns: Sequence[Column], caption: str = "", **more: Any
    ) -> Self:
        takers = [column.of or attrgetter(column.key) for column in columns]
        # A function that takes values may hold the whole result, which would travel with the table.
        bare = [column._replace(of=None) for column in columns]
        return cls(name, title, bare, [[take(row) for take in takers] for row in rows], caption, **more)

    def shortened(self) -> Self:
        """Its first page. A table that fits on one stays whole."""
        return self if len(self.values) - self.pinned <= PAGE_ROWS else self.paged()

    def paged(self, sort: str = "", page: int = 1, find: str = "") -> Self:
        """One page of the rows whose first cell holds `find`, or all of them for page 0.

        `sort` is a column's key, after '-' for descending.
        """
        if self.total_rows is not None:
            return self
        unpinned = len(self.values) - self.pinned
        found = [row for row in self._order(sort, unpinned) if find.casefold() in str(self.values[row][0]).casefold()]
        first = PAGE_ROWS * max(0, min(page - 1, (len(found) - 1) // PAGE_ROWS))
        rows = [*found[first : first + PAGE_ROWS if page else None], *range(unpinned, len(self.values))]
        whole = self.without_empty_columns()
        values, pages = [whole.values[row] for row in rows], [self.pages[row] for row in rows] if self.pages else ()
        return replace(whole, values=values, pages=pages, total_rows=len(found), first_row=first)

    def without_empty_columns(self) -> Self:
        filled = [
            index for index in range(len(self.columns)) if any(row[index] not in (None, "") for row in self.values)
        ]
        if len(filled) in (0, len(self.columns)):
            return self
        values = [[row[index] for index in filled] for row in self.values]
        return replace(self, columns=[self.columns[index] for index in filled], values=values)

    def _order(self, sort: str, total: int) -> Sequence[int]:
        """Missing values go last either way."""
        keys = [column.key for column in self.columns]
        if (key := sort.removeprefix("-")) not in keys:
            return range(total)
        index = keys.index(key)
        values = [row[index] for row in self.values[:total]]
        present = [row for row, value in enumerate(values) if value is not None]
        present.sort(key=lambda row: _rank(values[row]), reverse=sort != key)
        return [*present, *(row for row, value in enumerate(values) if value is None)]

    def cells(self) -> list[list[Cell]]:
        return [[_cell(value, column) for value, column in zip(row, self.columns, strict=True)] for row in self.values]

    def rows(self) -> Rows:
        found = {at for row in self.values for at, value in enumerate(row) if isinstance(value, Interval)}
        header = [Limited(each.key) if at in found else each.key for at, each in enumerate(self.columns)]
        return flat(iter([header, *self.values]))


class Limited(str):
    """The name of a column of intervals. In a file it has columns for its limits, even where no row has any."""


def limited(*names: str) -> list[Limited]:
    return list(map(Limited, names))


def named(table: Declared) -> list[Any]:
    """The rows, with their values as attributes."""
    names = list(map(str, next(table)))
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in table]


def flat(rows: Declared) -> Rows:
    """Each column of intervals is followed by its lower and upper limits."""
    header: list[Any] = list(next(rows))
    places = [at for at, name in enumerate(header) if isinstance(name, Limited)][::-1]
    for at in places:
        stem = "" if header[at] == "estimate" else f"{header[at]}_"
        header[at : at + 1] = str(header[at]), f"{stem}lower", f"{stem}upper"
    yield header
    if not places:
        yield from cast(Rows, rows)
    for row in rows:
        cells: list[Any] = list(row)
        for at in places:
            value = cells[at]
            is_interval = isinstance(value, Interval)
            cells[at : at + 1] = (value.estimate, value.lower, value.upper) if is_interval else (value, None, None)
        yield cells


class _Blank(float):
    """A missing value. The writer leaves it unquoted, as it does a number, so that its column is read as numbers."""

    def __str__(self) -> str:
        return ""

    __repr__ = __str__


def csv_blocks(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    # Excel needs the byte order mark to read UTF-8.
    return codecs.iterencode(csv_text(rows), "utf-8-sig")


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    return b"".join(csv_blocks(rows))


def csv_text(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """In pieces, so that a long table is never held whole.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. All text is quoted, so one that splits at
    semicolons cannot start a cell in the middle of a label.
    """

    def field(value: object) -> object:
        if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
            return f"'{value}"
        return blank if value is None else value

    rows, blank = iter(rows), _Blank()
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        csv.writer(out := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(map(field, row) for row in batch)
        yield out.getvalue()


def _rank(value: Value) -> tuple[float, str]:
    """Text goes after numbers, and 'plot 9' before 'plot 10'."""
    if isinstance(value, str):
        return float("inf"), re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold())
    return (value.estimate if isinstance(value, Interval) else value or 0), ""


def _cell(value: Value, column: Column) -> Cell:
    if value is None:
        return Cell("–")
    if isinstance(value, str) or column.show is None:
        return Cell(str(value))
    if isinstance(value, Interval) and 1 < value.estimate == value.lower == value.upper and value.estimate % 1 == 0:
        # A count that is certain must not be rounded to less.
        return Cell(exact(value.estimate), sort_by=value.estimate)
    if isinstance(value, Interval):
        return Cell(column.show(value.estimate), span(value, column.show), value.estimate)
    return Cell(column.show(value), sort_by=value)
