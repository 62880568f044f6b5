"""What every part of a result is made of."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field


class Model(BaseModel):
    """A piece of a result. A value that does not exist is None, so NaN and infinity are refused."""

    model_config = ConfigDict(allow_inf_nan=False)


class Interval(Model):
    estimate: float
    lower: float | None
    upper: float | None

    @classmethod
    def of(cls, estimate: float, lower: float | None, upper: float | None) -> Self:
        return cls(estimate=estimate, lower=lower, upper=upper)


class Band(Model):
    """A curve with its limits, point by point."""

    estimate: list[float]
    lower: list[float]
    upper: list[float]

    @classmethod
    def rounded(cls, estimate: Iterable[float], lower: Iterable[float], upper: Iterable[float]) -> Self:
        return cls(estimate=plotted(estimate), lower=plotted(lower), upper=plotted(upper))


class Note(Model):
    """Something the user should know before trusting a number."""

    code: str
    message: str = Field(default="", description="The note as a sentence or two.")
    part: str | None = Field(default=None, description="The part of the result it concerns, if only one.")
    values: dict[str, Any] = Field(default={}, description="The numbers and names that the message is made from.")


def plotted(values: Iterable[float]) -> list[float]:
    """To five significant digits, which is more than any figure shows."""
    return [float(f"{value:.5g}") for value in values]
