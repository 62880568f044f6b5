"""What every part is given, and the types that their results share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from pydantic import BaseModel, ConfigDict

from unseen.analysis.options import Options
from unseen.analysis.rounding import plotted
from unseen.readers.dataset import Note

DEFAULT_MULTIPLES = (1, 4, 9, 99)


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


@dataclass
class Context:
    """The options of one part's run, and the notes that it writes."""

    options: Options
    # The user's plural nouns, for messages.
    items: str = "items"
    categories: str = "categories"
    # One of many samples: leave out what is slow and seldom read. What remains does not change.
    brief: bool = False
    notes: list[Note] = field(default_factory=list)

    def note(self, code: str, message: str) -> None:
        self.notes.append(Note(code=code, message=message))

    def additional(self, size: int) -> list[int]:
        """The further sizes to predict for, given the size of the sample."""
        return self.options.additional or [multiple * size for multiple in DEFAULT_MULTIPLES]
