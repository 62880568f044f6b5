"""Numbers with no labels: in one column, on one line, or wrapped over several."""

from functools import partial
from itertools import accumulate, pairwise
from math import gcd

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.ledger import counted
from unseen.readers.tables.body import data_blocks
from unseen.readers.tables.cells import Block
from unseen.readers.tables.frequencies import has_histogram_shape
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.numbers import NumberReader
from unseen.readers.tables.spelling import Kind, kind_of, rises, whole_numbers
from unseen.readers.tally import Tally
from unseen.readers.values import Counts

# So many pairs in a histogram's order are not there by chance. With a few less, either reading is likely.
SURE_PAIRS, LIKELY_PAIRS = 6, 4
MAX_PAIRS = 100_000
MIN_LOG_ITEMS = 50


def read_bare(grid: Grid, from_line: int) -> Tally:
    ledger, reader = grid.ledger, NumberReader(grid)
    parts, missing = [np.zeros(0, dtype=np.uint8)], 0
    for block in data_blocks(grid, from_line):
        values, blank = reader.read(block.cells, partial(_place, grid, block))
        missing += int((blank & (block.cells.ends > block.cells.starts)).sum())
        parts.append(values[~blank])
    values = np.concatenate(parts)
    if missing:
        ledger.leave_out(f"{counted(missing, 'missing value')}")
    if not reader.fraction and _are_pairs(values, grid):
        units = values[: values.size % 2].tolist()
        ledger.describe("A frequency table in SpadeR's form: each count is followed by its number of categories.")
        ledger.offer("Each number is one category's count", layout="counts")
        pairs = values[len(units) :]
        return Tally.of_counts(pairs[::2], weights=[pairs[1::2]], units=units)
    ledger.describe("One count for each category.")
    if values.size > 5 and values[-1] >= 50 and 2 * float(values[-1]) == values.sum(dtype=np.float64):
        keep = ledger.options.keep_totals
        ledger.offer(f"{'Leave out' if keep else 'Count'} the last number", keep_totals=not keep)
        if not keep:
            ledger.leave_out(f"the last number, {values[-1]:,.0f}, which is the total of the others")
            values = values[:-1]
    return Tally.of_counts(values, fraction=reader.fraction)


def _place(grid: Grid, block: Block, index: int) -> str:
    row = np.searchsorted(block.firsts, index, side="right") - 1
    return grid.place(int(block.lines[row]), int(index - block.firsts[row]))


def _are_pairs(values: Counts, grid: Grid) -> bool:
    """SpadeR writes a frequency table as 1 f1 2 f2 ..., after the number of sampling units if it is of incidence."""
    options = grid.ledger.options
    odd = values.size % 2
    if options.layout == "frequencies":
        if odd and (options.incidence is False or options.units or values[0] < values[1::2].max(initial=0)):
            raise InputError(
                f"A frequency table needs pairs of a count and a number of categories, but there are "
                f"{counted(values.size, 'number')}. Add the missing one, or set `layout` to 'counts'."
            )
        return True
    if not 6 <= values.size <= 2 * MAX_PAIRS:
        return False
    counts, categories = values[odd::2].tolist(), values[odd + 1 :: 2].tolist()
    rising = rises([0, *counts])
    from_singletons = counts[0] <= 2 and categories[0] > 1
    if not (rising and (from_singletons or len(counts) >= 2 * SURE_PAIRS) and has_histogram_shape(counts, categories)):
        return False
    if odd and values[0] < counts[-1]:
        return False
    as_pairs = Offer(label="Pairs of a count and its number of categories", options={"layout": "frequencies"})
    if options.layout == "counts" or len(counts) < LIKELY_PAIRS:
        grid.ledger.account.readings.append(as_pairs)
        return False
    if len(counts) < SURE_PAIRS:
        raise InputError(
            "These numbers can be one count for each category, or pairs of a count and the number of categories that "
            "have it, as SpadeR writes them. Set `layout` to 'counts' or 'frequencies'.",
            [Offer(label="Each number is one category's count", options={"layout": "counts"}), as_pairs],
        )
    return True


def look_like_items(cells: list[str]) -> bool:
    """Whether a column that is mostly numbers is a log of codes, such as SKUs, and not a list of counts."""
    words = [cell for cell in cells if kind_of(cell) in (Kind.TEXT, Kind.DATE)]
    if len(words) >= max(5, len(cells) / 20) or sum(cell[:1] == "0" and cell[1:].isdigit() for cell in cells) > 2:
        return True
    numbers = whole_numbers([cell for cell in cells if kind_of(cell) is Kind.NUMBER])
    if not numbers or len(set(numbers)) > 0.9 * len(numbers) or gcd(*numbers) > 1:
        return False
    if numbers in (sorted(numbers), sorted(numbers, reverse=True)):
        return False
    # Large counts do not repeat, and come with small ones.
    if min(numbers) >= (1000 if len(numbers) < MIN_LOG_ITEMS else 100):
        return len(numbers) >= 6
    # Codes that were handed out in order of first appearance.
    peaks = list(accumulate(numbers, max))
    handed_out = peaks[0] <= 1 and all(after <= before + 1 for before, after in pairwise(peaks))
    return handed_out and peaks[-1] >= 20
