"""Refusals. Each message names the cause, the place and the remedy, and is shown to the user as it is."""

from pydantic import BaseModel, Field, JsonValue


class Reading(BaseModel):
    """Another way to read the same upload."""

    label: str = Field(description="Fit for a button, such as 'Samples are in rows'.")
    options: dict[str, JsonValue] = Field(description="The options to set, over those already given.")


class InputError(ValueError):
    """The input cannot be analysed as it stands.

    `readings` are the choices that would settle an ambiguous file. `needs` names an option whose value would.
    """

    def __init__(self, detail: str, readings: list[Reading] | None = None, needs: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.readings = readings or []
        self.needs = needs


class LimitError(InputError):
    """The input is larger than a stated limit, which the message names."""
