"""What the order of a log says, as a result and in words."""

from dataclasses import replace

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.check import time_check
from unseen.analysis.forecast.headline import Headline
from unseen.analysis.forecast.result import DiscoveryCurve, HoldOut, Order
from unseen.analysis.rounding import about_count
from unseen.stats.forecast.order import Log
from unseen.stats.table import Integers

CURVE_POINTS = 100


def examine_order(fitted: Headline, arrivals: Integers, context: Context) -> tuple[Headline, Order]:
    """The account of a log, and its forecast, which is widened if it could not foresee the log's own second half."""
    log, items, categories = fitted.log, context.items, context.categories
    if log is None:
        message = f"The list is sorted or grouped by label, so its order says nothing about when {categories} came."
        return fitted, Order(verdict="grouped", message=message)
    if not log.testable:
        message = f"The log has too few {items}, or too few repeats, to test whether its order matters."
        return fitted, Order(verdict="too_short", message=message)

    check = time_check(arrivals, log.table, context.options) if log.matters or not context.brief else None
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
