"""Taxonomic profiles: Bracken's estimates, and MetaPhlAn-style lists of clades."""

from dataclasses import replace

import numpy as np

from unseen.errors import InputError
from unseen.readers.lineages import RANKS
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.names import Role, plain
from unseen.readers.tables.plan import Plan
from unseen.readers.tables.spelling import Kind
from unseen.readers.tables.table import find_table, has_columns
from unseen.readers.tables.wide import read_wide
from unseen.readers.tally import Tally


def read_bracken(grid: Grid) -> Tally | None:
    if not has_columns(grid, "taxonomy id", "taxonomy lvl"):
        return None
    ledger, table = grid.ledger, find_table(grid)
    # One sample has `new_est_reads`; combined output has a `_num` and a `_frac` column for each.
    estimates = [
        c for c, name in enumerate(table.names) if plain(name) == "new est reads" or name.lower().endswith("_num")
    ]
    counts = sorted({table.find(key, "count_columns") for key in ledger.options.count_columns}) or estimates
    if not counts:
        raise InputError("This Bracken table has no 'new_est_reads'. Name the column of reads in `count_columns`.")
    for column, name in enumerate(table.names):
        if plain(name) in ("new est reads", "kraken assigned reads") and column not in counts:
            ledger.offer(f"Take the counts from '{name}'", count_columns=[name])
    ledger.recognise("Bracken table", "reads", "taxa")
    ledger.note(
        "estimated_counts",
        "Bracken shares out reads by a model and drops taxa with few reads (under 10 by default), so the rarest taxa "
        "are missing. The Kraken report that it started from has them.",
    )
    table = replace(table, names=[name.removesuffix("_num") for name in table.names])
    label = next((column for column, name in enumerate(table.names) if plain(name) == "name"), None)
    return read_wide(table, Plan([] if label is None else [label], counts), in_rows=False)


def read_clades(grid: Grid) -> Tally | None:
    """A row for every clade at every rank, as MetaPhlAn and Kraken's --use-mpa-style write."""
    labels = {row.cells[0] for row in grid.head}
    nested = sum("__" in label and label.rpartition("|")[0] in labels - {""} for label in labels if "|" in label)
    if not nested or 2 * nested < sum("|" in label for label in labels):
        return None
    ledger, table = grid.ledger, find_table(grid)
    numeric = [c for c in table.columns[1:] if table.kinds[c] is Kind.NUMBER and table.roles[c] is not Role.OTHER]
    reads = [column for column in numeric if table.roles[column] is Role.COUNT]
    counts = sorted({table.find(key, "count_columns") for key in ledger.options.count_columns}) or reads or numeric
    if not counts:
        raise InputError("This list of clades has no column of numbers. Export it with reads or abundances.")
    ledger.recognise("MetaPhlAn-style profile", "reads", "taxa")
    tally = read_wide(table, Plan([0], counts), in_rows=False)
    assert tally.labels is not None
    letters = tally.labels.str.extract(r"(?:^|\|)(\w)__[^|]*$").str.to_lowercase().fill_null("").to_numpy()
    present = [name for letter, name in RANKS.items() if letter in letters]
    if not present:
        return tally
    rank = ledger.choose("rank", "rank", present[::-1], present[-1])
    ledger.describe(f"Only clades of the rank {rank} were counted.")
    return tally.without_categories(np.flatnonzero(letters != rank[0]).tolist())
