"""Reads cells as counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.errors import InputError, Offer
from unseen.limits import MAX_ITEMS
from unseen.readers.ledger import quote
from unseen.readers.tables.cells import Cells
from unseen.readers.tables.digits import plain_digits
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.spelling import MISSING, number
from unseen.readers.values import Counts, compact, not_a_count
from unseen.stats.table import Floats

# Past this many cells, stop at a fraction rather than read on to see whether the values are proportions.
MAX_FRACTIONAL_CELLS = 10_000_000
_MARKS = {"point": ".", "comma": ","}


@dataclass
class NumberReader:
    """Reads the counts of one file, block after block, with one decimal mark throughout."""

    grid: Grid
    decimal: str | None = None
    # Names the first cell that is not a whole number, as in "line 3 holds '2.5'".
    fraction: str | None = None
    cells_read: int = 0

    def read(self, cells: Cells, place: Callable[[int], str]) -> tuple[Counts, NDArray[np.bool_]]:
        """The values, in the shape of `cells`, and which were blank. `place` names a cell by its flat index."""
        values, plain, blank = plain_digits(cells)
        if not plain.all():
            spelled = np.flatnonzero(~plain)
            others = self._spelled(cells[~plain].strings(), lambda i: place(int(spelled[i])))
            blank[~plain] = np.isnan(others)
            values = values.astype(np.float64)
            values[~plain] = np.nan_to_num(others)
        self.cells_read += values.size
        if self.fraction and self.cells_read > MAX_FRACTIONAL_CELLS and not self.grid.ledger.options.total:
            raise not_a_count(self.fraction, 0.5)
        return compact(values), blank

    def _spelled(self, strings: list[str], place: Callable[[int], str]) -> Floats:
        def found(text: str) -> str:
            return f"{place(strings.index(text))} holds {quote(text.strip())}"

        values: dict[str, Any] = dict.fromkeys(strings)
        if self.decimal is None:
            self.decimal = self._decimal_mark(list(values), found)
        for text in values:
            stripped = text.strip()
            value = np.nan if stripped.lower() in MISSING else number(stripped, self.decimal or ".")
            if value is None or value < 0 or value > MAX_ITEMS:
                raise not_a_count(found(text), value)
            if not self.fraction and (value % 1 > 0 or stripped.endswith("%")):
                self.fraction = found(text)
            values[text] = value
        return np.fromiter(map(values.__getitem__, strings), dtype=np.float64, count=len(strings))

    def _decimal_mark(self, spellings: list[str], found: Callable[[str], str]) -> str | None:
        """The mark that the cells prove or that their setting makes plain; None while no cell has one."""
        ledger = self.grid.ledger
        if ledger.options.decimal_mark:
            return _MARKS[ledger.options.decimal_mark]
        doubtful = []
        for text in spellings:
            by_point, by_comma = number(text.strip(), "."), number(text.strip(), ",")
            if (by_point is None) != (by_comma is None):
                return "," if by_point is None else "."
            if by_point != by_comma:
                doubtful.append(text)
        if not doubtful:
            return None
        head = [cell for row in self.grid.head for cell in row.cells]
        if any(re.fullmatch(r"\d+\.0", cell) for cell in head) or self.grid.origin != "text":
            return "."
        mark = "." if "." in doubtful[0] else ","
        padded = all(text.endswith("000") for text in doubtful)
        if padded and not any(re.fullmatch(r"[1-9]\d*", row.cells[-1]) for row in self.grid.head[1:]):
            # Every count is written 12.000. With a comma that may as well be thousands, unless the file is European.
            return mark if self.grid.separator == b";" else "."
        # Semicolons go with decimal commas, and so with points between thousands.
        usual = "," if self.grid.separator == b";" else "."
        if mark != usual:
            return usual
        other = "comma" if mark == "." else "point"
        raise InputError(
            f"It is not clear whether '{mark}' marks decimals or thousands: {found(doubtful[0])}. "
            f"If it separates thousands, set `decimal_mark` to '{other}'. Counts cannot be fractions.",
            [
                Offer(label=f"'{mark}' separates thousands", options={"decimal_mark": other}),
                Offer(label=f"'{mark}' marks decimals", options={"decimal_mark": {".": "point", ",": "comma"}[mark]}),
            ],
        )
