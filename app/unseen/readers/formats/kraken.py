"""Kraken reports. A clade's reads include its children's, so one rank is counted, or each taxon's own reads."""

import re
from dataclasses import replace

import numpy as np

from unseen.errors import InputError
from unseen.readers.labels import LEVEL, labels_of
from unseen.readers.ledger import counted
from unseen.readers.lineages import RANKS
from unseen.readers.tables.body import read_body
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.header import extent
from unseen.readers.tables.spelling import Kind, kind_of
from unseen.readers.tables.table import Table
from unseen.readers.tally import Tally

CLADE, DIRECT = 1, 2
EVERY_TAXON = "all"
_RANK_CODE = re.compile(r"[URDKPCOFGS-]\d*", re.IGNORECASE)
_LETTERS = {name: letter for letter, name in RANKS.items()} | {"superkingdom": "d"}
_PLURALS = {"species": "species", "genus": "genera", "family": "families", "order": "orders", "class": "classes"}


def read_report(grid: Grid) -> Tally | None:
    found = _find_table(grid)
    if found is None:
        return None
    table, rank_column, name_column = found
    ledger = grid.ledger
    body = read_body(table, [rank_column, name_column], [CLADE, DIRECT])
    names = body.labels([name_column]).to_list()
    codes = [_LETTERS.get(code, code) for code in body.labels([rank_column]).str.to_lowercase()]
    present = [name for letter, name in RANKS.items() if letter in codes]
    rank = ledger.choose("rank", "rank", [*present[::-1], EVERY_TAXON], present[-1] if present else EVERY_TAXON)
    ledger.recognise("Kraken report", "reads", _PLURALS.get(rank, "taxa"))
    unclassified = np.array(
        [code == "u" or name.lower() == "unclassified" for code, name in zip(codes, names, strict=True)]
    )
    clade, direct = body.counts.T
    if rank == EVERY_TAXON:
        ledger.describe("Every taxon, with the reads assigned to it directly.")
        counts, chosen = direct, (direct > 0) & ~unclassified
    else:
        ledger.describe(f"Taxa of the rank {rank}, each with the reads of its whole clade.")
        counts, chosen = clade, np.array(codes) == _LETTERS[rank]
        if (above := direct[~unclassified].sum(dtype=np.float64) - clade[chosen].sum(dtype=np.float64)) > 0:
            ledger.leave_out(f"{counted(above, 'read')} not assigned to any {rank}")
    chosen |= unclassified
    levels = [_LETTERS[name] for name in present[: present.index(rank) + 1 if rank in present else None]]
    paths = _paths(codes, names, clade.tolist(), direct.tolist(), levels)
    if not (chosen & ~unclassified).any():
        raise InputError("The Kraken report has no classified reads. Classify them against a wider database.")
    rows = np.flatnonzero(chosen)
    return Tally.of_counts(
        counts[rows],
        # Names repeat across the tree, so the row is part of the label.
        labels=labels_of("unclassified" if unclassified[row] else f"{names[row]} #{row}" for row in rows),
        parents=labels_of(paths[row] for row in rows),
        level_names=tuple(RANKS[letter] for letter in levels),
        fraction=body.fraction,
        may_hold_unclassified=True,
    )


def _find_table(grid: Grid) -> tuple[Table, int, int] | None:
    """Kraken has six columns, or eight with minimizers; KrakenUniq has nine, with ranks in words."""
    if grid.spaced_label == (4, False):  # Copied from a terminal, with spaces for tabs.
        grid = replace(grid, spaced_label=(6, False))
    for width, rank, taxon in ((6, 3, 4), (8, 5, 6), (9, 7, 6)):
        rows = [
            row
            for row in grid.head
            if extent(row.cells) >= width
            and (width == 9 or _RANK_CODE.fullmatch(row.cells[rank]))
            and all(kind_of(row.cells[column]) is Kind.NUMBER for column in (0, CLADE, DIRECT, taxon))
            and kind_of(row.cells[width - 1]) is Kind.TEXT
        ]
        rooted = rows and rows[0].cells[width - 1].lower() in ("unclassified", "root")
        if (rooted and len(rows) >= len(grid.head) - 10) or (width < 9 and len(rows) > max(2, 0.8 * len(grid.head))):
            return Table(grid, [""] * width, [Kind.TEXT] * width, rows), rank, width - 1
    return None


def _paths(codes: list[str], names: list[str], clade: list[float], direct: list[float], levels: list[str]) -> list[str]:
    """Each taxon's names at the main ranks.

    A report lists each clade before its children, and a clade ends when its reads are used up. That holds even after
    a spreadsheet has dropped the indentation.
    """
    paths: list[str] = []
    ancestors: list[tuple[float, dict[str, str]]] = []
    reads_so_far = 0.0
    for code, name, in_clade, own in zip(codes, names, clade, direct, strict=True):
        while ancestors and (ancestors[-1][0] <= reads_so_far or code in ancestors[-1][1]):
            ancestors.pop()
        lineage = (ancestors[-1][1] if ancestors else {}) | ({code: name} if code in levels else {})
        ancestors.append((reads_so_far + in_clade, lineage))
        reads_so_far += own
        paths.append(LEVEL.join(lineage.get(letter, "") for letter in levels))
    return paths
