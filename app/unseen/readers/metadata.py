"""Joins a second table to the samples, by their names."""

from dataclasses import replace

from unseen.data import CountTable
from unseen.errors import InputError
from unseen.readers.inputs import Source
from unseen.readers.ledger import Ledger, listing
from unseen.readers.options import ReadOptions
from unseen.readers.tables.delimited import delimited
from unseen.readers.unpack import as_text


def with_metadata(table: CountTable, source: object, ledger: Ledger) -> CountTable:
    if source is None:
        return table
    if not isinstance(source, Source):
        raise InputError("Give `metadata` as a file.")
    content = source.content if isinstance(source.content, bytes) else source.content.read_bytes()
    grid = delimited(as_text(content), Ledger(ReadOptions(), ledger.limits))
    header, *body = (row for block in grid.blocks() for row in block.rows())
    rows = {row[0]: row + [""] * len(header) for row in body if not row[0].startswith("#")}
    if missing := [name for name in table.samples if name not in rows]:
        ledger.note("samples_without_metadata", f"The metadata have no row for {listing(missing)}.")
    if spare := sorted(rows.keys() - set(table.samples)):
        ledger.note("metadata_without_samples", f"The counts have no sample for {listing(spare)}.")
    metadata = {
        column: [rows[name][i] if name in rows and rows[name][i] not in ("", "NA") else None for name in table.samples]
        for i, column in enumerate(header)
        if i
    }
    return replace(table, metadata=metadata)
