"""Cuts a block of delimited text into cells with NumPy, whatever its shape and without an object for each cell."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Indices = NDArray[np.intp]
NEWLINE, TAB, SPACE, QUOTE = b'\n\t "'
END = "\0"


@dataclass(frozen=True)
class Cells:
    """Each cell is `data[start:end]`. The two arrays may have any shape, but run in the order of the text."""

    data: Bytes
    starts: Indices
    ends: Indices

    def __getitem__(self, key: Any) -> Self:
        return type(self)(self.data, self.starts[key], self.ends[key])

    def joined(self) -> str:
        """The cells' text with END between them."""
        starts, ends = self.starts.ravel(), self.ends.ravel()
        empty = np.flatnonzero(starts == ends)
        if empty.size:
            starts, ends = np.delete(starts, empty), np.delete(ends, empty)
        edges = np.zeros(2 * starts.size + 1, dtype=np.intp)
        edges[1::2], edges[2::2] = starts, ends + 1
        wanted = np.zeros(2 * starts.size, dtype=bool)
        wanted[1::2] = True
        data = self.data[: edges[-1]].copy()
        in_quotes = bool((data[ends] == QUOTE).any())
        data[ends] = 0
        text = data[np.repeat(wanted, np.diff(edges))]
        if empty.size:
            offsets = np.concatenate([[0], np.cumsum(ends + 1 - starts)])
            text = np.insert(text, offsets[empty - np.arange(empty.size)], 0)
        joined: str = text[:-1].tobytes().decode()
        return joined.replace('""', '"') if in_quotes and '"' in joined else joined

    def strings(self) -> list[str]:
        return self.joined().split(END) if self.starts.size else []


@dataclass(frozen=True)
class Block:
    """Rows of any lengths. Row i is on line `lines[i]` and has the `widths[i]` cells from `cells[firsts[i]]` on."""

    cells: Cells
    firsts: Indices
    widths: Indices
    lines: Indices

    def keep_rows(self, keep: NDArray[np.bool_]) -> "Block":
        if keep.all():
            return self
        return _block(self.cells[np.repeat(keep, self.widths)], self.widths[keep], self.lines[keep])

    def keep_cells(self, keep: NDArray[np.bool_]) -> "Block":
        widths = np.add.reduceat(keep, self.firsts, dtype=np.intp) if keep.size else self.widths
        return _block(self.cells[keep], widths[widths > 0], self.lines[widths > 0])

    def columns(self) -> Indices:
        """The column of each cell, from 0."""
        return np.arange(self.cells.starts.size) - np.repeat(self.firsts, self.widths)

    def rows(self) -> list[list[str]]:
        strings = list(map(str.strip, self.cells.strings()))
        return [
            strings[first : first + width]
            for first, width in zip(self.firsts.tolist(), self.widths.tolist(), strict=True)
        ]

    def rectangle(self, width: int) -> Cells:
        """Rows by columns, with short rows padded and long ones cut."""
        cells = self.cells
        if (self.widths == width).all():
            return Cells(cells.data, cells.starts.reshape(-1, width), cells.ends.reshape(-1, width))
        present = np.arange(width) < self.widths[:, None]
        starts, ends = np.zeros((2, self.widths.size, width), dtype=np.intp)
        inside = self.columns() < width
        starts[present], ends[present] = cells.starts[inside], cells.ends[inside]
        return Cells(cells.data, starts, ends)

    def with_spaced_label(self, width: int, label_first: bool) -> "Block":
        """Join the surplus cells of each row into its first or last: they are words of a label."""
        column = self.columns()
        from_end = np.repeat(self.widths, self.widths) - 1 - column
        if label_first:
            opens, closes = (column == 0) | (from_end < width - 1), from_end < width
        else:
            opens, closes = column < width, (from_end == 0) | (column < width - 1)
        cells = Cells(self.cells.data, self.cells.starts[opens], self.cells.ends[closes])
        return _block(cells, np.minimum(self.widths, width), self.lines)


def split(text: bytes, separator: bytes, first_line: int, quoting: bool) -> Block:
    """The rows of `text`, which ends in a newline, less the empty ones. A space stands for any run of blanks."""
    data = np.frombuffer(text, dtype=np.uint8)
    is_end = data == NEWLINE
    for byte in b" \t" if separator == b" " else separator:
        is_end |= data == byte
    ends = np.flatnonzero(is_end)
    breaks = np.flatnonzero(data.take(ends) == NEWLINE)
    last_lines = np.arange(breaks.size)
    quoting = quoting and b'"' in text
    padded = b" " in text or (separator != b"\t" and b"\t" in text)
    if quoting and separator and (outside := _outside_quotes(data, ends, padded)) is not None:
        last_lines = last_lines[outside[breaks]]
        ends = ends[outside]
        breaks = np.flatnonzero(data.take(ends) == NEWLINE)
    lines = first_line + np.concatenate([[0], last_lines[:-1] + 1])
    block = _block(Cells(data, _starts(ends), ends), np.diff(breaks, prepend=-1), lines)
    if separator == b" ":
        block = block.keep_cells(block.cells.ends > block.cells.starts)
    elif padded:
        _trim(block.cells)
    starts, ends = block.cells.starts, block.cells.ends
    if quoting:
        quoted = _are_quoted(block.cells)
        starts += quoted
        ends -= quoted
    if (starts[block.firsts] < ends[block.firsts]).all():
        return block
    return block.keep_rows(np.logical_or.reduceat(starts < ends, block.firsts))


def _block(cells: Cells, widths: Indices, lines: Indices) -> Block:
    return Block(cells, np.cumsum(widths) - widths, widths, lines)


def _starts(ends: Indices) -> Indices:
    starts = np.empty_like(ends)
    starts[0] = 0
    np.add(ends[:-1], 1, out=starts[1:])
    return starts


def _outside_quotes(data: Bytes, ends: Indices, padded: bool) -> NDArray[np.bool_] | None:
    """Which separators really end a cell, or None if all do.

    Cut at every separator, a quoted cell that holds one begins and ends with pieces that have an odd number of
    quotes. Pairing only those leaves a stray quote, as in `12" pizza`, as plain text.
    """
    is_quote = data == QUOTE
    if np.count_nonzero(is_quote) == 2 * np.count_nonzero(_are_quoted(Cells(data, _starts(ends), ends))):
        return None
    open_at_end = np.logical_xor.accumulate(is_quote).take(ends)
    odd = np.flatnonzero(np.diff(open_at_end, prepend=False))
    if odd.size < 2:
        return None
    pieces = Cells(data, _starts(ends)[odd], ends[odd])
    if padded:
        _trim(pieces)
    pairs = np.flatnonzero((data[pieces.starts[:-1]] == QUOTE) & (data[pieces.ends[1:] - 1] == QUOTE))
    # A lone quote can both close and open, so of pairs that overlap take every other one.
    run_starts = np.maximum.accumulate(np.where(np.diff(pairs, prepend=-2) > 1, pairs, 0))
    pairs = pairs[(pairs - run_starts) % 2 == 0]
    toggles = np.zeros(ends.size, dtype=bool)
    toggles[odd[pairs]] = toggles[odd[pairs + 1]] = True
    return np.asarray(~np.logical_xor.accumulate(toggles))


def _trim(cells: Cells) -> None:
    """Move the edges of cells past their padding, in place."""
    data, starts, ends = cells.data, cells.starts, cells.ends
    first, last = data.take(starts), data.take(ends - 1)
    padded = np.flatnonzero(((first == SPACE) | (first == TAB) | (last == SPACE) | (last == TAB)) & (starts < ends))
    if padded.size:
        solid = np.flatnonzero((data != SPACE) & (data != TAB))
        starts[padded] = np.minimum(solid[np.searchsorted(solid, starts[padded])], ends[padded])
        padded = padded[starts[padded] < ends[padded]]
        ends[padded] = solid[np.searchsorted(solid, ends[padded]) - 1] + 1


def _are_quoted(cells: Cells) -> NDArray[np.bool_]:
    data, starts, ends = cells.data, cells.starts, cells.ends
    return np.asarray((data.take(starts) == QUOTE) & (data.take(ends - 1) == QUOTE) & (ends - starts > 1))
