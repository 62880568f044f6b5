"""The `forecast` part."""

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.cautions import filtering_of
from unseen.analysis.forecast.check import random_check
from unseen.analysis.forecast.headline import Headline, headline
from unseen.analysis.forecast.methods import other_forecasts
from unseen.analysis.forecast.order import examine_order
from unseen.analysis.forecast.planner import TESTED_MULTIPLE, plan
from unseen.analysis.forecast.prediction import StoredFit
from unseen.analysis.forecast.result import Forecast, ForecastCurve
from unseen.analysis.options import Questions
from unseen.data import Sample
from unseen.results import Band, plotted
from unseen.stats.forecast.outlook import size_grid
from unseen.stats.intervals import whole_limits
from unseen.stats.table import FrequencyTable

# Multiples of the sample: close enough up to 4 for a linear axis, then even on a logarithmic one.
CURVE = np.r_[0, 0.01, 0.02, np.arange(1, 20) / 20, np.arange(10, 41) / 10, np.geomspace(4, 1000, 40)]
BRIEF_CURVE = np.array([0, 0.25, 0.5, 1, 2, 3, 4, 10, 100, 1000])


def run(sample: Sample, context: Context) -> Forecast:
    table, options = sample.table, context.options
    fitted, order = examine_order(headline(sample, context), sample, context)
    additional = context.additional(table.n)
    now, *predictions = fitted.predictions([0, *additional])
    if max(additional) > TESTED_MULTIPLE * table.n:
        context.note(
            "far_forecast",
            f"Past {TESTED_MULTIPLE} times the sample the forecast is untested on real data. Take it as a rough guide.",
        )
    forecast = Forecast(
        predictions=predictions,
        coverage=now.coverage,
        curve=_curve(fitted, table, context.brief),
        order=order,
        filtering=filtering_of(fitted, table, context),
        fit=_stored_fit(fitted, table, context),
    )
    if not context.brief and fitted.cutoff.min_count == 1:
        forecast.check, forecast.far_check = (random_check(table, share, options) for share in (1 / 2, 1 / 5))
    if any(getattr(options, question) not in (None, []) for question in Questions.model_fields):
        forecast.plan = plan(forecast, options)
    return forecast


def _curve(fitted: Headline, table: FrequencyTable, brief: bool) -> ForecastCurve:
    sizes = np.unique(np.round(table.n * (BRIEF_CURVE if brief else CURVE)))
    # Not rounded: the sentences read the forecast for a doubling off this curve.
    estimate, lower, upper = whole_limits(fitted.outlook(sizes).new).tolist()
    return ForecastCurve(
        additional=sizes.tolist(),
        new_categories=Band(estimate=estimate, lower=lower, upper=upper),
        others={} if brief else other_forecasts(table, sizes),
    )


def _stored_fit(fitted: Headline, table: FrequencyTable, context: Context) -> StoredFit:
    outlook = fitted.outlook(plotted(size_grid(table.n)))
    return StoredFit(
        n=table.n,
        k=table.k,
        items=context.items,
        categories=context.categories,
        additional=outlook.additional.tolist(),
        new_categories=Band.rounded(*outlook.new),
        discovery_chance=Band.rounded(*outlook.chance),
    )
