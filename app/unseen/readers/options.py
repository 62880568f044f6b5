"""The options that say how to read a file. Importing this loads no numerical library."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from unseen.limits import MAX_ITEMS
from unseen.typed import listed, whole_number

Count = Annotated[int, Field(ge=1, le=MAX_ITEMS), BeforeValidator(whole_number)]
# One name is not split at its commas, since a column's name may have them.
ColumnNames = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) and value else value)
]
Layout = Literal["counts", "frequencies", "table", "long", "records", "log", "baskets"]
Orientation = Literal["samples_in_columns", "samples_in_rows"]
Separator = Literal["tab", "comma", "semicolon", "pipe", "colon", "space", "none"]
Clonotype = Literal["clone_id", "junction", "amino_acids", "genes_and_junction", "row"]


class ReadOptions(BaseModel):
    """Whatever is left unset is worked out from the file. A column is given by its name, or its number from 1."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    layout: Layout | None = Field(
        default=None,
        title="Layout",
        description="What the file holds: bare counts, a frequency table, a table of labels and counts, "
        "a long table (sample, label, count), records (one item a row), a log (one item a line) "
        "or baskets (one list of items a line).",
    )
    sheet: str | None = Field(
        default=None, title="Sheet", description="The sheet of a workbook, or the file in a zip archive."
    )
    separator: Separator | None = Field(default=None, title="Separator", description="What separates the columns.")
    decimal_mark: Literal["point", "comma"] | None = Field(
        default=None, title="Decimal mark", description="The decimal mark. The other mark then separates thousands."
    )
    header: bool | None = Field(
        default=None, title="Header row", description="Whether the first row of the table names its columns."
    )
    orientation: Orientation | None = Field(
        default=None, title="Orientation", description="Whether a sample is a column or a row."
    )
    label_columns: ColumnNames = Field(
        default=[], title="Category columns", description="The columns that name a category, by name or number."
    )
    count_columns: ColumnNames = Field(
        default=[], title="Count columns", description="The columns that hold counts, by name or number."
    )
    roles: ColumnNames = Field(
        default=[],
        title="Roles of the columns",
        description="What columns hold, each as NUMBER=ROLE, such as 3=count. "
        "The roles are category, sample, count, date, metadata and ignored.",
    )
    sample_column: str | None = Field(
        default=None, title="Sample column", description="The column that names each row's sample."
    )
    order_column: str | None = Field(
        default=None, title="Date column", description="The column of dates or numbers that orders records."
    )
    date_order: Literal["day_first", "month_first"] | None = Field(
        default=None, title="Order of dates", description="How to read a date such as 01/02/2024."
    )
    cutoff: str | None = Field(default=None, title="Cut-off", description="mothur: the cut-off to read, such as 0.03.")
    rank: str | None = Field(
        default=None,
        title="Rank",
        description="The rank of the taxonomy to count, such as genus, or 'all' for every taxon.",
    )
    clonotype: Clonotype | None = Field(
        default=None, title="Clonotype", description="AIRR, immunarch: what makes two rows one clonotype."
    )
    keep_totals: bool = Field(
        default=False, title="Keep totals", description="Count rows and columns that look like totals."
    )
    keep_unclassified: bool = Field(
        default=False, title="Keep unclassified", description="Count 'unclassified' rows as a category."
    )
    total: Count | None = Field(
        default=None, title="Total", description="Items in each sample, to rebuild counts from proportions."
    )
    totals: Annotated[list[Count], BeforeValidator(listed)] = Field(
        default=[], title="Totals", description="In place of `total`: the items in each sample, in their order."
    )
    divide_by: Count | None = Field(default=None, title="Divide by", description="Divide every count by this factor.")
    incidence: bool | None = Field(
        default=None,
        title="Presence in sampling units",
        description="Read the data as presence in sampling units, such as traps, plots or days.",
    )
    units: Count | None = Field(
        default=None, title="Sampling units", description="Incidence frequencies: the number of sampling units."
    )

    def given(self) -> dict[str, Any]:
        """The reading options that are set."""
        return {name: value for name, unset in UNSET.items() if (value := getattr(self, name)) != unset}


UNSET = ReadOptions().model_dump()
# Those that say what a table's columns hold. Each reading on offer sets them afresh.
COLUMN_OPTIONS = ("layout", "label_columns", "count_columns", "sample_column", "order_column", "orientation", "roles")
