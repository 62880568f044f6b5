"""Immune repertoires: AIRR rearrangements and immunarch tables."""

from dataclasses import replace

from unseen.errors import InputError
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.names import plain
from unseen.readers.tables.plan import Plan
from unseen.readers.tables.records import read_records
from unseen.readers.tables.table import Table, find_table, has_columns
from unseen.readers.tables.wide import read_wide
from unseen.readers.tally import Tally

# For each way to define a clonotype, its columns. The first that the file has is the usual one.
_AIRR = {
    "clone_id": ["clone id"],
    "junction": ["junction"],
    "genes_and_junction": ["v call", "j call", "junction"],
    "amino_acids": ["junction aa"],
    "row": [],
}
_IMMUNARCH = {
    "row": [],
    "junction": ["cdr3 nt"],
    "genes_and_junction": ["v name", "j name", "cdr3 nt"],
    "amino_acids": ["cdr3 aa"],
}


def read_airr(grid: Grid) -> Tally | None:
    if not has_columns(grid, "sequence id", "v call", "j call"):
        return None
    return _read(find_table(grid), "AIRR rearrangements", _AIRR, ["duplicate count", "umi count"])


def read_immunarch(grid: Grid) -> Tally | None:
    if not (has_columns(grid, "clones", "cdr3 nt") or has_columns(grid, "clones", "cdr3 aa")):
        return None
    return _read(find_table(grid), "immunarch clonotypes", _IMMUNARCH, ["clones"])


def _read(table: Table, format_name: str, keys: dict[str, list[str]], count_names: list[str]) -> Tally:
    ledger, options = table.grid.ledger, table.grid.ledger.options
    filled = {plain(name): column for column, name in enumerate(table.names) if table.is_filled(column)}
    counts = [table.find(key, "count_columns") for key in options.count_columns[:1]]
    counts = counts or [filled[name] for name in count_names if name in filled][:1]
    usable = [key for key, names in keys.items() if all(name in filled for name in names) and (names or counts)]
    if not usable:
        raise InputError("The repertoire has no junctions, clone ids or counts. Name a column in `label_columns`.")
    key = ledger.choose("clonotype", "clonotypes by", usable, usable[0])
    sample = table.find(options.sample_column, "sample_column") if options.sample_column else None
    for name in ("repertoire id", "sample id", "sample"):
        if sample is None and name in filled and len(set(table.values(filled[name]))) > 1:
            sample = filled[name]
    plan = Plan([filled[name] for name in keys[key]], counts, sample)
    ledger.options = options.model_copy(update={"layout": "records"})
    tally = read_records(table, plan) if plan.labels else read_wide(table, plan)
    ledger.recognise(format_name, "sequences", "clonotypes")
    # A repertoire is listed by size or by name, never as it arrived.
    return replace(tally, arrivals=None, arrival_samples=None, may_hold_totals=False, level_names=())
