"""The forecast of one sample, with its cut-off and its order taken into account."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from unseen.analysis.context import Context
from unseen.analysis.forecast.result import ForecastPrediction, count_interval, coverage_interval
from unseen.data import Sample
from unseen.stats.forecast.order import Log, category_totals
from unseen.stats.forecast.posterior import Posterior, posteriors, projections
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Forecaster:
    posterior: Posterior
    level: float
    # None unless the sample is a log.
    log: Log | None = None
    # The share of further items that are draws. The others are wasted, as optical duplicates are.
    useful: float = 1

    def projection(self, additional: ArrayLike) -> Projection:
        return project_each([self], [additional])[0]

    def predictions(self, additional: list[int]) -> list[ForecastPrediction]:
        projection = self.projection(additional)
        return [
            ForecastPrediction(additional=size, new_categories=count_interval(new), coverage=coverage_interval(chance))
            for size, new, chance in zip(additional, projection.new.T, projection.chance.T, strict=True)
        ]


def forecaster(sample: Sample, context: Context) -> Forecaster:
    return forecasters([sample], [context])[0]


def forecasters(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecaster]:
    """Many samples fitted at once, each with the numbers that it would get alone."""
    fits, found = posteriors([each.table for each in samples], [each.min_count for each in contexts]), []
    for sample, context, fit in zip(samples, contexts, fits, strict=True):
        timeline, useful = trusted_timeline(sample, context), fit.table.n / sample.effort
        found.append(Forecaster(fit, context.options.level, Log.of(timeline) if timeline else None, useful))
    return found


def project_each(fitted: Sequence[Forecaster], additional: Sequence[ArrayLike]) -> list[Projection]:
    """Each at its own sizes, and all at one level.

    They are worked out beside the fixed grid, so that limits asked for apart still never fall.
    """
    if not fitted:
        return []
    asked = [np.asarray(sizes, dtype=float) for sizes in additional]
    grids = [np.union1d(size_grid(each.posterior.n), sizes) for each, sizes in zip(fitted, asked, strict=True)]
    draws = [grid * each.useful for each, grid in zip(fitted, grids, strict=True)]
    shuffled, found = projections([each.posterior for each in fitted], draws, fitted[0].level), []
    for each, drawn, grid, sizes in zip(fitted, shuffled, grids, asked, strict=True):
        projection = each.log.follow(drawn, each.level) if each.log and each.log.trust else drawn
        found.append(replace(projection, additional=grid, chance=projection.chance * each.useful).tidy().pick(sizes))
    return found


def trusted_timeline(sample: Sample, context: Context) -> Timeline | None:
    """A log without the categories that are distrusted."""
    if (timeline := sample.timeline) is None or context.min_count == 1:
        return timeline
    return timeline.select(category_totals(timeline)[timeline.category] >= context.min_count)
