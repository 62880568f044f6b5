"""Rows of cells, from text, a sheet, a frame or JSON: the first of them to judge by, and all of them in batches."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, groupby, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from unseen.errors import InputError
from unseen.limits import MAX_ITEMS
from unseen.readers.account import quote
from unseen.readers.cells import extent, is_comment, spell
from unseen.readers.vocabulary import plain
from unseen.rounding import counted

# The head is this many rows or cells, whichever comes first. A very wide table gets a few rows all the same.
HEAD_ROWS, HEAD_CELLS = 2000, 60_000
WIDE_HEAD_ROWS, WIDE_HEAD_CELLS = 24, 1_000_000
BATCH_CELLS = 50_000
# Padding a batch's short rows to the table's width may not take more cells than this.
MAX_PADDED_CELLS = 10_000_000

# The number of each row, and the rows: lists of any lengths, or one array of numbers.
Chunk = tuple[Sequence[int], Any]
Origin = Literal["text", "sheet", "values"]


class Block(NamedTuple):
    """Lines of text that have yet to be cut into cells."""

    first_line: int
    text: str
    # Where `is_plain`, a regular block can be left to NumPy instead.
    cut: Callable[[], Chunk]
    is_plain: bool


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Batch:
    """Rows of one width. Only text holds nothing but strings."""

    lines: Sequence[int]
    width: int
    is_text: bool
    # The rows end to end; or, where the counts have been parsed with them, the other columns by number.
    cells: Any
    counts: Any = None
    # The lines that had fewer cells, with their number. A comment has none.
    short: Mapping[int, int] = field(default_factory=dict)

    def texts(self, column: int) -> list[str]:
        cells = self.cells[column].tolist() if isinstance(self.cells, dict) else self.cells[column :: self.width]
        return list(map(str.strip if self.is_text else spell, cells))


@dataclass(frozen=True)
class Grid:
    source: Callable[[], Iterator[Chunk | Block]]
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
        if array.dtype == object:
            return cls.of_rows(array.tolist, **fields)
        size = 1 + BATCH_CELLS // max(1, array.shape[1])
        starts = range(0, len(array), size)
        return cls(
            lambda: ((range(i + 1, min(i + size, len(array)) + 1), array[i : i + size]) for i in starts), **fields
        )

    def chunks(self) -> Iterator[Chunk]:
        return (part.cut() if isinstance(part, Block) else part for part in self.source())

    def rows(self) -> Iterator[Row]:
        """All that are not empty, with their cells as they stand."""
        return (Row(*row) for chunk in self.chunks() for row in zip(*chunk, strict=True) if any(row[1]))

    def changed(self, change: Callable[[int, Any], Sequence[Any] | None]) -> "Grid":
        """Each row becomes what `change` makes of its number and its cells, or goes if that is None."""

        def chunks() -> Iterator[Chunk]:
            for lines, rows in self.chunks():
                changed = list(map(change, lines, rows))
                keep = [row is not None for row in changed]
                yield list(compress(lines, keep)), list(compress(changed, keep))

        return replace(self, source=chunks)

    def without(self, is_left_out: Callable[[int, Any], bool]) -> "Grid":
        return self.changed(lambda line, row: None if is_left_out(line, row) else list(row))

    @property
    def head(self) -> list[Row]:
        return self._start[0]

    @property
    def is_short(self) -> bool:
        """Whether the head holds every row."""
        return self._start[1]

    def has_columns(self, *names: str) -> bool:
        """Whether one of the first rows holds all these names, as `plain` spells them. A name may be 'this|that'."""
        return any(all(not words.isdisjoint(name.split("|")) for name in names) for words in self._first_words)

    @cached_property
    def _first_words(self) -> list[set[str]]:
        rows = [self.names] if self.names else [row.cells for row in self.head[:10]]
        return [{plain(cell) for cell in cells[:300] if not cell[:1].isdigit()} for cells in rows]

    @cached_property
    def _start(self) -> tuple[list[Row], bool]:
        head: list[Row] = []
        size = 0
        for lines, rows in self.chunks():
            for line, row in _numbered(lines, rows):
                if len(head) == HEAD_ROWS or size > (HEAD_CELLS if len(head) > WIDE_HEAD_ROWS else WIDE_HEAD_CELLS):
                    return head, False
                if any(cells := list(map(str.strip if self.origin == "text" else spell, row))):
                    head.append(Row(line, cells))
                    size += len(cells)
        return head, True

    def batches(
        self, first_line: int, width: int | None, counts: Sequence[int] = (), kind: type = int
    ) -> Iterator[Batch]:
        """The rows from a line on, without empty ones and comments. With no `width`, that of each batch's longest.

        Where all the `counts` of a block are plain numbers of the `kind`, they come parsed.
        """
        is_text, parse = self.origin == "text", _parser(self.separator, width or 0, counts, kind)
        for part in self.source():
            if isinstance(part, Block) and part.is_plain and (batch := parse(part, first_line)):
                yield batch
                continue
            lines, rows = part.cut() if isinstance(part, Block) else part
            if isinstance(rows, np.ndarray):
                yield Batch(lines, rows.shape[1], False, rows.ravel())
            elif rows and lines[-1] >= first_line:
                widths, cells, short = set(map(len, rows)), list(chain.from_iterable(rows)), dict[int, int]()
                size = width or max(widths)
                tidy = widths == {size} and size and lines[0] >= first_line
                if tidy and self.origin != "values":
                    tidy = all(map(any, rows)) and "#" not in "".join(cells[::size])
                if not tidy:
                    lines, cells, short = self._tidied(lines, rows, first_line, size)
                if lines:
                    yield Batch(lines, size, is_text, cells, short=short)

    def _tidied(
        self, lines: Sequence[int], rows: list[Sequence[Any]], first_line: int, width: int
    ) -> tuple[list[int], list[Any], dict[int, int]]:
        kept, cells, short = list[int](), list[Any](), {}
        for line, row in _numbered(lines, rows):
            if line < first_line or not any(map(spell, row)):
                continue
            if self.origin != "values" and is_comment(row):
                short[line] = 0
                continue
            if len(row) > width and (surplus := extent(list(map(spell, row[width:])))):
                raise InputError(
                    f"The table has {counted(width, 'columns')}, but {self.place(line)} goes on with "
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


def _numbered(lines: Sequence[int], rows: Any) -> Iterator[tuple[int, Any]]:
    return compress(zip(lines, rows, strict=True), map(len, rows))


def _parser(separator: str, width: int, counts: Sequence[int], kind: type) -> Callable[[Block, int], Batch | None]:
    """NumPy's parser for a table's blocks. It gives None for one with anything to look at cell by cell."""
    counted = set(counts)
    runs = [(is_count, list(run)) for is_count, run in groupby(range(width), counted.__contains__)]
    fields = [(str(run[0]), kind if is_count else object, (len(run),)) for is_count, run in runs]
    mark = re.escape(separator)
    # An empty row, a comment, or a quote that NumPy would not see.
    irregular = re.compile(rf"\n(?:[{mark} \t]*\n|#(?:[{mark} #]|q2:))")

    def parse(block: Block, first_line: int) -> Batch | None:
        above = max(0, first_line - block.first_line)
        text = block.text.split("\n", above)[-1]
        if (
            not width
            or not text
            or irregular.search(f"\n{text}")
            or ('"' in text and (not separator or f'{separator} "' in text))
        ):
            return None
        lines = text[:-1].split("\n")
        numbers = range(block.first_line + above, block.first_line + above + len(lines))
        if not separator:
            return Batch(numbers, 1, True, lines)
        try:
            table = np.loadtxt(lines, fields, delimiter=separator, quotechar='"', comments=None, ndmin=1)
        except ValueError:
            return None
        values = np.hstack([np.zeros((len(table), 0)), *(table[str(run[0])] for is_count, run in runs if is_count)])
        sound = values.min(initial=0) >= 0 and values.max(initial=0) <= MAX_ITEMS
        if len(table) != len(lines) or not sound or (kind is float and (values != np.floor(values)).any()):
            return None
        texts = {c: table[str(run[0])][:, c - run[0]] for is_count, run in runs if not is_count for c in run}
        return Batch(numbers, width, True, texts, values)

    return parse


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
