"""A reading: every decision about one table. Guessing makes it, options edit it, and loading follows it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple, cast, get_args

from unseen.errors import InputError, Role
from unseen.readers.account import quote
from unseen.readers.cells import Kind
from unseen.readers.options import Layout, ReadOptions
from unseen.readers.profile import ColumnProfile, TableProfile
from unseen.readers.vocabulary import Word

Columns = tuple[int, ...]
MAX_METADATA_COLUMNS = 200


@dataclass(frozen=True)
class Reading:
    """Columns are numbered from 0."""

    layout: Layout
    # Of a frequency table: the counts, and then the categories with each. A run of bare numbers has none.
    counts: Columns = ()
    # What names a row. Several make a path.
    labels: Columns = ()
    sample: int | None = None
    samples_in_rows: bool = False
    order: int | None = None
    taxonomy: Columns = ()
    metadata: Columns = ()
    # Left out on purpose. Any other column that has no use may yet describe the samples or the categories.
    ignored: Columns = ()
    # None while no number has needed one.
    decimal_mark: str | None = None
    day_first: bool = False
    # What an x among counts is: presence on a checklist, or a record whose number was not taken.
    marks: Literal["presence", "uncounted"] | None = None
    # A row that names no sample belongs to the one above it.
    fill_down: bool = False
    # False where the order of the rows is not the order in which they came.
    in_order: bool = True
    # A person may have made the table, so rows may be totals.
    may_hold_totals: bool = True
    # The values came with their structure, so no other is read into them.
    is_exact: bool = False

    @property
    def is_matrix(self) -> bool:
        return self.layout == "table" and len(self.counts) > 1 and self.sample is None

    @property
    def has_roles(self) -> bool:
        """Whether the roles of its columns say all there is to say of its layout."""
        return self.layout in ("table", "long", "records")

    @property
    def takes_dates(self) -> bool:
        return self.has_roles and bool(self.labels) and not self.is_matrix and not self.samples_in_rows

    def roles(self, width: int, spare: Role = "ignored") -> list[Role]:
        """`spare` is the role of the columns that happen to have no use."""
        roles: list[Role] = [spare] * width
        by_role: dict[Role, tuple[int | None, ...]] = {
            "ignored": self.ignored,
            "metadata": (*self.metadata, *self.taxonomy),
            "date": (self.order,),
            "category": () if self.samples_in_rows else self.labels,
            "sample": self.labels if self.samples_in_rows else (self.sample,),
            "count": self.counts or (tuple(range(width)) if self.layout in ("counts", "frequencies") else ()),
        }
        for role, columns in by_role.items():
            for column in columns:
                if column is not None:
                    roles[column] = role
        return roles


class Stated(NamedTuple):
    """A table whose reading its format, or its structure, states."""

    table: TableProfile
    reading: Reading


def numbers(columns: list[ColumnProfile]) -> Columns:
    return tuple(column.number for column in columns)


def completed(table: TableProfile, reading: Reading) -> Reading:
    """With the columns of taxonomy and metadata, which follow from the others."""
    if not reading.has_roles:
        return reading
    reading = replace(reading, taxonomy=() if reading.samples_in_rows else _taxonomy_columns(table, reading))
    return replace(reading, metadata=_metadata_columns(table, reading))


def _taxonomy_columns(table: TableProfile, reading: Reading) -> Columns:
    """The columns that make each category's path, where its label does not."""
    used = {*reading.labels, *reading.counts, *reading.ignored, reading.sample}
    texts = [column for column in table.texts if column.number not in used]
    strings = [c for c in texts if c.word is Word.LINEAGE or any("__" in v and ";" in v for v in c.values[:5])]
    if strings or len(reading.labels) != 1:
        return numbers(strings[:1])
    label = table[reading.labels[0]]
    ranks = [column for column in texts if column.word is Word.RANK]
    if ranks and label.word is not Word.RANK:
        return numbers(ranks + [column for column in (*texts, label) if column.word is Word.TAXON][:1])
    above = [column for column in texts if column.word in (Word.LEVEL, Word.RANK) and column.number < label.number]
    return numbers([*above, label]) if above else ()


def _metadata_columns(table: TableProfile, reading: Reading) -> Columns:
    """The other columns that have one value for each sample."""
    used = {*reading.counts, *reading.labels, *reading.taxonomy, *reading.ignored, reading.sample, reading.order}
    named = [c.number for c in table.columns if c.name and c.kind is not Kind.BLANK and c.number not in used]
    if reading.samples_in_rows:
        # A site that comes in several rows is something to pool by, or to test within.
        parts = [column for column in reading.labels if len(reading.labels) > 1 or table[column].repeats]
        return tuple(sorted([*parts, *named[:MAX_METADATA_COLUMNS]]))
    if (sample := reading.sample) is None:
        return ()
    return tuple(c for c in named[:MAX_METADATA_COLUMNS] if table.repeats([sample, c]) == table[sample].repeats)


def _found(table: TableProfile, keys: Iterable[str | None], option: str) -> Columns:
    """Each key is a column's name, its number, or a run of numbers such as 6-40 or, to the last, 6-."""
    columns: list[int] = []
    for key in filter(None, keys):
        run = None if key in table.names else re.fullmatch(r"\s*(\d+) ?[-–] ?(\d+)?\s*", key)
        names = [f"column {end}" for end in run.groups(len(table.names))] if run else [key]
        ends = [table.find(name, option) for name in names]
        columns += range(min(ends), max(ends) + 1)
    return tuple(columns)


def roles_given(table: TableProfile, options: ReadOptions) -> dict[int, Role]:
    """A later entry stands over an earlier one."""
    roles: dict[int, Role] = {}
    for entry in options.roles:
        key, _, name = (part.strip() for part in entry.rpartition("="))
        if not key or name.lower() not in get_args(Role):
            raise InputError(
                f"`roles` has {quote(entry)}. Write a column's number or a run such as 6-40, then '=' and one of "
                f"{', '.join(get_args(Role))}."
            )
        columns = _found(table, [f"column {key}" if key.isdigit() else key], "roles")
        roles |= dict.fromkeys(columns, cast(Role, name.lower()))
    return roles


def with_columns(reading: Reading, table: TableProfile, options: ReadOptions) -> Reading:
    """With the columns that the options name, each taken from whatever use it had."""
    labels, counts, sample, order = (
        _found(table, keys, option)
        for option, keys in (
            ("label_columns", options.label_columns),
            ("count_columns", options.count_columns),
            ("sample_column", [options.sample_column]),
            ("order_column", [options.order_column]),
        )
    )
    uses = Counter([*labels, *counts, *sample, *set(order) & set(counts)])
    if twice := [column for column, number in uses.items() if number > 1]:
        raise InputError(
            f"{table.listed(twice)} has two uses among `label_columns`, `count_columns`, `sample_column` and "
            "`order_column`. Give each column one."
        )

    def rest(*columns: int | None) -> Columns:
        return tuple(column for column in columns if column is not None and column not in uses)

    if reading.layout != "frequencies":
        counts = tuple(sorted(counts))
    counts = counts or (() if options.layout == "records" else rest(*reading.counts))
    if sample and reading.samples_in_rows and not labels:
        labels, sample = sample, ()
    changed = replace(
        reading,
        labels=labels or rest(*reading.labels),
        counts=counts,
        sample=next(iter(sample + rest(reading.sample)), None),
        order=next(iter(order + rest(reading.order)), None),
        taxonomy=rest(*reading.taxonomy) if uses else reading.taxonomy,
        metadata=rest(*reading.metadata),
    )
    if reading.has_roles and bool(counts) != bool(reading.counts):
        return replace(changed, layout="table" if counts else "records")
    return changed


def with_roles(reading: Reading, table: TableProfile, given: dict[int, Role]) -> Reading:
    """The reading that the roles spell out. A column that is given none keeps the role that it has."""
    before = dict(enumerate(reading.roles(len(table.names), spare="metadata")))
    if (roles := before | given) == before:
        return reading
    labels, samples, counts, dates, ignored = (
        tuple(column for column, role in roles.items() if role == wanted)
        for wanted in ("category", "sample", "count", "date", "ignored")
    )
    if not labels + counts:
        raise InputError("`roles` names nothing to count. Mark a column as the category, or as a count.")
    if reading.layout == "lists" and not counts + samples:
        return replace(reading, labels=labels)
    if reading.layout == "frequencies" and len(counts) > 1 and not labels:
        counts = reading.counts if set(counts) == set(reading.counts) else counts
        return replace(reading, counts=counts, sample=_one(table, samples, "sample"))
    in_rows = not labels and (reading.samples_in_rows or (bool(samples) and len(counts) > 1))
    reading = replace(
        reading,
        layout="table" if counts else "records",
        counts=counts,
        labels=samples if in_rows else labels,
        sample=None if in_rows else _one(table, samples, "sample"),
        samples_in_rows=in_rows,
        ignored=ignored,
    )
    return completed(table, replace(reading, order=_one(table, dates, "date") if reading.takes_dates else None))


def _one(table: TableProfile, columns: Columns, role: Role) -> int | None:
    if len(columns) > 1:
        raise InputError(f"`roles` makes {table.listed(columns)} each the {role}. Give that role to one column.")
    return next(iter(columns), None)


def edited(reading: Reading, table: TableProfile, options: ReadOptions) -> Reading:
    """Roles for all the columns state a reading, which the other options edit. A few roles edit what those give."""
    roles = roles_given(table, options)
    if len(roles) == len(table.names):
        reading = with_columns(with_roles(reading, table, roles), table, options)
    else:
        reading = with_roles(with_columns(reading, table, options), table, roles)
    in_rows = options.orientation == "samples_in_rows"
    if (
        options.orientation
        and reading.layout == "table"
        and reading.sample is None
        and in_rows != reading.samples_in_rows
    ):
        return completed(table, replace(reading, samples_in_rows=in_rows, order=None))
    return reading


def as_options(reading: Reading, table: TableProfile, is_stated: bool = False) -> dict[str, Any]:
    """Options that leave nothing of the reading to be guessed. With a layout, they also pass over a named format."""
    options: dict[str, Any] = {"layout": None if is_stated else reading.layout}
    if reading.layout == "frequencies":
        sample = None if reading.sample is None else table.key(reading.sample)
        return options | {"count_columns": list(map(table.key, reading.counts)), "sample_column": sample}
    if reading.has_roles or reading.layout == "lists":
        roles = enumerate(reading.roles(len(table.names), spare="metadata"), 1)
        runs = [(role, [number for number, _ in run]) for role, run in groupby(roles, lambda each: each[1])]
        options["roles"] = [f"{run[0]}{f'-{run[-1]}' * (len(run) > 1)}={role}" for role, run in runs]
    if reading.is_matrix and reading.counts[-2:] == tuple(range(len(table.names)))[-2:]:
        # Several files may differ in width.
        options["roles"][-1] = re.sub(r"\d+=", "=", options["roles"][-1])
    if reading.is_matrix or reading.samples_in_rows:
        options["orientation"] = "samples_in_rows" if reading.samples_in_rows else "samples_in_columns"
    return options


def obeyed(table: TableProfile, reading: Reading, options: ReadOptions) -> set[str]:
    """The options on columns that the reading bears out."""
    borne_out = {
        "layout": options.layout != "long" or reading.layout == "long" or bool(options.roles),
        "roles": True,
        "header": options.header == table.has_header or table.grid.names is None,
        "label_columns": bool(reading.labels or options.roles),
        "count_columns": bool(reading.counts or options.roles) or (reading.layout, len(table.columns)) == ("counts", 1),
        "sample_column": reading.sample is not None or reading.samples_in_rows or bool(options.roles),
        "order_column": (reading.order is not None and reading.takes_dates) or bool(options.roles),
        "orientation": reading.layout in ("table", "counts")
        and reading.samples_in_rows == (options.orientation == "samples_in_rows"),
    }
    return {name for name, held in borne_out.items() if held}
