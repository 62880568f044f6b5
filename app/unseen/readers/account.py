"""What was read, and how."""

from collections.abc import Iterable

from pydantic import BaseModel, Field

from unseen.errors import Offer, Preview
from unseen.readers.options import DataKind
from unseen.results import Note


class Account(BaseModel):
    """What was read, and how."""

    filename: str = ""
    format: str = Field(description="Such as 'CSV', 'BIOM 2.1' or 'Kraken report'.")
    description: str = Field(description="Which sheet, columns and orientation were used, and how many samples.")
    left_out: list[str] = Field(
        default=[], description="Rows, columns and zeros that were not counted, each as a phrase."
    )
    metadata_key: str | None = Field(default=None, description="The column by which the metadata were joined.")
    notes: list[Note] = []
    readings: list[Offer] = Field(default=[], description="Other ways to read the same input.")
    kind: DataKind = Field(default="general", description="What kind of data these were taken, or said, to be.")
    items_name: str | None = Field(default=None, description="What the format calls its items, in the plural.")
    categories_name: str | None = Field(default=None, description="What the format calls its categories.")
    samples_name: str | None = Field(default=None, description="What the table calls its samples, such as 'plots'.")
    # It shows columns that the result's link does not, so it is for the upload's owner alone.
    preview: Preview | None = Field(default=None, exclude=True)


def shorten(text: str, length: int) -> str:
    text = text if len(text) <= length else text[: length - 1] + "…"
    return "".join(character if character.isprintable() else " " for character in text)


def quote(text: object) -> str:
    return f"'{shorten(str(text), 40)}'"


def listing(names: Iterable[object], shown: int = 6) -> str:
    names = list(names)
    text = ", ".join(map(quote, names[:shown]))
    return text if len(names) <= shown else f"{text} and {len(names) - shown:,} more"


def numbered(noun: str, size: int) -> list[str]:
    return [f"{noun} {number + 1}" for number in range(size)]
