"""A table's rows, a batch at a time, with every count checked and each fault named by its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, cycle
from typing import Any

import numpy as np

from unseen.errors import InputError, Offer
from unseen.limits import MAX_ITEMS
from unseen.readers.account import Intake, quote
from unseen.readers.cells import ABSENT, MISSING, PRESENT, Memo, number, spell, unclear_mark
from unseen.readers.grid import Batch
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading
from unseen.readers.tally import join_levels
from unseen.rounding import counted
from unseen.stats.table import Flags, Floats

# What a cell that is no number is read as, until its place is found.
WORDS, DOUBTFUL = -np.inf, np.inf


def not_a_count(found: str, value: float | None) -> InputError:
    """The refusal of a value. `found` is a clause such as "line 3 holds 'x'"."""
    if value is None or value != value or value == WORDS:
        return InputError(
            f"A count is not a number: {found}. Correct it, write 0 for none, or choose other `count_columns`."
        )
    if value < 0:
        return InputError(
            f"A count cannot be negative: {found}. Correct it, or drop such rows with `where`, as in quantity>0."
        )
    if value > MAX_ITEMS:
        return InputError(f"A count cannot be above {MAX_ITEMS:.0e}: {found}. Check that it is not an identifier.")
    return InputError(
        f"Counts must be whole numbers, but {found}, a fraction. Rates, means and normalised values do not say what "
        "was seen once or twice, so give the raw counts. If these are proportions, give the `total` of items. If "
        "they are cover or biomass in several plots, set `incidence` to use their presence."
    )


@dataclass(frozen=True)
class Rows:
    """A batch, the values in its columns of counts, and which of its rows have any."""

    batch: Batch
    values: Floats
    filled: Flags
    # The cells that are zero for being empty.
    blank: Flags | np.bool_ = np.False_

    def texts(self, columns: Sequence[int]) -> list[str]:
        return join_levels([self.batch.texts(column) for column in columns])


class Body:
    """The rows of a table, with every count checked. It keeps what the account must say of them."""

    def __init__(self, table: TableProfile, reading: Reading, intake: Intake) -> None:
        self.table, self.reading, self.intake = table, reading, intake
        self.numbers = Memo(self._value)
        # Names the first value that is not a whole number.
        self.fraction: str | None = None
        self.percent: str | None = None
        self.blanks = self.undated = 0
        self.countless, self.short, self.comments = _Lines(), _Lines(), _Lines()

    def __iter__(self) -> Iterator[Rows]:
        reading, grid, cells = self.reading, self.table.grid, 0
        ragged = not reading.counts + reading.labels or reading.layout == "lists"
        kind = float if reading.decimal_mark == "." else int
        width = None if ragged and (grid.separator or grid.origin != "text") else len(self.table.names)
        counts = sorted(reading.counts)
        for batch in grid.batches(self.table.first_line, width, reading.counts, kind):
            self.intake.check_cells(cells := cells + len(batch.lines) * batch.width)
            self.comments.add([line for line, size in batch.short.items() if not size])
            if reading.counts and batch.counts is not None:
                yield Rows(batch, batch.counts, np.ones(len(batch.lines), dtype=bool))
                continue
            columns = range(batch.width) if ragged and reading.layout not in ("baskets", "lists") else counts
            values = self._values(batch, columns)
            blank = np.isnan(values)
            filled = np.asarray(~blank.all(axis=1) | (not columns))
            if reading.counts and blank.any():
                lines = np.asarray(batch.lines)
                self.countless.add(lines[~filled].tolist())
                self.short.add([line for line in lines[filled].tolist() if batch.short.get(line, 1e9) <= columns[-1]])
                self.blanks += int(blank[filled].sum())
            yield Rows(batch, np.where(blank, 0, values), filled, blank)

    def _value(self, cell: Any) -> float:
        """A blank is NaN."""
        if type(cell) in (int, float):
            return float(cell if cell != cell else max(-1, min(cell, 2 * MAX_ITEMS)))
        text, marks = spell(cell).lower(), self.reading.marks
        if text.isascii() and text.isdigit() and len(text) < 100:
            return float(text)
        if marks and text in PRESENT | ABSENT:
            return float(text in PRESENT) if marks == "presence" else np.nan
        if text in MISSING or (marks and text == "?"):
            return np.nan
        self.percent = self.percent or (text if text.endswith("%") else None)
        values = {
            mark: value for mark in self.reading.decimal_mark or ".," if (value := number(text, mark)) is not None
        }
        if len(set(values.values())) > 1:
            usual = "," if self.table.grid.separator == ";" else "."
            return DOUBTFUL if usual in text else values[usual]
        return min(next(iter(values.values()), WORDS), 2 * MAX_ITEMS)

    def _values(self, batch: Batch, columns: Sequence[int]) -> Floats:
        shape = len(batch.lines), len(columns)
        if not columns:
            return np.zeros(shape)
        if isinstance(batch.cells, np.ndarray):
            values = batch.cells.reshape(-1, batch.width)[:, columns].astype(float)
        else:
            wanted = np.zeros(batch.width, dtype=bool)
            wanted[columns] = True
            cells = (
                batch.cells[columns[0] :: batch.width]
                if shape[1] == 1
                else compress(batch.cells, cycle(wanted.tolist()))
            )
            values = np.fromiter(map(self.numbers.__getitem__, cells), float, shape[0] * shape[1]).reshape(shape)

        def first(flags: Flags) -> tuple[str, str]:
            row, column = divmod(int(flags.argmax()), shape[1])
            cell = batch.cells[row * batch.width + columns[column]]
            return self.table.grid.place(batch.lines[row], columns[column]), spell(cell)

        if (wrong := (values < 0) | (values > MAX_ITEMS)).any():
            place, cell = first(wrong)
            if (value := values[wrong][0]) == DOUBTFUL and batch.is_text:
                raise unclear_mark(cell, place)
            error = not_a_count(f"{place} holds {quote(cell)}", value)
            # Words among the counts may be a note, or the header of a second table.
            if value == WORDS and self.table.grid.origin != "values":
                line, given = batch.lines[int(wrong.any(axis=1).argmax())], self.intake.options.skip_rows
                for label, rows in (("Leave out", f"{line}"), ("Stop reading at", f"{line}-")):
                    options: dict[str, Any] = {"skip_rows": [*given, rows]}
                    error.readings.append(Offer(label=f"{label} {self.table.grid.place(line)}", options=options))
            raise error
        if not self.fraction and (fractions := values > np.floor(values)).any():
            place, cell = first(fractions)
            self.fraction = f"{place} holds {quote(cell)}"
        if not self.fraction and self.percent:
            self.fraction = f"a cell holds {quote(self.percent)}"
        return values

    def report(self) -> None:
        intake, place = self.intake, self.table.grid.place
        if self.undated:
            message = f"{counted(self.undated, 'rows')} had no date, and kept the place after the row above."
            intake.note("undated_rows", message)
        if self.countless.number:
            marked = ", or only a mark of presence" if self.reading.marks == "uncounted" else ""
            where = place(self.countless.first)
            intake.leave_out(f"{counted(self.countless.number, 'rows')} with no count{marked}, from {where}")
            if marked:
                intake.note(
                    "uncounted_rows",
                    f"{counted(self.countless.number, 'rows')} had a mark such as X in place of a count, or no count, "
                    "and could not be counted. Reading the table as presence in sampling units uses those marks.",
                )
        if self.comments.number:
            intake.leave_out(f"{counted(self.comments.number, 'comment lines')}, from {place(self.comments.first)}")
        if self.blanks:
            intake.describe(f"{counted(self.blanks, 'empty cells')} counted as zero.")
        if self.short.number:
            intake.note(
                "short_rows",
                f"{counted(self.short.number, 'rows')} stopped short of the last column, first at "
                f"{place(self.short.first)}. The missing counts were taken as zero. Check that the file is whole.",
            )


@dataclass
class _Lines:
    number: int = 0
    first: int = 0

    def add(self, lines: list[int]) -> None:
        self.first = self.first or next(iter(lines), 0)
        self.number += len(lines)


def read_columns(
    table: TableProfile, counts: Sequence[int], texts: Sequence[int], intake: Intake
) -> tuple[list[list[str]], Floats]:
    """Some columns of text, and the counts, of a table that is small enough to hold whole. Blanks are zeros."""
    body, columns, parts = Body(table, Reading("table", tuple(counts)), intake), [list[str]() for _ in texts], []
    for rows in body:
        parts.append(rows.values[rows.filled])
        for column, cells in zip(texts, columns, strict=True):
            cells += compress(rows.batch.texts(column), rows.filled)
        intake.check_held(sum(map(len, parts)) * (len(counts) + 8 * len(texts)))
    if body.fraction:
        raise not_a_count(body.fraction, 0.5)
    return columns, np.concatenate(parts)
