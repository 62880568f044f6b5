"""What the options on columns make of a reading, and which of them a reading bears out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import cast, get_args

from unseen.errors import InputError, Role
from unseen.readers.account import quote
from unseen.readers.options import ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Columns, Reading


def holds(stated: Reading, options: ReadOptions) -> bool:
    """Whether the options leave a stated reading standing. Otherwise the table is read like any other."""
    remade = options.label_columns or (options.count_columns and stated.layout in ("frequencies", "baskets"))
    return not remade and options.layout in (None, stated.layout)


def _found(table: TableProfile, keys: Iterable[str | None], option: str) -> Columns:
    return tuple(table.find(key, option) for key in keys if key is not None)


def with_options(reading: Reading, table: TableProfile, options: ReadOptions) -> Reading:
    """With the columns that the options name, each put to one use."""
    labels = _found(table, options.label_columns, "label_columns")
    counts = _found(table, options.count_columns, "count_columns")
    sample = _found(table, [options.sample_column], "sample_column")
    order = _found(table, [options.order_column], "order_column")
    reading = replace(
        reading,
        layout="table" if counts and reading.layout in ("records", "counts") else reading.layout,
        labels=labels or reading.labels,
        counts=(counts if reading.layout == "frequencies" else tuple(sorted(counts))) or reading.counts,
        sample=next(iter(sample), reading.sample),
        order=next(iter(order), reading.order),
        taxonomy=() if set(counts) & set(reading.taxonomy) else reading.taxonomy,
        metadata=tuple(column for column in reading.metadata if column not in counts),
    )
    uses = Counter([*reading.labels, *reading.counts, reading.sample, *{reading.order} & set(reading.counts)])
    if twice := [column for column, number in uses.items() if number > 1 and column is not None]:
        raise InputError(
            f"{table.listed(twice)} has two uses among `label_columns`, `count_columns`, `sample_column` and "
            "`order_column`. Give each column one."
        )
    if options.orientation and reading.layout == "table" and reading.sample is None:
        return replace(reading, samples_in_rows=options.orientation == "samples_in_rows")
    return reading


def _changed(roles: list[Role], table: TableProfile, entries: list[str]) -> list[Role]:
    for entry in entries:
        key, _, name = entry.rpartition("=")
        if name.strip() not in get_args(Role):
            raise InputError(
                f"`roles` has {quote(entry)}. Write a column's number, '=' and one of {', '.join(get_args(Role))}."
            )
        roles[table.find(f"column {key}" if key.isdigit() else key, "roles")] = cast(Role, name.strip())
    return roles


def with_roles(reading: Reading, table: TableProfile, entries: list[str]) -> Reading:
    """The reading that the roles spell out. A column that is given none keeps the role that it has."""
    before = reading.roles(len(table.names))
    if (roles := _changed(before.copy(), table, entries)) == before:
        return reading
    labels, samples, counts, dates, metadata = (
        tuple(column for column, role in enumerate(roles) if role == wanted)
        for wanted in ("category", "sample", "count", "date", "metadata")
    )
    # A matrix with no names for its rows has no role that says where its samples are.
    nameless_rows = reading.samples_in_rows and not reading.labels
    in_rows = (bool(samples) or nameless_rows) and len(counts) > 1 and not labels and reading.layout != "frequencies"
    for columns, role in ((dates, "date"), (() if in_rows else samples, "sample")):
        if len(columns) > 1:
            raise InputError(f"`roles` makes {table.listed(columns)} each the {role}. Give that role to one column.")
    if not labels and not counts:
        raise InputError("`roles` names nothing to count. Mark a column as the category, or as a count.")
    if dates and not (labels and (samples or len(counts) < 2)):
        raise InputError("`roles` has a date, which needs a category and a row for each record. Mark it as metadata.")
    frequencies = reading.layout == "frequencies" and len(counts) > 1 and not labels
    taxonomy = tuple(column for column in reading.taxonomy if column in (*metadata, *labels) and not in_rows)
    return replace(
        reading,
        layout="frequencies" if frequencies else "table" if counts else "records",
        counts=counts,
        labels=samples if in_rows else labels,
        sample=None if in_rows else next(iter(samples), None),
        samples_in_rows=in_rows,
        order=next(iter(dates), None),
        taxonomy=taxonomy,
        metadata=tuple(column for column in metadata if column not in taxonomy),
    )


def obeyed(table: TableProfile, reading: Reading, options: ReadOptions) -> set[str]:
    """The options on columns that the reading bears out. Roles are set over the others."""
    borne_out = {
        "layout": True,
        "roles": True,
        "header": options.header == table.has_header or table.grid.names is None,
        "label_columns": bool(reading.labels),
        "count_columns": bool(reading.counts) or (reading.layout == "counts" and len(table.columns) == 1),
        "sample_column": (reading.sample is not None and reading.layout not in ("counts", "baskets"))
        or reading.samples_in_rows,
        "order_column": reading.layout in ("long", "records") and bool(reading.labels),
        "orientation": reading.layout in ("table", "counts")
        and reading.samples_in_rows == (options.orientation == "samples_in_rows"),
    }
    return {name for name, held in borne_out.items() if held or options.roles}
