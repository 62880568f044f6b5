"""What the order of a log says, as a result."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from unseen.analysis.context import Context
from unseen.analysis.forecast.check import hold_out
from unseen.analysis.forecast.forecaster import Forecaster, trusted_timeline
from unseen.analysis.forecast.prediction import ForecastPrediction, HoldOut
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.results import Model
from unseen.stats.forecast.order import Log, first_entries
from unseen.stats.forecast.recent import CUSHION
from unseen.stats.timeline import Timeline

CURVE_POINTS = 100
# These choose the words. The forecast does not depend on them.
SIGNIFICANCE, NOTICEABLE, ERRATIC_PATCHINESS = 0.01, 1.5, 0.6


class DiscoveryCurve(Model):
    items: list[int] = Field(description="Positions in the log.")
    real: list[int] = Field(description="Categories seen by then.")
    shuffled: list[float] = Field(description="Categories expected by then, were the log shuffled.")


class Order(Model):
    """What the order of a log says."""

    verdict: Literal["grouped", "too_short", "as_shuffled", "matters"] = Field(
        description="Sorted or grouped by label; too short to test; like a shuffled log; or unlike one."
    )
    message: str = Field(default="", description="The verdict as a sentence.")
    used: bool = Field(default=False, description="Whether the order has a clear effect on the forecast.")
    p_value: float | None = Field(default=None, description="Of the test that new categories come as if shuffled.")
    late_discoveries: int | None = Field(default=None, description="Categories first seen in the second half.")
    late_expected: float | None = Field(default=None, description="The same, expected in a shuffled log.")
    curve: DiscoveryCurve | None = None
    check: HoldOut | None = Field(default=None, description="The end of the log, forecast from its start.")
    ignoring_order: list[ForecastPrediction] = Field(
        default=[], description="The forecast from the counts alone, as for random draws."
    )
    erratic: bool = Field(default=False, description="New categories came in bursts, so the range matters more.")


def order_of(fitted: Forecaster, sample: Sample, context: Context) -> Order | None:
    """Records of a single date have none."""
    log = fitted.log
    if log is None or not log.resolution:
        return None
    if not log.trust:
        return Order(verdict="grouped" if log.grouped else "too_short")

    n, late, unordered = fitted.posterior.n, log.late(2), replace(fitted, log=None)
    doubled, *ignoring = unordered.predictions([n, *context.additional(n)])
    gain = (fitted.projection([n]).new[0, 0] + CUSHION) / (doubled.new_categories.estimate + CUSHION)
    matters = bool(log.p_value < SIGNIFICANCE or abs(np.log(gain)) > np.log(NOTICEABLE))
    order = Order(
        verdict="matters" if matters else "as_shuffled",
        used=matters,
        p_value=log.p_value,
        late_discoveries=round(late.real),
        late_expected=late.expected,
        ignoring_order=ignoring,
        erratic=matters and log.patchiness > ERRATIC_PATCHINESS,
    )
    if matters:
        context.note("erratic_log" if order.erratic else "order_matters", higher=bool(gain >= 1))
    if not context.brief and (timeline := trusted_timeline(sample, context)):
        order.curve, order.check = _curve(log), _time_check(timeline, log, context.options)
    return order


def _curve(log: Log) -> DiscoveryCurve:
    items = np.unique(np.linspace(0, log.table.n, CURVE_POINTS + 1).astype(np.int64))
    real = log.real(items).round().astype(int)
    return DiscoveryCurve(items=items.tolist(), real=real.tolist(), shuffled=log.shuffled(items).round(2).tolist())


def _time_check(timeline: Timeline, log: Log, options: Options) -> HoldOut:
    """Forecast the end of a log from its start, parted between the two steps that are nearest its middle."""
    last_of_step = np.flatnonzero(np.diff(timeline.step))
    middle = last_of_step[np.abs(timeline.count.cumsum()[last_of_step] - log.table.n / 2).argmin()]
    return hold_out("time", Sample("", *first_entries(timeline, middle + 1)), log.table, options)
