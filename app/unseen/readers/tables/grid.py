"""Rows of cells, from text, a sheet or JSON records, read a block at a time so that memory stays bounded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

import numpy as np

from unseen.readers.ledger import Ledger
from unseen.readers.tables.cells import NEWLINE, QUOTE, Block, split

# Small enough that the arrays made from a block stay in the processor's cache.
BLOCK_BYTES = 1 << 18
# The head is about HEAD_BYTES long, or longer where that gives too few lines past the titles.
TITLE_BYTES, HEAD_BYTES, HEAD_MAX_BYTES = 1 << 12, 1 << 15, 1 << 21
MIN_HEAD_LINES, MAX_HEAD_LINES = 20, 1000
# A line is cut into cells all at once, which takes far more memory than a table of short lines does.
ROW_COST = 10
# The `spaced_label` of a count that is followed by its label, as `uniq -c` writes.
COUNT_THEN_LABEL = (2, False)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """UTF-8 text whose every line ends in a newline. An empty separator makes each line one cell."""

    text: bytes
    separator: bytes
    ledger: Ledger
    origin: Literal["text", "sheet", "json"] = "text"
    # Space-separated rows whose label has spaces of its own: the true width, and whether the label comes first.
    spaced_label: tuple[int, bool] | None = None
    first_line: int = 1

    @cached_property
    def head_text(self) -> bytes:
        """The first lines, from which the layout is worked out."""
        end = late_lines = 0
        for _ in range(MAX_HEAD_LINES):
            end = self.text.find(b"\n", end) + 1 or end
            late_lines += end > TITLE_BYTES
            if end > (HEAD_BYTES if late_lines > MIN_HEAD_LINES else HEAD_MAX_BYTES) or end == len(self.text):
                break
        return self.text[: self._row_end(0, end - 1)]

    @cached_property
    def head(self) -> list[Row]:
        block = self._split(self.head_text, self.first_line)
        return [Row(line, cells) for line, cells in zip(block.lines.tolist(), block.rows(), strict=True) if any(cells)]

    def blocks(self, from_line: int = 0) -> Iterator[Block]:
        start, line, cells = 0, self.first_line, 0
        while start < len(self.text):
            end = self._row_end(start, start + BLOCK_BYTES)
            text = self.text[start:end]
            block = self._split(text, line)
            cells += block.cells.starts.size
            self.ledger.check_cells(cells)
            if line < from_line:
                block = block.keep_rows(block.lines >= from_line)
            if block.lines.size:
                yield block
            start, line = end, line + int(np.count_nonzero(block.cells.data == NEWLINE))

    def place(self, line: int, column: int | None = None) -> str:
        """A cell, as the user's editor names it."""
        row = {"text": "line", "sheet": "row", "json": "record"}[self.origin] + f" {line}"
        if column is None or not self.separator:
            return row
        return f"{row}, column {_letters(column) if self.origin == 'sheet' else column + 1}"

    def _split(self, text: bytes, line: int) -> Block:
        block = split(text, self.separator, line, quoting=self.origin == "text")
        return block.with_spaced_label(*self.spaced_label) if self.spaced_label else block

    def _row_end(self, start: int, position: int) -> int:
        """The end of the line at `position`, or of a later one if a quoted cell runs on."""
        first = end = self.text.find(b"\n", position) + 1 or len(self.text)
        if end - start > HEAD_MAX_BYTES:
            self.ledger.check_cells(
                ROW_COST * (end - start), f"Counting {ROW_COST} for each byte of one line, there are"
            )
        if self.text.find(b'"', start, end) < 0:
            return end
        quotes = int(np.count_nonzero(np.frombuffer(self.text, np.uint8)[start:end] == QUOTE))
        for _ in range(100):
            if quotes % 2 == 0:
                return end
            start, end = end, self.text.find(b"\n", end) + 1 or end
            quotes += self.text.count(b'"', start, end)
        return first


def grid_of(
    rows: Iterable[Iterable[object]], ledger: Ledger, origin: Literal["sheet", "json"], first_line: int = 1
) -> Grid:
    text = bytearray()
    for row in rows:
        text += ("\t".join(map(spell, row)) + "\n").encode(errors="replace")
        ledger.check_unpacked(len(text))
    return Grid(bytes(text) or b"\n", b"\t", ledger, origin, first_line=first_line)


_BLANKED = str.maketrans("\t\n\r\0", "    ")


def spell(value: object) -> str:
    """A typed value as a spreadsheet shows it."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(float(value))
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value).translate(_BLANKED)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
