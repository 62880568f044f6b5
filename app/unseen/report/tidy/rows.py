"""What every tidy table is made of: a header, then rows of text and numbers."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from unseen.analysis.diversity import Curves
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import Result
from unseen.data import POOLED
from unseen.report.table import Limited
from unseen.results import Band, Interval

ESTIMATE = Limited("estimate")
Numbers = Iterator[tuple[str, Interval | float]]


def whole_study(result: Result) -> str:
    """What stands in the column `sample` for a row that concerns them all."""
    return result.samples[0].name if len(result.samples) == 1 else POOLED


def group_name(name: str) -> str:
    return f"(group {name})"


def every_forecast(result: Result) -> Iterator[tuple[str, Forecast]]:
    for sample in result.all_samples:
        yield from ((sample.name, forecast) for forecast in (sample.forecast, sample.more_samples) if forecast)
    for group in result.groups.levels if result.groups else ():
        if group.forecast:
            yield group_name(group.name), group.forecast


def quantities(part: BaseModel | dict[str, float] | None, *without: str, prefix: str = "") -> Numbers:
    """Each single number of a part, under its name in the JSON. True and false are 1 and 0."""
    for name, value in (part if isinstance(part, dict) else vars(part) if part else {}).items():
        if value is None or name in without:
            continue
        if isinstance(value, int | float):
            yield prefix + name, float(value)
        elif isinstance(value, Interval):
            yield prefix + name, value
        elif isinstance(value, dict):
            yield from quantities(value, prefix=prefix)
        elif isinstance(value, BaseModel):
            yield from quantities(value, prefix=f"{prefix}{name}_")


def points(x: Sequence[float], y: Band | Sequence[float | None] | None) -> Iterator[tuple[float | None, ...]]:
    """x, then the estimate and its limits."""
    if isinstance(y, Band):
        yield from zip(x, y.estimate, y.lower, y.upper, strict=True)
    elif y:
        yield from ((at, value, None, None) for at, value in zip(x, y, strict=True) if value is not None)


def hill_curves(curves: Curves) -> dict[str, Band | None]:
    return {"coverage": curves.coverage, "q0": curves.q0, "q1": curves.q1, "q2": curves.q2}
