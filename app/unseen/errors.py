"""Refusals. Each message names the cause, the place and the remedy, and is shown to the user as it is."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field, JsonValue


class Offer(BaseModel):
    """Another way to read the same upload."""

    label: str = Field(description="Fit for a button, such as 'Samples are in rows'.")
    options: dict[str, JsonValue] = Field(description="The options to set, over those already given.")
    samples: int | None = Field(default=None, description="Of an answer to a question: what it would give.")
    items: int | None = None
    categories: int | None = None


Role = Literal["category", "sample", "count", "date", "metadata", "ignored"]


class PreviewColumn(BaseModel):
    number: int = Field(description="Its place in the table, from 1.")
    name: str
    role: Role
    cells: list[str] = Field(description="Its first rows, as they stand in the file.")


class Preview(BaseModel):
    """The start of the user's own table, as one reading takes it."""

    columns: list[PreviewColumn] = Field(description="Of a wide table, only some.")
    width: int = Field(description="Columns in all.")
    editable: bool = Field(default=True, description="False for a named format, whose roles are fixed.")
    options: dict[str, JsonValue] = Field(default={}, description="Those that give this reading, for roles to edit.")
    sample_names: list[str] = Field(default=[], description="Where each sample needs a total.")
    samples: int | None = None
    items: int | None = None
    categories: int | None = None


class InputError(ValueError):
    """The input cannot be analysed as it stands.

    `readings` are the choices that would settle an ambiguous file. `needs` names an option whose value would.
    """

    is_question = False

    def __init__(self, detail: str, readings: list[Offer] | None = None, needs: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.readings = readings or []
        self.needs = needs
        self.preview: Preview | None = None

    def reword(self, detail: str) -> None:
        self.detail, self.args = detail, (detail,)


class Question(InputError):
    """Nothing is wrong with the input, but it can be read in more than one way."""

    is_question = True


class LimitError(InputError):
    """The input is larger than a stated limit, which the message names."""


def answers(option: str, labels: Mapping[Any, str]) -> list[Offer]:
    """An offer for each value of one option."""
    return [Offer(label=label, options={option: value}) for value, label in labels.items()]
