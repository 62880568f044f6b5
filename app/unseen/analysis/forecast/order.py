"""What the order of a log says, as a result and in words."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from unseen.analysis.context import Context
from unseen.analysis.forecast.check import hold_out
from unseen.analysis.forecast.headline import Headline, trusted_arrivals
from unseen.analysis.forecast.prediction import ForecastPrediction, HoldOut
from unseen.analysis.options import Options
from unseen.analysis.rounding import about_count
from unseen.data import Sample, Timeline
from unseen.results import Model
from unseen.stats.forecast.order import Log
from unseen.stats.table import FrequencyTable, Integers

CURVE_POINTS = 100


class DiscoveryCurve(Model):
    items: list[int] = Field(description="Positions in the log.")
    real: list[int] = Field(description="Categories seen by then.")
    shuffled: list[float] = Field(description="Categories expected by then, were the log shuffled.")


class Order(Model):
    """What the order of a log says."""

    verdict: Literal["grouped", "too_short", "as_shuffled", "matters"] = Field(
        description="Sorted or grouped by label; too short to test; like a shuffled log; or unlike one."
    )
    message: str = Field(description="The verdict as a sentence.")
    used: bool = Field(default=False, description="Whether the forecast follows the real discovery curve.")
    p_value: float | None = Field(default=None, description="Of the test that new categories come as if shuffled.")
    late_discoveries: int | None = Field(default=None, description="Categories first seen in the second half.")
    late_expected: float | None = Field(default=None, description="The same, expected in a shuffled log.")
    curve: DiscoveryCurve | None = None
    check: HoldOut | None = Field(default=None, description="The end of the log, forecast from its start.")
    ignoring_order: list[ForecastPrediction] = Field(
        default=[], description="Where order was used: the forecast for a shuffled log."
    )
    erratic: bool = Field(default=False, description="This log cannot be forecast closely.")


def examine_order(fitted: Headline, sample: Sample, context: Context) -> tuple[Headline, Order | None]:
    """The account of a log, and its forecast, which is widened if it could not foresee the log's own second half."""
    if (arrivals := trusted_arrivals(sample, context.options)) is None:
        return fitted, None
    log, items, categories = fitted.log, context.items, context.categories
    if log is None:
        message = f"The list is sorted or grouped by label, so its order says nothing about when {categories} came."
        return fitted, Order(verdict="grouped", message=message)
    if not log.testable:
        message = f"The log has too few {items}, or too few repeats, to test whether its order matters."
        return fitted, Order(verdict="too_short", message=message)

    check = _time_check(arrivals, log.table, context.options) if log.matters or not context.brief else None
    if log.matters and check and _far_off(check):
        fitted = replace(fitted, erratic=True)
    real, expected = log.late
    order = Order(
        verdict="matters" if log.matters else "as_shuffled",
        message=_message(log, fitted.erratic, context),
        used=log.matters,
        p_value=log.p_value,
        late_discoveries=round(real),
        late_expected=expected,
        erratic=fitted.erratic,
    )
    if log.matters:
        context.note("erratic_log" if fitted.erratic else "order_matters", order.message)
        order.ignoring_order = replace(fitted, log=None).predictions(context.additional(fitted.posterior.n))
    if not context.brief:
        order.curve, order.check = _curve(log), check
    return fitted, order


def _far_off(check: HoldOut) -> bool:
    return not check.held and abs(np.log((check.interval.estimate + 5) / (check.truth + 5))) > np.log(2)


def _curve(log: Log) -> DiscoveryCurve:
    items = np.arange(CURVE_POINTS + 1) * log.table.n // CURVE_POINTS
    return DiscoveryCurve(
        items=items.tolist(), real=log.real(items).tolist(), shuffled=log.shuffled(items).round(2).tolist()
    )


def _message(log: Log, erratic: bool, context: Context) -> str:
    categories, (real, expected) = context.categories, log.late
    if not log.matters:
        return f"New {categories} came as they would in a shuffled log, so the order does not change the forecast."
    if erratic:
        return (
            f"This log cannot be forecast closely: new {categories} came in bursts or at a changing pace, "
            "and nothing in it says when that will happen again. Go by the wide range, not the estimate."
        )
    found = (
        f"Order matters in this log: its second half brought {real:,.0f} new {categories}, "
        f"where a shuffled log would bring about {about_count(expected)}."
    )
    if log.lasting == 0:
        return f"{found} A gap this small tends to fade, so it widens the range and leaves the estimate alone."
    return f"{found} The forecast follows the real discovery curve, and assumes that this trend goes on."


def _time_check(arrivals: Integers, table: FrequencyTable, options: Options) -> HoldOut:
    """Forecast the second half of a log, whose table is given, from its first."""
    start = arrivals[: (arrivals.size + 1) // 2]
    return hold_out(
        "time", Sample("", FrequencyTable.from_counts(np.bincount(start)), Timeline.of(start)), table, options
    )
