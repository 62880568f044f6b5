"""A table of results: rounded for reading, and in full for CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from unseen.analysis.rounding import about
from unseen.results import Interval

Value = str | float | Interval | None
Format = Callable[[Any], str]
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001


def exact(count: float) -> str:
    return f"{count:,.0f}"


def span(interval: Interval, show: Format) -> str:
    """The limits alone, or nothing where there are none."""
    match interval.lower, interval.upper:
        case None, None:
            return ""
        case lower, None:
            return f"at least {show(lower)}"
        case None, upper:
            return f"at most {show(upper)}"
    # Limits that round alike say no more than the estimate.
    low, high = show(interval.lower), show(interval.upper)
    return "" if low == high else f"{low} to {high}"


class Column(NamedTuple):
    # The CSV's header, which does not change with the user's words.
    key: str
    label: str
    # None for text.
    show: Format | None = about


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

    def cells(self) -> list[list[Cell]]:
        return [[_cell(value, column) for value, column in zip(row, self.columns, strict=True)] for row in self.values]

    def rows(self) -> Iterator[Sequence[object]]:
        """A header, then the values, with an interval's limits in columns of their own."""
        ends = [
            ("", "_lower", "_upper") if any(isinstance(row[index], Interval) for row in self.values) else ("",)
            for index in range(len(self.columns))
        ]
        yield [column.key + end for column, own in zip(self.columns, ends, strict=True) for end in own]
        for row in self.values:
            yield [part for value, own in zip(row, ends, strict=True) for part in _parts(value)[: len(own)]]


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    All text is quoted, so a spreadsheet that splits at semicolons cannot start a cell in the middle of a label.
    """
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [
            f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value
            for value in row
        ]
        for row in rows
    )
    # Excel needs the byte order mark to read UTF-8.
    return out.getvalue().encode("utf-8-sig")


def _parts(value: Value) -> tuple[object, ...]:
    return (value.estimate, value.lower, value.upper) if isinstance(value, Interval) else (value, None, None)


def _cell(value: Value, column: Column) -> Cell:
    if value is None:
        return Cell("–")
    if isinstance(value, str) or column.show is None:
        return Cell(str(value))
    if isinstance(value, Interval):
        return Cell(column.show(value.estimate), span(value, column.show), value.estimate)
    return Cell(column.show(value), sort_by=value)
