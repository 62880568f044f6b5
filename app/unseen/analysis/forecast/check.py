"""Hiding part of the user's own sample, and forecasting it back."""

from typing import Literal

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.headline import headline
from unseen.analysis.forecast.methods import other_forecasts
from unseen.analysis.forecast.prediction import CheckedMethod, HoldOut, Method, count_interval
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.forecast.thinning import thin
from unseen.stats.table import FrequencyTable

LEAST_KEPT = 10


def random_check(table: FrequencyTable, share: float, options: Options) -> HoldOut | None:
    """Keep about this share of the items. None where that is too few to forecast from."""
    if share * table.n < LEAST_KEPT:
        return None
    # A little over the share, so that a half seldom falls short: plain Good-Toulmin stops at as many again.
    kept = thin(table, share * (1 + 2 / np.sqrt(table.n)), np.random.default_rng(options.seed))
    return hold_out("random", Sample("", kept), table, options) if 0 < kept.n < table.n else None


def hold_out(split: Literal["random", "time"], kept: Sample, whole: FrequencyTable, options: Options) -> HoldOut:
    hidden, truth = whole.n - kept.table.n, whole.k - kept.table.k
    # Nothing was cut off from the part that was kept.
    ours = headline(kept, Context(Options(level=options.level, min_count=1))).outlook([hidden]).new[:, 0]
    interval, others = count_interval(ours), other_forecasts(kept.table, np.array([float(hidden)]))
    forecasts: dict[Method, float | None] = {"forecast": interval.estimate}
    forecasts |= {name: value for name, (value,) in others.items()}
    methods = [
        CheckedMethod(method=name, forecast=value, error=value / truth - 1 if truth and value is not None else None)
        for name, value in forecasts.items()
    ]
    held = bool(np.floor(ours[1]) <= truth <= ours[2])
    return HoldOut(
        split=split, kept=kept.table.n, hidden=hidden, truth=truth, interval=interval, held=held, methods=methods
    )
