"""Kraken reports. A clade's reads include its children's, so one rank is counted, or each taxon's own reads."""

import re
from dataclasses import replace

import numpy as np

from unseen.errors import InputError
from unseen.readers.labels import LEVEL, encode, labels_of
from unseen.readers.ledger import counted
from unseen.readers.lineages import RANKS
from unseen.readers.tables.body import read_body
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.header import extent
from unseen.readers.tables.spelling import Kind, kind_of
from unseen.readers.tables.table import Table, has_columns
from unseen.readers.tally import ONLY_SAMPLE, Tally

CLADE, DIRECT = 1, 2
# The width of a KrakenUniq report, and its columns of ranks, which are words, and of taxon numbers.
UNIQ_SHAPE = (9, 7, 6)
EVERY_TAXON = "all"
_POOL = re.compile(r"tot[_ ]all", re.IGNORECASE)
_READ_LENGTH = re.compile(r"\d+(?:\|\d+)?")
_RANK_CODE = re.compile(r"[URDKPCOFGS-]\d*", re.IGNORECASE)
_LETTERS = {name: letter for letter, name in RANKS.items()} | {"superkingdom": "d"}
_PLURALS = {"species": "species", "genus": "genera", "family": "families", "order": "orders", "class": "classes"}


def read_report(grid: Grid) -> Tally | None:
    samples = _combined_samples(grid)
    found = _find_table(grid, len(samples))
    if found is None:
        if samples or has_columns(grid, "reads", "tax reads", "kmers"):
            raise InputError(
                "This Kraken report has had columns moved or removed, so its clades cannot be told from their "
                "children. Give the report as it was written."
            )
        return None
    table, rank_column, name_column = found
    ledger = grid.ledger
    body = read_body(table, [rank_column, name_column], range(CLADE, DIRECT + 1 + 2 * len(samples)))
    names = body.labels([name_column]).to_list()
    codes = [_LETTERS.get(code, code) for code in body.labels([rank_column]).str.to_lowercase()]
    present = [name for letter, name in RANKS.items() if letter in codes]
    rank = ledger.choose("rank", "rank", [*present[::-1], EVERY_TAXON], present[-1] if present else EVERY_TAXON)
    ledger.recognise("Kraken report", "reads", _PLURALS.get(rank, "taxa"))
    unclassified = np.array(
        [code == "u" or name.lower() == "unclassified" for code, name in zip(codes, names, strict=True)]
    )
    clade, direct = body.counts.T[:2]
    if rank == EVERY_TAXON:
        ledger.describe("Every taxon, with the reads assigned to it directly.")
        counts, chosen = body.counts.T[1::2], (direct > 0) & ~unclassified
    else:
        ledger.describe(f"Taxa of the rank {rank}, each with the reads of its whole clade.")
        counts, chosen = body.counts.T[::2], np.array(codes) == _LETTERS[rank]
        if (above := direct[~unclassified].sum(dtype=np.float64) - clade[chosen].sum(dtype=np.float64)) > 0:
            ledger.leave_out(f"{counted(above, 'read')} not assigned to any {rank}")
    chosen |= unclassified
    levels = [_LETTERS[name] for name in present[: present.index(rank) + 1 if rank in present else None]]
    paths = _paths(codes, names, clade.tolist(), direct.tolist(), levels)
    if not (chosen & ~unclassified).any():
        raise InputError("The Kraken report has no classified reads. Classify them against a wider database.")
    rows = np.flatnonzero(chosen)
    return Tally.of_matrix(
        samples or [ONLY_SAMPLE],
        counts[bool(samples) :, rows],
        ledger,
        # Names repeat across the tree, so the row is part of the label.
        labels=labels_of("unclassified" if unclassified[row] else f"{names[row]} #{row}" for row in rows),
        parents=labels_of(paths[row] for row in rows),
        level_names=tuple(RANKS[letter] for letter in levels),
        fraction=body.fraction,
        may_hold_unclassified=True,
    )


def _find_table(grid: Grid, samples: int) -> tuple[Table, int, int] | None:
    """Kraken's rows end in rank, taxon and name, after three numbers or more. KrakenUniq has nine columns."""
    if grid.spaced_label in ((4, False), (6, False)):  # Copied from a terminal, with spaces for tabs.
        grid = replace(grid, spaced_label=(grid.spaced_label[0] + 2, False))
    shapes = [(width, width - 3, width - 2) for width in ([6 + 2 * samples] if samples else [6, 8])]
    for width, rank, taxon in shapes if samples else [*shapes, UNIQ_SHAPE]:
        in_words = (width, rank, taxon) == UNIQ_SHAPE
        rows = [
            row
            for row in grid.head
            if extent(row.cells) >= width
            and (in_words or _RANK_CODE.fullmatch(row.cells[rank]))
            and all(kind_of(row.cells[column]) is Kind.NUMBER for column in (0, CLADE, DIRECT, taxon))
            and kind_of(row.cells[width - 1]) is Kind.TEXT
        ]
        rooted = rows and rows[0].cells[width - 1].lower() in ("unclassified", "root")
        headed = rows and (samples or has_columns(grid, "reads", "tax reads", "kmers"))
        mostly = not in_words and len(rows) > max(2, 0.8 * len(grid.head))
        if headed or mostly or (rooted and len(rows) >= len(grid.head) - 10):
            columns = max(len(row.cells) for row in rows)
            return Table(grid, [""] * columns, [Kind.TEXT] * columns, rows), rank, width - 1
    return None


def _combined_samples(grid: Grid) -> list[str]:
    """KrakenTools' combined report follows the pool's two columns with `NAME_all` and `NAME_lvl` for each sample."""
    if not _POOL.search(grid.head_text.decode()):
        return []
    header = next((row.cells for row in grid.head if any(map(_POOL.fullmatch, row.cells))), [])
    return [name[:-4] for name in header if name.lower().endswith(("_all", " all")) and not _POOL.fullmatch(name)]


def read_assignments(grid: Grid) -> Tally | None:
    """Kraken's main output has a row for each read: C or U, its name, its taxon, its length and its k-mers."""
    if not grid.head or not all(
        len(row.cells) == 5 and row.cells[0] in ("C", "U") and _READ_LENGTH.fullmatch(row.cells[3]) for row in grid.head
    ):
        return None
    if not any(":" in row.cells[4] for row in grid.head):
        return None
    body = read_body(Table(grid, [""] * 5, [Kind.TEXT] * 5, grid.head), [2], [])
    codes, taxa = encode(batch.str.replace(r"^0$|.*\(taxid 0\)$", "unclassified") for batch in body.batches([2]))
    grid.ledger.recognise("Kraken output", "reads", "taxa")
    grid.ledger.describe("Each row is one read, counted under the taxon that it was assigned to, whatever its rank.")
    return Tally.of_counts(np.bincount(codes), labels=taxa, may_hold_unclassified=True)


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
