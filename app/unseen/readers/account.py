"""What was read, and how."""

from pydantic import BaseModel, Field

from unseen.errors import Offer, Preview
from unseen.results import Note


class Account(BaseModel):
    """What was read, and how."""

    filename: str = ""
    format: str = Field(description="Such as 'CSV', 'BIOM 2.1' or 'Kraken report'.")
    description: str = Field(description="Which sheet, columns and orientation were used, and how many samples.")
    left_out: list[str] = Field(
        default=[], description="Rows, columns and zeros that were not counted, each as a phrase."
    )
    notes: list[Note] = []
    readings: list[Offer] = Field(default=[], description="Other ways to read the same input.")
    items_name: str | None = Field(default=None, description="What the format calls its items, in the plural.")
    categories_name: str | None = Field(default=None, description="What the format calls its categories.")
    # It shows columns that the result's link does not, so it is for the upload's owner alone.
    preview: Preview | None = Field(default=None, exclude=True)
