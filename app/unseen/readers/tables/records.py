"""Tables in which a category comes many times: logs, records and long tables."""

from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.readers.labels import Labels, encode
from unseen.readers.ledger import counted, quote
from unseen.readers.tables.body import Body, read_body
from unseen.readers.tables.cells import Indices
from unseen.readers.tables.dates import TIME, order_of_rows
from unseen.readers.tables.names import nouns
from unseen.readers.tables.plan import Plan
from unseen.readers.tables.spelling import Kind
from unseen.readers.tables.table import Table
from unseen.readers.tables.wide import level_names
from unseen.readers.tally import Tally, rows_of_each

# Dated counts are spread out into single arrivals up to this many items.
MAX_SPREAD_ITEMS = 10_000_000


def read_records(table: Table, plan: Plan) -> Tally:
    ledger = table.grid.ledger
    extra = [column for column in (plan.sample, plan.order) if column is not None]
    body = read_body(table, [*plan.labels, *plan.parents, *extra], plan.counts, keep_lines=plan.order is not None)
    codes, labels = encode(body.batches(plan.labels))
    _describe(table, plan)
    if not plan.counts and len(labels) == codes.size and not (ledger.options.layout or ledger.options.label_columns):
        ledger.offer(
            "Each line is one item, and every one is different", layout="records" if table.grid.separator else "log"
        )
        raise InputError(
            f"There are no counts, and nothing repeats in the {counted(codes.size, 'line')} from "
            f"{quote(labels[0])} on. Give counts, or list each item as often as it was seen."
        )
    weights = body.counts[:, 0] if plan.counts else None
    fields: dict[str, Any] = {
        "labels": labels,
        "parents": _parents(body, plan, codes, len(labels)),
        "level_names": level_names(table, plan),
        "fraction": body.fraction,
        "may_hold_totals": bool(plan.counts),
        "may_hold_unclassified": len(table.columns) > 1,
    }
    samples, names = (None, []) if plan.sample is None else _samples(table, body, plan.sample)
    rows: slice | Indices | None = None if plan.counts else slice(None)
    if plan.order is not None:
        rows = order_of_rows(table, body, plan.order)
        if weights is not None:
            spread = not body.fraction and weights.sum(dtype=np.float64) <= MAX_SPREAD_ITEMS
            rows = np.repeat(rows, weights[rows].astype(np.intp)) if spread else None
    if rows is not None:
        fields |= {"arrivals": codes[rows], "arrival_samples": None if samples is None else samples[rows]}
    if samples is None:
        return Tally.of_counts(np.bincount(codes, weights), **fields)
    entries = (samples, codes, np.ones(codes.size, dtype=np.uint8) if weights is None else weights)
    return Tally.of_entries(names, len(labels), entries, ledger, **fields)


def _describe(table: Table, plan: Plan) -> None:
    ledger = table.grid.ledger
    items, categories = nouns(table.names[plan.labels[-1]], table.names[plan.counts[0]] if plan.counts else "")
    ledger.suggest_nouns(items, categories)
    if len(table.columns) == 1:
        ledger.describe("A log: each line is one item, in order of arrival.")
        return
    amount = f"has its count in {table.titles(plan.counts)}" if plan.counts else "is one item"
    sample = "" if plan.sample is None else f" and its sample by {table.titles([plan.sample])}"
    order = "" if plan.order is None else f" Rows are ordered by {table.titles([plan.order])}."
    ledger.describe(f"Each row {amount}. Its category is named by {table.titles(plan.labels)}{sample}.{order}")


def _parents(body: Body, plan: Plan, codes: Indices, size: int) -> "Labels | None":
    if not plan.parents:
        return None
    parent_codes, parents = encode(body.batches(plan.parents))
    parent_of = np.zeros(size, dtype=np.intp)
    parent_of[codes] = parent_codes
    return parents.gather(parent_of)


def _samples(table: Table, body: Body, column: int) -> tuple[Indices, list[str]]:
    batches = body.batches([column])
    if table.kinds[column] is Kind.DATE:
        batches = (batch.str.replace(TIME, "") for batch in batches)
    codes, names = encode(batches)
    table.grid.ledger.check_samples(len(names))
    blank = (names == "").to_numpy()[codes]
    # Merged cells and pivot tables name a sample only in its first row, so no name comes twice.
    if blank.any() and not blank[0] and np.count_nonzero(~blank) == len(names) - 1:
        table.grid.ledger.describe("A row that names no sample belongs to the one above it.")
        codes = codes[np.maximum.accumulate(np.where(blank, 0, np.arange(codes.size)))]
        used, codes = np.unique(codes, return_inverse=True)
        names = names.gather(used)
    return codes, [name or "(no sample)" for name in names]


def read_unlabelled(table: Table, sample: int, counts: list[int]) -> Tally:
    """Rows of a sample and a count, or of a sample, a count and its number of categories."""
    body = read_body(table, [sample], sorted(counts))
    samples, names = _samples(table, body, sample)
    rows = rows_of_each(samples, len(names))
    values, *weights = (body.counts[:, sorted(counts).index(column)] for column in counts)
    what = "A frequency table" if weights else "A list of counts"
    table.grid.ledger.describe(f"{what} in {table.titles(counts)} for each {table.titles([sample])}.")
    by_sample = [column[own] for column in weights for own in rows]
    return Tally.of_lists(names, [values[own] for own in rows], weights=by_sample, fraction=body.fraction)
