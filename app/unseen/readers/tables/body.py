"""Reads chosen columns of a table from top to bottom."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from unseen.errors import InputError
from unseen.readers.labels import Labels, join_levels, split_labels
from unseen.readers.ledger import counted, quote
from unseen.readers.tables.cells import END, SPACE, Block, Cells, Indices
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.numbers import NumberReader
from unseen.readers.tables.table import Table
from unseen.readers.values import Counts, not_a_count

HASH = ord("#")
BATCH_BLOCKS = 16
# Padding a block's short rows to the header's length may not take more cells than this.
MAX_PADDED_CELLS = 10_000_000


@dataclass(frozen=True)
class Body:
    # For each text column, a string for each block, with END between its cells.
    texts: dict[int, list[str]]
    # Rows by count columns.
    counts: Counts
    fraction: str | None
    # The line of each row, by block.
    lines: list[Counts]

    def batches(self, columns: Sequence[int]) -> Iterator[Labels]:
        for start in range(0, len(self.lines), BATCH_BLOCKS):
            yield self.labels(columns, slice(start, start + BATCH_BLOCKS))

    def labels(self, columns: Sequence[int], blocks: slice = slice(None)) -> Labels:
        return join_levels([split_labels(self.texts[column][blocks], END) for column in columns])


def read_body(
    table: Table, texts: Sequence[int], counts: Sequence[int], keep_lines: bool = False, required: int | None = None
) -> Body:
    """A row with no counts is left out. Elsewhere an empty cell is zero, unless it is in the `required` column."""
    grid, width = table.grid, len(table.names)
    reader = NumberReader(grid)
    strings: dict[int, list[str]] = {column: [] for column in texts}
    parts, lines, cells_read, blanks, countless, short = [], [], 0, 0, [], []
    in_a_run = bool(counts) and list(counts) == list(range(counts[0], counts[-1] + 1))
    chosen = slice(counts[0], counts[-1] + 1) if in_a_run else list(counts)
    for block in data_blocks(grid, table.rows[0].line):
        _check_widths(block, table)
        cells_read += block.lines.size * width
        grid.ledger.check_cells(cells_read)
        cells, rows = block.rectangle(width), block.lines
        values, blank = reader.read(cells[:, chosen], partial(_place, grid, rows, counts))
        if blank.any():
            filled = ~blank.all(axis=1)
            if required is not None and (gaps := rows[filled & blank[:, counts.index(required)]]).size:
                raise not_a_count(f"{grid.place(int(gaps[0]), required)} is empty", None)
            countless.append(rows[~filled])
            short.append(rows[filled & (block.widths <= max(counts))])
            blanks += int(blank[filled].sum())
            cells, values, rows = cells[filled], values[filled], rows[filled]
        if rows.size:
            parts.append(values)
            lines.append(rows.astype(np.uint32) if keep_lines else rows[:0].copy())
            for column, joined in strings.items():
                joined.append(cells[:, column].joined())
    if not parts:
        raise InputError(f"There are no counts in {table.titles(list(counts))}. Choose other `count_columns`.")
    _report(grid, blanks, countless, short)
    return Body(strings, _stacked(parts), reader.fraction, lines)


def _stacked(parts: list[Counts]) -> Counts:
    """With the longer side contiguous, as a sample's counts should be. Blocks are quicker to turn than a table."""
    rows, columns = sum(map(len, parts)), parts[0].shape[1]
    dtype = np.result_type(*{part.dtype for part in parts})
    return np.concatenate(parts, out=np.empty((rows, columns), dtype, "F" if rows > columns else "C"))


def data_blocks(grid: Grid, from_line: int) -> Iterator[Block]:
    """The blocks of a grid without their comment lines."""
    comments = 0
    for block in grid.blocks(from_line):
        firsts: Cells = block.cells[block.firsts]
        is_comment = firsts.data.take(firsts.starts) == HASH
        if is_comment.any():
            second = firsts.data.take(firsts.starts + 1, mode="clip")
            is_comment &= (second == SPACE) | (second == HASH)
            comments += int(is_comment.sum())
            block = block.keep_rows(~is_comment)
        if block.lines.size:
            yield block
    if comments:
        grid.ledger.leave_out(f"{counted(comments, 'comment line')} among the data")


def _place(grid: Grid, lines: Indices, columns: Sequence[int], index: int) -> str:
    row, column = divmod(int(index), len(columns))
    return grid.place(int(lines[row]), columns[column])


def _check_widths(block: Block, table: Table) -> None:
    grid, width = table.grid, len(table.names)
    if block.lines.size * width > max(MAX_PADDED_CELLS, 2 * block.cells.starts.size):
        raise InputError(
            f"From {grid.place(int(block.lines[0]))} on, the rows are far shorter than the table's {width:,} columns. "
            "Give every row a cell for each column."
        )
    if block.widths.max() > width:
        surplus = np.flatnonzero((block.columns() >= width) & (block.cells.ends > block.cells.starts))
        if surplus.size:
            row = np.searchsorted(block.firsts, surplus[0], side="right") - 1
            raise InputError(
                f"The table has {counted(width, 'column')}, but {grid.place(int(block.lines[row]))} goes on with "
                f"{quote(block.cells[surplus[:1]].joined())}. Put quotes around a label or number that holds the "
                "separator, or remove the extra cells."
            )


def _report(grid: Grid, blanks: int, countless: list[Indices], short: list[Indices]) -> None:
    if (lines := np.concatenate([[], *countless])).size:
        grid.ledger.leave_out(f"{counted(lines.size, 'row')} with no count, from {grid.place(int(lines[0]))}")
    if blanks:
        grid.ledger.describe(f"{counted(blanks, 'empty cell')} counted as zero.")
    if (lines := np.concatenate([[], *short])).size:
        grid.ledger.note(
            "short_rows",
            f"{counted(lines.size, 'row')} stopped short of the last column, first at {grid.place(int(lines[0]))}. "
            "The missing counts were taken as zero. Check that the file is whole.",
        )
