"""Formats that are plain tables, known by the names of their columns."""

import re
from collections import defaultdict

from unseen.errors import InputError
from unseen.readers.account import Intake
from unseen.readers.cells import Kind, kind_of, rises, whole_numbers
from unseen.readers.grid import Grid
from unseen.readers.header import profile
from unseen.readers.options import Layout
from unseen.readers.profile import TableProfile, has_histogram_shape
from unseen.readers.reading import Columns, Reading, Stated, completed, numbers
from unseen.readers.taxonomy import RANKS
from unseen.readers.values import from_pairs
from unseen.readers.vocabulary import TIMES, Word, mostly, plain

# For each format: the columns that show it; those that may hold counts, best first; and each way to define a
# clonotype, of which the first that the file has is the usual one.
_REPERTOIRES: dict[str, tuple[list[str], list[str], dict[str, list[str]]]] = {
    "AIRR rearrangements": (
        ["sequence id", "v call", "j call"],
        ["umi count", "duplicate count"],
        {
            "clone_id": ["clone id"],
            "junction": ["junction"],
            "genes_and_junction": ["v call", "j call", "junction"],
            "amino_acids": ["junction aa"],
            "row": [],
        },
    ),
    "10x contigs": (
        ["barcode", "contig id", "cdr3"],
        [],
        {"clone_id": ["raw clonotype id"], "junction": ["cdr3 nt"], "amino_acids": ["cdr3"]},
    ),
    "immunarch clonotypes": (
        ["clones", "cdr3 nt|cdr3 aa"],
        ["clones"],
        {
            "row": [],
            "junction": ["cdr3 nt"],
            "genes_and_junction": ["v name", "j name", "cdr3 nt"],
            "amino_acids": ["cdr3 aa"],
        },
    ),
    "immunoSEQ export": (
        ["nucleotide|rearrangement", "amino acid"],
        ["templates", "count templates reads", "count templates", "count reads", "count", "seq reads", "reads"],
        {"row": [], "amino_acids": ["amino acid"]},
    ),
    "MiXCR clonotypes": (
        ["clone id", "clone count|read count", "clone fraction|read fraction"],
        ["unique molecule count", "clone count", "read count"],
        {"row": [], "junction": ["n seq cdr3"], "amino_acids": ["aa seq cdr3"]},
    ),
}
_FEATURE = re.compile(r"(?i)(?:z?otu|asv)[ _.-]?\d+|[acgtn]{30,}|[0-9a-f]{32}|(?:[a-z]|d_\d+)__.+")


def _clonotype_keys(table: TableProfile, keys: dict[str, list[str]], has_rows: bool) -> dict[str, Columns]:
    """The ways to tell clonotypes apart for which the table has every column. `has_rows` lets each row be one."""
    columns = {key: tuple(c for c in map(table.called, names) if c is not None) for key, names in keys.items()}
    if usable := {key: own for key, own in columns.items() if len(own) == len(keys[key]) and (own or has_rows)}:
        return usable
    raise InputError("The repertoire has no junctions, clone ids or counts. Name a column in `label_columns`.")


def _repertoire_column(table: TableProfile) -> int | None:
    named = (table.called(name) for name in ("repertoire id", "sample id", "sample name", "sample"))
    return next((c for c in named if c is not None and (len(table[c].distinct) > 1 or not table.grid.is_short)), None)


def read_repertoire(grid: Grid, intake: Intake) -> Stated | None:
    name = next((name for name, (shown_by, *_) in _REPERTOIRES.items() if grid.has_columns(*shown_by)), None)
    if name is None:
        return None
    _, count_names, keys = _REPERTOIRES[name]
    table = profile(grid, intake.options)
    counts = tuple(c for c in map(table.called, count_names) if c is not None and any(table[c].numbers))[:1]
    cell = table.called("cell id", "barcode")
    columns = _clonotype_keys(table, keys, has_rows=bool(counts) and cell is None)
    usable = list(columns)
    sample = _repertoire_column(table)
    # Cell Ranger numbers the clonotypes of each sample from 1, so across samples only sequences can match.
    several = intake.is_one_of_several or sample is not None
    local = several and any(v.startswith("clonotype") for c in columns.get("clone_id", ()) for v in table[c].distinct)
    key = intake.pick("clonotype", "clonotypes by", usable, usable[local and cell is None and len(usable) > 1])
    labels = columns[key]
    intake.describe(f"Clonotypes are told apart by {table.listed(labels)}." if labels else "")
    if cell is not None and not intake.options.count_columns:
        intake.recognise(name, "cells", "clonotypes")
        return _by_cell(table, cell, labels, sample, intake, key == "clone_id", local)
    intake.recognise(name, "sequences", "clonotypes")
    layout: Layout = "records" if not counts else "long" if labels or sample is not None else "table"
    # A repertoire is listed by size or by name, never as it arrived.
    return Stated(table, Reading(layout, counts, labels, sample, in_order=False, may_hold_totals=False))


def _by_cell(
    table: TableProfile, cell: int, labels: Columns, sample: int | None, intake: Intake, by_id: bool, is_local: bool
) -> Stated:
    """A cell has a row for each chain. It is one item, and its productive chains together are its clonotype."""
    chains: dict[tuple[str, str], set[str]] = defaultdict(set)
    marks = [column for name in ("is cell", "productive")[: 2 - by_id] if (column := table.called(name)) is not None]
    for batch in table.batches():
        samples = [""] * len(batch.lines) if sample is None else batch.texts(sample)
        failed = {row for c in marks for row, mark in enumerate(batch.texts(c)) if mark.lower() in ("false", "f")}
        for row, (name, barcode, *key) in enumerate(zip(samples, *map(batch.texts, (cell, *labels)), strict=True)):
            if row not in failed:
                chains[name, barcode].update({" ".join(key)} - {"", "None"})
        intake.check_held(8 * len(chains))
    rows = [(*cell, " + ".join(sorted(keys))) for cell, keys in chains.items()]
    if by_id and is_local:
        intake.note(
            "clonotypes_by_sample",
            "Cell Ranger numbers the clonotypes of each sample apart, so none is counted as shared between samples. "
            "To match them by their sequences, set `clonotype` to 'junction'.",
        )
        rows = [(name, barcode, key and f"{key} of {name or intake.account.filename}") for name, barcode, key in rows]
    intake.describe("Each cell is one item, whatever the number of its chains.")
    cells = profile(Grid.of_rows(lambda: rows, names=("sample", "cell", "clonotype")), intake.options)
    return Stated(cells, Reading("records", labels=(2,), sample=None if sample is None else 0, in_order=False))


def read_classic_table(grid: Grid, intake: Intake) -> Stated | None:
    """As QIIME 1 and `biom convert` write it. Every column of numbers is a sample, whatever its name."""
    corners = [row for row in grid.head[:10] if row.cells[0].startswith("#") and len(row.cells) > 1]
    header = next((row for row in corners if plain(row.cells[0]) in ("otu id", "otuid", "feature id")), None)
    if header is None or header is grid.head[-1] or intake.options.header is False:
        return None
    # A table that was turned in a spreadsheet keeps its corner.
    if mostly(_FEATURE, header.cells[1:]):
        return None
    table = profile(grid, intake.options, header_line=header.line)
    counts = [c for c in table.columns[1:] if c.kind is Kind.NUMBER and c.plain not in ("confidence", "taxonomy")]
    if not counts:
        return None
    intake.recognise("Classic QIIME table", "reads", "OTUs")
    return Stated(table, completed(table, Reading("table", numbers(counts), (0,))))


def refuse_metadata(grid: Grid, intake: Intake) -> None:
    """QIIME 2 also writes tables of counts with a row of types, but most of their columns are numeric."""
    types = next(
        ([cell.lower() for cell in row.cells[1:]] for row in grid.head[:10] if row.cells[0] == "#q2:types"), []
    )
    if 2 * types.count("numeric") <= len(types) > 0 or grid.has_columns("sample id", "barcode sequence"):
        raise InputError(
            "This is a sheet of sample metadata, and holds no counts. Give the table of counts as the file, and this "
            "one as its `metadata`."
        )


def read_bracken(grid: Grid, intake: Intake) -> Stated | None:
    if not grid.has_columns("taxonomy id", "taxonomy lvl"):
        return None
    table = profile(grid, intake.options)
    # One sample has `new_est_reads`; combined output has a `_num` and a `_frac` column for each.
    counts = [column for column in table.columns if column.plain == "new est reads" or column.plain.endswith(" num")]
    if not counts and not intake.options.count_columns:
        raise InputError("This Bracken table has no 'new_est_reads'. Name the column of reads in `count_columns`.")
    if (assigned := table.called("kraken assigned reads")) is not None and not intake.options.count_columns:
        intake.offer(f"Take the counts from {table.listed([assigned])}", count_columns=[table.key(assigned)])
    intake.recognise("Bracken table", "reads", "taxa")
    intake.note(
        "estimated_counts",
        "Bracken shares out reads by a model and drops taxa with few reads (under 10 by default), so the rarest taxa "
        "are missing. The Kraken report that it started from has them.",
    )
    for column in counts:
        column.name = column.name.removesuffix("_num")
    label = table.called("name")
    return Stated(table, Reading("table", numbers(counts), () if label is None else (label,)))


def _are_nested(labels: set[str]) -> bool:
    nested = sum("__" in label and label.rpartition("|")[0] in labels - {""} for label in labels if "|" in label)
    return nested > 0 and 2 * nested >= sum("|" in label for label in labels)


def read_clades(grid: Grid, intake: Intake) -> Stated | None:
    """A row for every clade at every rank, as MetaPhlAn and Kraken's --use-mpa-style write."""
    if not _are_nested({row.cells[0] for row in grid.head}):
        return None
    table = profile(grid, intake.options)
    numeric = [column for column in table.numeric if column.number and column.word not in (Word.ID, Word.MEASURE)]
    counts = [column for column in numeric if column.word is Word.COUNT] or numeric
    if not counts:
        raise InputError("This list of clades has no column of numbers. Export it with reads or abundances.")
    intake.recognise("MetaPhlAn-style profile", "reads", "taxa")
    by_rank = defaultdict(set)
    for batch in table.batches():
        intake.hold_labels(clades := batch.texts(0))
        for clade in clades:
            letter, prefixed, _ = clade.rpartition("|")[2].lower().partition("__")
            by_rank[RANKS.get(letter) if prefixed else "unclassified"].add(clade)
    present = [name for name in RANKS.values() if name in by_rank] or ["unclassified"]
    rank = intake.pick("rank", "rank", present[::-1], present[-1])
    intake.describe(f"Only clades of the rank {rank} were counted.")
    table = table.only(0, by_rank[rank] | by_rank["unclassified"])
    return Stated(table, Reading("table", numbers(counts), (0,), may_hold_totals=False))


def read_across(grid: Grid, intake: Intake) -> Stated | None:
    """A frequency table in two rows, as papers and R's `table` print it."""
    options = intake.options
    if len(grid.head) != 2 or options.layout not in (None, "frequencies") or options.orientation:
        return None
    top, bottom = (list(filter(None, row.cells)) for row in grid.head)
    named = kind_of(top[0]) is Kind.TEXT
    counts, categories = whole_numbers(top[named:]) or [], whole_numbers(bottom[named:]) or []
    # Six numbers with no name do not rise by chance.
    if not len(counts) == len(categories) >= (3 if named else 6) or (named and not TIMES.fullmatch(plain(top[0]))):
        return None
    if not rises(counts) or not has_histogram_shape(counts, categories):
        return None
    intake.offer("Each row is a sample", layout="table", orientation="samples_in_rows")
    return from_pairs(list(zip(counts, categories, strict=True)))
