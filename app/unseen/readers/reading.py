"""A reading: every decision about one table. Guessing makes it, and loading follows it."""

from dataclasses import dataclass
from typing import Literal

from unseen.errors import Role
from unseen.readers.options import Layout

Columns = tuple[int, ...]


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
