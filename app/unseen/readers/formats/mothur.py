"""mothur's files. Each cut-off or level holds the same reads anew, so only one is read."""

import re
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from unseen.errors import InputError
from unseen.readers.account import Intake, numbered, quote
from unseen.readers.cells import Kind, extent, is_comment, whole_numbers
from unseen.readers.grid import Grid, Row
from unseen.readers.header import profile
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading, Stated, numbers
from unseen.readers.tally import Tally
from unseen.rounding import counted

_CUTOFF = re.compile(r"unique|\d[.,]\d+|asv|userlabel|dummy", re.IGNORECASE)
_SHARED = ["label", "group", "numotus"]
MAX_CUTOFFS = 1000


def read_shared(grid: Grid, intake: Intake) -> Stated | None:
    """Rows of cut-off, group, number of OTUs and the count of each."""
    header = next((row for row in grid.head[:10] if [c.lower() for c in row.cells[:3]] == _SHARED), None)
    first = header.line + 1 if header else _first_line(grid, 2, intake)
    if first is None:
        return None
    intake.recognise("mothur shared", "reads", "OTUs")
    _, chosen, widths = _at_cutoff(grid, first, 2, intake)
    if len(widths) > 1:
        raise InputError("The groups of one cut-off have different numbers of OTUs. Write the shared file again.")
    (width,) = widths
    given = header.cells[3:width] if header else []
    names = [*_SHARED, *(given if len(given) == width - 3 else numbered("OTU", width - 3))]
    chosen = replace(chosen, names=names)
    table = TableProfile(chosen, names, [Kind.NUMBER] * width, chosen.head)
    return Stated(table, Reading("table", tuple(range(3, width)), (1,), samples_in_rows=True, may_hold_totals=False))


def read_edited_shared(grid: Grid, intake: Intake) -> Stated | None:
    """A shared file that has been through R or a spreadsheet, and so has columns moved, added or dropped."""
    if not grid.has_columns("group", "num otus|numotus"):
        return None
    table = profile(grid, intake.options)
    otus = [column for column in table.columns if re.fullmatch(r"(?:otu|asv|phylo(?: ?type)?) ?\d+", column.plain)]
    group, label = table.called("group"), table.called("label")
    if not otus or group is None:
        return None
    intake.recognise("mothur shared", "reads", "OTUs")
    if label is not None:
        table = table.only(label, {_pick_cutoff(_distinct(table, label), intake)})
    return Stated(table, Reading("table", numbers(otus), (group,), samples_in_rows=True))


def _distinct(table: TableProfile, column: int) -> list[str]:
    values: dict[str, None] = {}
    for batch in table.batches():
        values |= dict.fromkeys(batch.texts(column)) if len(values) < MAX_CUTOFFS else {}
    return list(values)


def _pick_cutoff(cutoffs: list[str], intake: Intake) -> str:
    cutoff = intake.pick("cutoff", "cut-off", cutoffs, cutoffs[0])
    intake.describe(f"OTUs at the cut-off {quote(cutoff)}.")
    if len(cutoffs) > 1:
        intake.leave_out(f"{counted(len(cutoffs) - 1, 'other cut-offs')}, which cluster the same reads anew")
    return cutoff


def read_abundances(grid: Grid, intake: Intake) -> Tally | None:
    """Rows of cut-off, a length, and each OTU's count (rabund) or the number of OTUs with 1, 2, ... reads (sabund)."""
    first, layout = _first_line(grid, 1, intake), intake.options.layout
    if first is None or layout not in (None, "counts", "frequencies"):
        return None
    cutoff, chosen, _ = _at_cutoff(grid, first, 1, intake)
    rows = list(chosen.rows())
    if len(rows) > 1:
        raise InputError(f"The cut-off {quote(cutoff)} has {len(rows)} rows. Keep one, or give a shared file.")
    if (values := whole_numbers(rows[0].cells[2:])) is None or max(values) > 1e15:
        raise InputError(f"Not every value in {grid.place(rows[0].line)} is a count. Write the file again.")
    lists = [whole_numbers(row.cells[2 : extent(row.cells)]) or [0] for row in grid.head if row.line >= first]
    # An OTU has at least one read, and every cut-off has the same reads.
    can_be_ranked = not any(0 in each for each in lists) and len({sum(each) for each in lists[:3]}) == 1
    named = intake.account.filename.lower().removesuffix(".gz").endswith("sabund")
    is_ranked = layout == "counts" if layout else can_be_ranked and not named
    intake.obeyed.add("layout")
    if can_be_ranked and len(lists) == 1:
        other = "frequencies" if is_ranked else "counts"
        intake.offer(f"It is {'an s' if is_ranked else 'a r'}abund file", layout=other)
    intake.recognise("mothur rabund" if is_ranked else "mothur sabund", "reads", "OTUs")
    if is_ranked:
        return Tally(csr_array(np.array([values], dtype=float)), [cutoff])
    return Tally.of_frequencies([cutoff], [(np.arange(1, len(values) + 1), values)])


def read_tax_summary(grid: Grid, intake: Intake) -> Stated | None:
    """A row for every taxon at every level, or in the simple form one for the root and each deepest taxon."""
    full = grid.has_columns("taxlevel", "taxon", "daughterlevels", "total")
    rooted = len(grid.head) > 1 and grid.head[1].cells[0].lower() == "root"
    if not full and not (rooted and grid.has_columns("taxonomy", "total")):
        return None
    table = profile(grid, intake.options)
    level, taxon, total = table.called("taxlevel", "taxonomy"), table.called("taxon", "taxonomy"), table.called("total")
    if level is None or taxon is None or total is None:
        return None
    intake.recognise("mothur taxonomy summary", "reads", "taxa")
    counts = tuple(column.number for column in table.columns if column.number > total) or (total,)
    if not full:
        return Stated(replace(table, rows=table.rows[1:] or table.rows), Reading("table", counts, (taxon,)))
    present = sorted(set(_distinct(table, level)) - {"0"}, key=lambda name: (len(name), name), reverse=True) or ["0"]
    chosen = intake.pick("rank", "level", present, present[0])
    intake.describe(f"The taxa of level {quote(chosen)}.")
    # Names such as 'uncultured' repeat across the tree, so each row's place in it tells them apart.
    place = table.called("rank id", "rankid")
    labels = () if place is None else (place,)
    return Stated(table.only(level, {chosen}), Reading("table", counts, labels, may_hold_totals=False))


def _first_line(grid: Grid, length_column: int, intake: Intake) -> int | None:
    """Where rows that start with a cut-off and state their own length begin."""

    def fits(row: Row) -> bool:
        stated = whole_numbers(row.cells[length_column : length_column + 1])
        return stated == [extent(row.cells) - length_column - 1] != [0]

    named = re.search(r"\.(?:[rs]abund|shared)", intake.account.filename.lower())
    for start, row in enumerate(grid.head[:10]):
        if (extent(row.cells) > length_column + 1 and _CUTOFF.fullmatch(row.cells[0])) or (named and fits(row)):
            rows = grid.head[start : start + 5]
            return row.line if 2 * sum(map(fits, rows)) > len(rows) else None
    return None


def _at_cutoff(grid: Grid, first: int, length_column: int, intake: Intake) -> tuple[str, Grid, set[int]]:
    """The cut-off to read, its rows, and their lengths, each checked against the length that it states."""

    def trimmed(line: int, cells: list[str]) -> list[str] | None:
        is_data = line >= first and (size := extent(cells)) > 2 and not is_comment(cells)
        return [str(cells[0]).strip(), *map(str, cells[1:size])] if is_data else None

    grid, cells_read = grid.changed(trimmed), 0
    widths: dict[str, set[int]] = {}
    wrong: dict[str, tuple[int, int]] = {}
    for line, cells in grid.rows():
        intake.check_cells(cells_read := cells_read + len(cells))
        intake.check_samples(len(widths))
        widths.setdefault(cells[0].lower(), set()).add(len(cells))
        following = len(cells) - length_column - 1
        if not following or whole_numbers([cells[length_column].strip()]) != [following]:
            wrong.setdefault(cells[0].lower(), (line, following))
    if not widths:
        raise InputError("The mothur file has a header but no rows. Write it again.")
    if (cutoff := _pick_cutoff(list(widths), intake)) in wrong:
        line, following = wrong[cutoff]
        raise InputError(
            f"The number in {grid.place(line, length_column)} should say how many follow it, which is "
            f"{following:,}. The file may be cut short: write it again."
        )
    return cutoff, grid.without(lambda _, cells: cells[0].lower() != cutoff), widths[cutoff]
