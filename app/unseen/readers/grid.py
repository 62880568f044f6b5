"""Rows of cells, from text, a sheet, a frame or JSON: the first of them to judge by, and all of them in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from unseen.errors import InputError
from unseen.readers.account import counted, quote
from unseen.readers.cells import extent, is_comment, spell
from unseen.readers.vocabulary import plain

# The head is this many rows or cells, whichever comes first. A very wide table gets a few rows all the same.
HEAD_ROWS, HEAD_CELLS = 2000, 60_000
WIDE_HEAD_ROWS, WIDE_HEAD_CELLS = 24, 1_000_000
BATCH_CELLS = 50_000
# Padding a batch's short rows to the table's width may not take more cells than this.
MAX_PADDED_CELLS = 10_000_000

# The number of each row, and the rows: lists of any lengths, or one array of numbers.
Chunk = tuple[Sequence[int], Any]
Origin = Literal["text", "sheet", "values"]


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Batch:
    """Rows of one width, end to end in `cells`. Only text holds nothing but strings."""

    lines: Sequence[int]
    cells: Any
    width: int
    is_text: bool
    # The lines that had fewer cells, with their number.
    short: Mapping[int, int]

    def texts(self, column: int) -> list[str]:
        return list(map(str.strip if self.is_text else spell, self.cells[column :: self.width]))


@dataclass(frozen=True)
class Grid:
    chunks: Callable[[], Iterator[Chunk]]
    origin: Origin = "values"
    separator: str = ""
    # Of a source that names its columns apart from its rows. Empty if it is known to have no header.
    names: Sequence[str] | None = None
    # Names a cell by its row from 1 and its column from 0, where "row 3, column 2" would not.
    locate: Callable[[int, int], str] | None = None
    # The text came from `uniq -c`: a count, and then the rest of the line.
    from_uniq: bool = False
    quotes_names: bool = False

    @classmethod
    def of_rows(cls, rows: Callable[[], Iterable[Sequence[Any]]], **fields: Any) -> "Grid":
        def chunks() -> Iterator[Chunk]:
            remaining, line, size = iter(rows()), 1, 16
            while chunk := list(islice(remaining, size)):
                yield range(line, line + len(chunk)), chunk
                line, size = line + len(chunk), 1 + BATCH_CELLS // max(1, *map(len, chunk))

        return cls(chunks, **fields)

    @classmethod
    def of_array(cls, array: np.ndarray[Any, Any], **fields: Any) -> "Grid":
        size = 1 + BATCH_CELLS // max(1, array.shape[1])
        starts = range(0, len(array), size)
        return cls(
            lambda: ((range(i + 1, min(i + size, len(array)) + 1), array[i : i + size]) for i in starts), **fields
        )

    @property
    def head(self) -> list[Row]:
        return self._start[0]

    @property
    def is_short(self) -> bool:
        """Whether the head holds every row."""
        return self._start[1]

    @cached_property
    def first_words(self) -> list[set[str]]:
        """The names in each row that could be a header."""
        rows = [self.names] if self.names else [row.cells for row in self.head[:10]]
        return [{plain(cell) for cell in cells[:300] if not cell[:1].isdigit()} for cells in rows]

    @cached_property
    def _start(self) -> tuple[list[Row], bool]:
        head: list[Row] = []
        size = 0
        for lines, rows in self.chunks():
            for line, row in zip(lines, rows, strict=True):
                if len(head) == HEAD_ROWS or size > (HEAD_CELLS if len(head) > WIDE_HEAD_ROWS else WIDE_HEAD_CELLS):
                    return head, False
                if any(cells := list(map(str.strip if self.origin == "text" else spell, row))):
                    head.append(Row(line, cells))
                    size += len(cells)
        return head, True

    def batches(self, first_line: int, width: int | None) -> Iterator[Batch]:
        """The rows from a line on, without empty ones and comments. With no `width`, that of each batch's longest."""
        is_text = self.origin == "text"
        for lines, rows in self.chunks():
            if isinstance(rows, np.ndarray):
                yield Batch(lines, rows.ravel(), rows.shape[1], False, {})
                continue
            if not rows or lines[-1] < first_line:
                continue
            widths, short = set(map(len, rows)), dict[int, int]()
            size = width or max(widths)
            cells = list(chain.from_iterable(rows))
            tidy = widths == {size} and size and lines[0] >= first_line
            if tidy and self.origin != "values":
                firsts = cells[::size]
                tidy = (all(firsts) or all(map(any, rows))) and "#" not in "".join(firsts)
            if not tidy:
                lines, cells, short = self._tidied(lines, rows, first_line, size)
            if lines:
                yield Batch(lines, cells, size, is_text, short)

    def _tidied(
        self, lines: Sequence[int], rows: list[Sequence[Any]], first_line: int, width: int
    ) -> tuple[list[int], list[Any], dict[int, int]]:
        kept, cells, short = list[int](), list[Any](), {}
        for line, row in zip(lines, rows, strict=True):
            if line < first_line or not any(map(spell, row)) or (self.origin != "values" and is_comment(row)):
                continue
            if len(row) > width and (surplus := extent(list(map(spell, row[width:])))):
                raise InputError(
                    f"The table has {counted(width, 'column')}, but {self.place(line)} goes on with "
                    f"{quote(row[width + surplus - 1])}. Put quotes around a label or number that holds the "
                    "separator, or remove the extra cells."
                )
            if len(row) < width:
                short[line] = len(row)
            if len(cells) > MAX_PADDED_CELLS:
                raise InputError(
                    f"From {self.place(kept[0])} on, the rows are far shorter than the table's {width:,} columns. "
                    "Give every row a cell for each column."
                )
            kept.append(line)
            cells += [*row[:width], *[""] * (width - len(row))]
        return kept, cells, short

    def place(self, line: int, column: int | None = None) -> str:
        """A cell, as the user's editor names it."""
        if self.locate:
            return self.locate(line, column or 0)
        row = f"{'line' if self.origin == 'text' else 'row'} {line}"
        if column is None or (self.origin == "text" and not self.separator):
            return row
        return f"{row}, column {_letters(column) if self.origin == 'sheet' else column + 1}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
