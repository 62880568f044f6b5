"""Kraken reports. A clade's reads include its children's, so one rank is counted, or each taxon's own reads."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from unseen.data import ONLY_SAMPLE, Taxonomy
from unseen.errors import InputError
from unseen.readers.account import Intake
from unseen.readers.body import read_columns
from unseen.readers.cells import Kind, extent, kind_of
from unseen.readers.grid import Grid
from unseen.readers.load import load
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading
from unseen.readers.tally import LEVEL, Tally
from unseen.readers.taxonomy import EVERY_TAXON, RANKS, plural
from unseen.rounding import counted

CLADE, DIRECT = 1, 2
# The width of a KrakenUniq report, and its columns of ranks, which are words, and of taxon numbers.
UNIQ_SHAPE = (9, 7, 6)
# Pavian's reports have each taxon's depth before its name.
DEPTH_SHAPE = (7, 3, 4)
_POOL = re.compile(r"tot[_ ]all", re.IGNORECASE)
_READ_LENGTH = re.compile(r"\d+(?:\|\d+)?")
_RANK_CODE = re.compile(r"[URDKPCOFGS-]\d*", re.IGNORECASE)
_LETTERS = {name: letter for letter, name in RANKS.items()} | {"superkingdom": "d"}


def read_report(grid: Grid, intake: Intake) -> Tally | None:
    samples = _combined_samples(grid)
    found = _find_table(grid, len(samples))
    if found is None:
        return None
    table, rank_column, name_column = found
    # Copied from a terminal, with spaces for tabs, a name has a cell for each of its words.
    words = range(name_column, len(table.names) if grid.separator == " " else name_column + 1)
    (ranks, *parts), values = read_columns(
        table, range(CLADE, DIRECT + 1 + 2 * len(samples)), [rank_column, *words], intake
    )
    names = [" ".join(part).strip() for part in zip(*parts, strict=True)]
    codes = [_LETTERS.get(code, code) for code in map(str.lower, ranks)]
    present = [name for letter, name in RANKS.items() if letter in codes]
    rank = intake.pick("rank", "rank", [*present[::-1], EVERY_TAXON], present[-1] if present else EVERY_TAXON)
    intake.recognise("Kraken report", "reads", plural(rank))
    unclassified = np.array(
        [code == "u" or name.lower() == "unclassified" for code, name in zip(codes, names, strict=True)]
    )
    clade, direct = values.T[:2]
    if rank == EVERY_TAXON:
        intake.describe("Every taxon, with the reads assigned to it directly.")
        counts, chosen = values.T[1::2], (direct > 0) & ~unclassified
    else:
        intake.describe(f"Taxa of the rank {rank}, each with the reads of its whole clade.")
        counts, chosen = values.T[::2], np.array(codes) == _LETTERS[rank]
        if (above := direct[~unclassified].sum(dtype=np.float64) - clade[chosen].sum(dtype=np.float64)) > 0:
            intake.leave_out(f"{counted(above, 'reads')} not assigned to any {rank}")
    chosen |= unclassified
    levels = [_LETTERS[name] for name in present[: present.index(rank) + 1 if rank in present else None]]
    paths = _paths(codes, names, clade.tolist(), direct.tolist(), levels)
    if not (chosen & ~unclassified).any():
        raise InputError("The Kraken report has no classified reads. Classify them against a wider database.")
    rows = np.flatnonzero(chosen)
    return Tally(
        csr_array(counts[bool(samples) :, rows]),
        samples or [ONLY_SAMPLE],
        _told_apart(["unclassified" if unclassified[row] else names[row] for row in rows]),
        taxonomy=Taxonomy([paths[row] for row in rows], LEVEL, tuple(RANKS[letter] for letter in levels)),
        may_hold_unclassified=True,
    )


def _told_apart(names: list[str]) -> list[str]:
    """Names repeat across the tree."""
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{row + 1}" for row, name in enumerate(names)]


def _is_taxon(cells: list[str], width: int, rank: int | None, taxon: int) -> bool:
    return (
        extent(cells) >= width
        and (rank is None or bool(_RANK_CODE.fullmatch(cells[rank])))
        and all(kind_of(cells[column]) is Kind.NUMBER for column in (0, CLADE, DIRECT, taxon))
        and kind_of(cells[width - 1]) is Kind.TEXT
    )


def _find_table(grid: Grid, samples: int) -> tuple[TableProfile, int, int] | None:
    """Kraken's rows end in rank, taxon and name, after three numbers or more. KrakenUniq has nine columns."""
    if grid.separator == " ":
        grid = grid.changed(lambda _, row: " ".join(row).split())
    head = [row for row in grid.head if row.cells[0][:1] != "#"][:100]
    headed = samples or grid.has_columns("reads", "tax reads", "kmers")
    combined = 6 + 2 * samples, 3 + 2 * samples, 4 + 2 * samples
    for width, rank, taxon in [combined] if samples else [(6, 3, 4), (8, 5, 6), DEPTH_SHAPE, UNIQ_SHAPE]:
        in_words = (width, rank, taxon) == UNIQ_SHAPE
        rows = [row for row in head if _is_taxon(row.cells, width, None if in_words else rank, taxon)]
        rooted = rows and rows[0].cells[width - 1].lower() in ("unclassified", "root")
        mostly = not in_words and len(rows) > max(2, 0.8 * len(head))
        if (rows and headed) or mostly or (rooted and len(rows) >= len(head) - 10):
            columns = max(len(row.cells) for row in rows) + 20 * (grid.separator == " ")
            return TableProfile(grid, [""] * columns, [Kind.TEXT] * columns, rows), rank, width - 1
    if headed:
        raise InputError(
            "This Kraken report has had columns moved or removed, so its clades cannot be told from their "
            "children. Give the report as it was written."
        )
    return None


def _combined_samples(grid: Grid) -> list[str]:
    """KrakenTools' combined report follows the pool's two columns with `NAME_all` and `NAME_lvl` for each sample."""
    header = next((row.cells for row in grid.head if any(map(_POOL.fullmatch, row.cells[:3]))), [])
    return [name[:-4] for name in header if name.lower().endswith(("_all", " all")) and not _POOL.fullmatch(name)]


def read_assignments(grid: Grid, intake: Intake) -> Tally | None:
    """Kraken's main output has a row for each read: C or U, its name, its taxon, its length and its k-mers."""
    if not all(len(row) == 5 and row[0] in ("C", "U") and _READ_LENGTH.fullmatch(row[3]) for _, row in grid.head):
        return None
    if not any(":" in row.cells[4] for row in grid.head):
        return None
    intake.recognise("Kraken output", "reads", "taxa")
    intake.describe("Each row is one read, counted under the taxon that it was assigned to, whatever its rank.")
    table = TableProfile(grid, [""] * 5, [Kind.TEXT] * 5, grid.head)
    tally = load(table, Reading("records", labels=(2,), in_order=False), intake)
    return replace(tally, labels=[re.sub(r"^0$|.*\(taxid 0\)$", "unclassified", name) for name in tally.labels or []])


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
