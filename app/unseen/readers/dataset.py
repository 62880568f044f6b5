"""What every reader returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from unseen.errors import Reading
from unseen.stats.table import FrequencyTable, Integers

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Source:
    """Bytes to read: a user's file, or an API request whose JSON holds `counts`, `frequencies` or `samples`."""

    content: bytes
    filename: str = ""
    kind: Literal["file", "request"] = "file"


class Note(BaseModel):
    """Something the user should know before trusting a number."""

    code: str
    message: str
    part: str | None = Field(default=None, description="The part of the result it concerns, if only one.")


class Account(BaseModel):
    """What was read, and how."""

    filename: str = ""
    format: str = Field(description="Such as 'CSV', 'BIOM 2.1' or 'Kraken report'.")
    description: str = Field(description="Which sheet, columns and orientation were used, and how many samples.")
    left_out: list[str] = Field(
        default=[], description="Rows, columns and zeros that were not counted, each as a phrase."
    )
    notes: list[Note] = []
    readings: list[Reading] = Field(default=[], description="Other ways to read the same input.")
    items_name: str | None = Field(default=None, description="What the format calls its items, in the plural.")
    categories_name: str | None = Field(default=None, description="What the format calls its categories.")


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    table: FrequencyTable
    # A log's items in the order given, as category codes 0..k-1.
    arrivals: Integers | None = None
    # Incidence data: the number of sampling units. Counts are then units in which a category was found.
    units: int | None = None


@dataclass(frozen=True, eq=False)
class Lineages:
    """Where each category of the only sample, or of the pool, may sit in a hierarchy.

    `paths` has one string per category with a positive count, its levels joined by `separator`, broadest first.
    """

    paths: "pl.Series"
    counts: Integers
    separator: str
    level_names: tuple[str, ...] = ()
    # A log's items in the order given, as indices into `paths`.
    arrivals: Integers | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    samples: list[Sample]
    account: Account
    # None for one sample, and where pooling has no meaning.
    pooled: Sample | None = None
    lineages: Lineages | None = None
