"""Decides what each column of a table is for. Options come first, then names, then values."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from unseen.errors import InputError, Offer
from unseen.readers.tables.count_columns import count_columns
from unseen.readers.tables.label_columns import (
    MAX_LABEL_COLUMNS,
    label_columns,
    parent_columns,
    row_names,
    sample_column,
    text_columns,
)
from unseen.readers.tables.names import Role
from unseen.readers.tables.spelling import Kind
from unseen.readers.tables.table import Table

MAX_OFFERS = 8


@dataclass(frozen=True)
class Plan:
    labels: list[int]
    # None at all where each row is one item.
    counts: list[int]
    sample: int | None = None
    order: int | None = None
    # The columns that make each category's path, where the labels do not.
    parents: tuple[int, ...] = ()

    def options(self, table: Table) -> dict[str, Any]:
        """The options that ask for this plan."""
        return {
            "layout": "records" if not self.counts else "table" if self.sample is None else "long",
            "label_columns": [table.key(column) for column in self.labels],
            "count_columns": [table.key(column) for column in self.counts],
            "sample_column": None if self.sample is None else table.key(self.sample),
        }


def make_plan(table: Table) -> Plan:
    options = table.grid.ledger.options
    labels = [table.find(key, "label_columns") for key in options.label_columns]
    counts = sorted({table.find(key, "count_columns") for key in options.count_columns})
    sample = table.find(options.sample_column, "sample_column") if options.sample_column else None
    order = table.find(options.order_column, "order_column") if options.order_column else None
    chosen = [*labels, *counts, sample]
    if twice := [column for column, uses in Counter(chosen).items() if uses > 1 and column is not None]:
        raise InputError(
            f"{table.titles(twice)} is given twice in `label_columns`, `count_columns` and `sample_column`. "
            "Give each column one use."
        )
    taken = {*chosen, order}
    free = [c for c in table.columns if c not in taken and (table.is_filled(c) or table.roles[c] is Role.UNKNOWN)]
    if options.layout == "records":
        counts = []
    elif not counts:
        counts = count_columns(table, free, labelled=bool(labels))
    free = sorted(set(free) - set(counts))
    if len(counts) > 1:
        if not (labels or options.count_columns):
            _refuse_side_by_side(table, counts, free)
        labels = labels or ([] if sample is None else [sample]) or row_names(table, free)
        if len(labels) > MAX_LABEL_COLUMNS and not options.label_columns:
            raise _which_label(table, free)
        return Plan(labels, counts, parents=parent_columns(table, labels, free))
    if sample is None and (options.layout == "long" or not (labels or options.layout == "table")):
        sample = sample_column(table, free, bool(labels), bool(counts))
    free = [column for column in free if column != sample]
    labels = labels or label_columns(table, free, bool(counts))
    if order is None:
        dates = [column for column in free if table.kinds[column] is Kind.DATE and column not in labels]
        numbered = [
            column for column in free if table.roles[column] is Role.DATE and table.kinds[column] is Kind.NUMBER
        ]
        order = next(iter(dates + numbered), None)
    if options.incidence and sample is None and not options.units:
        sample, order = order, None
    if (not labels and not counts) or (len(labels) > MAX_LABEL_COLUMNS and not options.label_columns):
        raise _which_label(table, free)
    return Plan(labels, counts, sample, order, parent_columns(table, labels, free))


def _refuse_side_by_side(table: Table, counts: list[int], free: list[int]) -> None:
    """Lists that stand side by side have labels of their own, so their rows do not line up."""
    texts, counted = text_columns(table, free), set(counts)
    between = [column for column in texts if counts[0] < column < counts[-1] and column + 1 in counted]
    if between and texts[0] < counts[0] and table.names[between[0]].casefold() == table.names[texts[0]].casefold():
        raise InputError(
            f"There are several lists side by side, with labels in columns {texts[0] + 1} and {between[0] + 1}. "
            "Read one with `label_columns` and `count_columns`, or stack them as sample, label and count.",
            [
                Offer(
                    label=f"Read the list in column {column + 1}", options=Plan([column], [column + 1]).options(table)
                )
                for column in texts[:MAX_OFFERS]
                if column + 1 in counted
            ],
        )


def _which_label(table: Table, free: list[int]) -> InputError:
    columns = sorted(free, key=lambda column: table.kinds[column] is not Kind.TEXT)[:MAX_OFFERS]
    readings = [
        Offer(label=f"Count by {table.titles([column])}", options={"label_columns": [table.key(column)]})
        for column in columns
    ]
    if table.grid.origin == "text":
        readings.append(Offer(label="Each whole line is one item", options={"layout": "log"}))
    return InputError(
        f"It is not clear which column names the categories: there are {table.titles(table.columns)}. "
        "Choose one with `label_columns`.",
        readings,
    )
