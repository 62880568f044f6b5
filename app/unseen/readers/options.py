"""The options that say how to read a file. Importing this loads no numerical library."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from unseen.declared import Name, Names, option
from unseen.limits import MAX_ITEMS
from unseen.typed import listed, whole_number

Count = Annotated[int, Field(ge=1, le=MAX_ITEMS), BeforeValidator(whole_number)]
Layout = Literal["counts", "frequencies", "table", "long", "records", "log", "baskets", "lists"]
DataKind = Literal["general", "sequences", "libraries"]
Orientation = Literal["samples_in_columns", "samples_in_rows"]
Separator = Literal["tab", "comma", "semicolon", "pipe", "colon", "space", "none"]
Clonotype = Literal["clone_id", "junction", "amino_acids", "genes_and_junction", "row"]


def _totals(value: object) -> object:
    """Where each sample has a box of its own, a comma can only group thousands."""
    return value if isinstance(value, list) and len(value) > 1 else listed(value)


class ReadOptions(BaseModel):
    """Whatever is left unset is worked out from the file. A column is given by its name, or its number from 1."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    layout: Layout | None = option(
        "Layout",
        "What the file holds: bare counts, a frequency table, a table of labels and counts, "
        "a long table (sample, label, count), records (one item a row), a log (one item a line), "
        "baskets (one list of items a line) or lists (one list of items a column, under its sample's name).",
    )
    kind: DataKind | None = option(
        "Kind of data",
        "General counts, sequences (reads of OTUs, ASVs or taxa) or libraries (how often each molecule was read).",
    )
    sheet: str | None = option("Sheet", "The sheet of a workbook, or the file in a zip archive.")
    separator: Separator | None = option("Separator", "What separates the columns.")
    decimal_mark: Literal["point", "comma"] | None = option(
        "Decimal mark", "The decimal mark. The other mark then separates thousands."
    )
    header: bool | None = option("Header row", "Whether the first row of the table names its columns.")
    skip_rows: Names = option(
        "Rows to leave out", "Each is a line's number, a run such as 40-45 or 90-, or a cell's text such as Total.", []
    )
    orientation: Orientation | None = option("Orientation", "Whether a sample is a column or a row.")
    label_columns: Names = option("Category columns", "The columns that name a category, by name or number.", [])
    count_columns: Names = option("Count columns", "The columns that hold counts, by name or number.", [])
    roles: Names = option(
        "Roles of the columns",
        "What columns hold, each as NUMBER=ROLE, such as 3=count or 6-40=count. "
        "The roles are category, sample, count, date, metadata and ignored.",
        [],
    )
    sample_column: Name = option("Sample column", "The column that names each row's sample.")
    order_column: Name = option("Date column", "The column of dates or numbers that orders records.")
    date_order: Literal["day_first", "month_first"] | None = option(
        "Order of dates", "How to read a date such as 01/02/2024."
    )
    cutoff: str | None = option("Cut-off", "mothur: the cut-off to read, such as 0.03.")
    rank: str | None = option("Rank", "The rank of the taxonomy to count, such as genus, or 'all' for every taxon.")
    clonotype: Clonotype | None = option("Clonotype", "AIRR, immunarch: what makes two rows one clonotype.")
    keep_totals: bool | None = option("Keep totals", "Whether to count rows and columns that look like totals.")
    keep_unclassified: bool = option("Keep unclassified", "Count 'unclassified' rows as a category.", False)
    merge_labels: bool | None = option("Merge labels", "Whether a matrix's categories that share a name are one.")
    total: Count | None = option("Total", "Items in each sample, to rebuild counts from proportions.")
    totals: Annotated[list[Count], BeforeValidator(_totals)] = option(
        "Totals", "In place of `total`: the items in each sample, in their order.", []
    )
    divide_by: Count | None = option("Divide by", "Divide every count by this factor.")
    incidence: bool | None = option(
        "Presence in sampling units", "Read the data as presence in sampling units, such as traps, plots or days."
    )
    units: Count | None = option("Sampling units", "Incidence frequencies: the number of sampling units.")
    metadata_key: Name = option("Column of sample names", "The metadata's column of sample names.")
    metadata_sheet: Name = option(
        "Sheet of metadata",
        "The sheet, or the file among several, that describes the samples. With 'none', nothing is joined unasked.",
    )
    merge_spellings: bool | None = option(
        "Merge spellings", "Whether values of the metadata that differ only in letter case or spaces are the same."
    )
    where: Names = option(
        "Keep only",
        "Conditions that the samples or rows must all meet, such as Segment=Mucosa, Type!=blank|mock or quantity>0.",
        [],
    )
    pool_by: Names = option("Pool by", "Columns. Samples, or rows, that agree in all of them become one sample.", [])

    def given(self) -> dict[str, Any]:
        """The reading options that are set."""
        return {name: value for name, unset in UNSET.items() if (value := getattr(self, name)) != unset}


UNSET = ReadOptions().model_dump()
# Those that say what a table's columns hold. An offer of a whole reading stands in for them all.
COLUMN_OPTIONS = ("layout", "label_columns", "count_columns", "sample_column", "order_column", "orientation", "roles")
