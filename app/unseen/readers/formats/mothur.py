"""mothur's files. Each cut-off or level holds the same reads anew, so only one is read."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from unseen.errors import InputError
from unseen.readers.ledger import Ledger, counted, quote
from unseen.readers.tables.body import data_blocks, read_body
from unseen.readers.tables.cells import Cells
from unseen.readers.tables.grid import Grid, Row
from unseen.readers.tables.header import extent
from unseen.readers.tables.names import plain
from unseen.readers.tables.numbers import NumberReader
from unseen.readers.tables.spelling import whole_numbers
from unseen.readers.tables.table import find_table, has_columns
from unseen.readers.tally import Tally
from unseen.readers.values import Counts, not_a_count

_CUTOFF = re.compile(r"unique|\d[.,]\d+|asv|userlabel|dummy", re.IGNORECASE)
MAX_CUTOFFS = 1000


def read_shared(grid: Grid) -> Tally | None:
    """Rows of cut-off, group, number of OTUs and the count of each."""
    header = next(
        (row for row in grid.head[:10] if [c.lower() for c in row.cells[:3]] == ["label", "group", "numotus"]), None
    )
    first = header.line + 1 if header else _first_line(grid, 2)
    if first is None:
        return None
    grid.ledger.recognise("mothur shared", "reads", "OTUs")
    _, rows = _rows_at_cutoff(grid, first, 2)
    if len({counts.size for _, counts in rows}) > 1:
        raise InputError("The groups of one cut-off have different numbers of OTUs. Write the shared file again.")
    return Tally.of_matrix([name for name, _ in rows], np.array([counts for _, counts in rows]), grid.ledger)


def read_edited_shared(grid: Grid) -> Tally | None:
    """A shared file that has been through R or a spreadsheet, and so has columns moved, added or dropped."""
    if not (has_columns(grid, "group", "num otus") or has_columns(grid, "group", "numotus")):
        return None
    table = find_table(grid)
    names = [plain(name).replace(" ", "") for name in table.names]
    own = {name: column for column, name in enumerate(names) if name in ("label", "group", "numotus")}
    otus = [column for column, name in enumerate(names) if re.fullmatch(r"(?:otu|asv|phylo(?:type)?)\d+", name)]
    if not otus or "group" not in own:
        return None
    grid.ledger.recognise("mothur shared", "reads", "OTUs")
    if others := sorted(set(table.columns) - {*own.values(), *otus}):
        table.leave_out(others)
    body = read_body(table, list(own.values()), otus)
    groups, counts = body.labels([own["group"]]), body.counts
    if "label" in own:
        cutoffs = body.labels([own["label"]]).str.to_lowercase()
        chosen = cutoffs == _choose_cutoff(cutoffs.unique(maintain_order=True).to_list(), grid.ledger)
        groups, counts = groups.filter(chosen), counts[chosen.to_numpy()]
    return Tally.of_matrix(groups.to_list(), counts, grid.ledger, fraction=body.fraction)


def _choose_cutoff(cutoffs: list[str], ledger: Ledger) -> str:
    cutoff = ledger.choose("cutoff", "cut-off", cutoffs, cutoffs[0])
    ledger.describe(f"OTUs at the cut-off {quote(cutoff)}.")
    if len(cutoffs) > 1:
        ledger.leave_out(f"{counted(len(cutoffs) - 1, 'other cut-off')}, which cluster the same reads anew")
    return cutoff


def read_abundances(grid: Grid) -> Tally | None:
    """Rows of cut-off, a length, and each OTU's count (rabund) or the number of OTUs with 1, 2, ... reads (sabund)."""
    first = _first_line(grid, 1)
    if first is None:
        return None
    ledger = grid.ledger
    lists = [whole_numbers(row.cells[2 : extent(row.cells)]) or [] for row in grid.head if row.line >= first]
    lists = [values for values in lists if values]
    cutoff, rows = _rows_at_cutoff(grid, first, 1)
    if len(rows) > 1:
        raise InputError(f"The cut-off {quote(cutoff)} has {len(rows)} rows. Keep one, or give a shared file.")
    # An OTU has at least one read, and every cut-off has the same reads.
    can_be_ranked = not any(0 in values for values in lists) and len({sum(values) for values in lists[:3]}) == 1
    is_ranked = can_be_ranked and not ledger.account.filename.lower().removesuffix(".gz").endswith("sabund")
    if ledger.options.layout:
        is_ranked = ledger.options.layout == "counts"
    if can_be_ranked and len(lists) == 1:
        ledger.offer(
            f"It is {'an s' if is_ranked else 'a r'}abund file", layout="frequencies" if is_ranked else "counts"
        )
    ledger.recognise("mothur rabund" if is_ranked else "mothur sabund", "reads", "OTUs")
    values = rows[0][1]
    return (
        Tally.of_counts(values, cutoff)
        if is_ranked
        else Tally.of_counts(np.arange(1, values.size + 1), cutoff, weights=[values])
    )


def read_tax_summary(grid: Grid) -> Tally | None:
    """A row for every taxon at every level. Those of the deepest level hold each read once."""
    if not has_columns(grid, "taxlevel", "taxon", "daughterlevels", "total"):
        return None
    table = find_table(grid)
    level, taxon, total = (table.find(name, "label_columns") for name in ("taxlevel", "taxon", "total"))
    samples = [column for column in table.columns if column > total] or [total]
    body = read_body(table, [level], samples)
    levels = body.labels([level]).to_numpy()
    present = sorted(set(levels) - {"0"}, key=lambda name: (len(name), name), reverse=True) or ["0"]
    chosen = grid.ledger.choose("rank", "level", present, present[0])
    grid.ledger.recognise("mothur taxonomy summary", "reads", "taxa")
    grid.ledger.describe(f"The taxa of level {quote(chosen)}, in {table.titles([taxon])}.")
    counts = body.counts[levels == chosen].T
    return Tally.of_matrix(list(map(table.title, samples)), counts, grid.ledger, fraction=body.fraction)


def _first_line(grid: Grid, length_column: int) -> int | None:
    """Where rows that start with a cut-off and state their own length begin."""

    def fits(row: Row) -> bool:
        stated = whole_numbers(row.cells[length_column : length_column + 1])
        return stated == [extent(row.cells) - length_column - 1] != [0]

    start = next(
        (
            i
            for i, row in enumerate(grid.head[:10])
            if extent(row.cells) > length_column + 1 and _CUTOFF.fullmatch(row.cells[0])
        ),
        None,
    )
    if re.search(r"\.(?:[rs]abund|shared)", grid.ledger.account.filename.lower()):
        start = next((i for i, row in enumerate(grid.head[:10]) if i == start or fits(row)), None)
    if start is None:
        return None
    rows = grid.head[start : start + 5]
    return rows[0].line if 2 * sum(map(fits, rows)) > len(rows) else None


def _rows(grid: Grid, first: int) -> Iterator[tuple[int, Cells]]:
    for block in data_blocks(grid, first):
        for line, start, width in zip(block.lines.tolist(), block.firsts, block.widths, strict=True):
            if width > 2 and (cells := block.cells[start : start + width])[2:3].joined():
                yield line, cells


def _rows_at_cutoff(grid: Grid, first: int, length_column: int) -> tuple[str, list[tuple[str, Counts]]]:
    ledger, reader = grid.ledger, NumberReader(grid)
    cutoffs: dict[str, None] = {}
    for rows_read, (_, cells) in enumerate(_rows(grid, first)):
        cutoffs[cells[:1].joined().lower()] = None
        ledger.check_samples(rows_read // min(len(cutoffs), MAX_CUTOFFS))
    if not cutoffs:
        raise InputError("The mothur file has a header but no rows. Write it again.")
    cutoff = _choose_cutoff(list(cutoffs), ledger)
    rows = []
    for line, cells in _rows(grid, first):
        if cells[:1].joined().lower() == cutoff:
            values, blank = reader.read(cells[length_column:], partial(_place, grid, line, length_column))
            if reader.fraction:
                raise not_a_count(reader.fraction, 0.5)
            values = values[~blank]
            if not values.size or values[0] != values.size - 1:
                raise InputError(
                    f"The number in {grid.place(line, length_column)} should say how many follow it, which is "
                    f"{max(0, values.size - 1):,}. The file may be cut short: write it again."
                )
            rows.append((cells[length_column - 1 : length_column].joined(), values[1:]))
    return cutoff, rows


def _place(grid: Grid, line: int, first_column: int, index: int) -> str:
    return grid.place(line, first_column + int(index))
