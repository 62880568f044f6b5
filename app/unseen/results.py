"""What every part of a result is made of."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field


class Model(BaseModel):
    """A piece of a result. A value that does not exist is None, so NaN and infinity are refused."""

    # Most types are never used in a short run, so each is built when it first is.
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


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
    def rounded(cls, estimate: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> Self:
        return cls.of(significant([estimate, lower, upper]))

    @classmethod
    def of(cls, rows: NDArray[np.float64]) -> Self:
        estimate, lower, upper = rows.tolist()
        return cls(estimate=estimate, lower=lower, upper=upper)

    def rows(self) -> NDArray[np.float64]:
        return np.array([self.estimate, self.lower, self.upper])


class Note(Model):
    """Something the user should know before trusting a number."""

    code: str
    message: str = Field(default="", description="The note as a sentence or two.")
    part: str | None = Field(default=None, description="The part of the result it concerns, if only one.")
    values: dict[str, Any] = Field(default={}, description="The numbers and names that the message is made from.")


def significant(values: Any) -> NDArray[np.float64]:
    """To five significant digits, which is more than any figure shows, and keeps the JSON short."""
    exact = np.asarray(values, dtype=np.float64)
    shift = np.clip(4 - np.floor(np.log10(np.abs(exact), out=np.zeros_like(exact), where=exact != 0)), -300, 300)
    up, down = 10.0 ** np.maximum(shift, 0), 10.0 ** np.maximum(-shift, 0)
    return np.asarray(np.round(exact * up / down) * down / up)


def plotted(values: Iterable[float]) -> list[float]:
    rounded: list[float] = significant(values if isinstance(values, np.ndarray) else list(values)).tolist()
    return rounded
