"""The forecast of one sample, with its cut-off and its order taken into account."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unseen.analysis.context import Context
from unseen.analysis.forecast.prediction import ForecastPrediction, count_interval, coverage_interval
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.forecast.cutoff import Cutoff, find_cutoff
from unseen.stats.forecast.order import ERRATIC_PATCHINESS, Log, is_grouped
from unseen.stats.forecast.outlook import Outlook, size_grid
from unseen.stats.forecast.posterior import Posterior, posterior
from unseen.stats.table import Integers


@dataclass(frozen=True, eq=False)
class Headline:
    posterior: Posterior
    cutoff: Cutoff
    level: float
    # None unless the sample is a log in order of arrival.
    log: Log | None = None
    erratic: bool = False

    def outlook(self, additional: ArrayLike) -> Outlook:
        """Worked out beside the fixed grid, so that limits asked for apart still never fall."""
        sizes = np.union1d(size_grid(self.posterior.n), np.asarray(additional, dtype=float))
        outlook = self.posterior.outlook(sizes, self.level)
        if self.log and self.log.matters:
            outlook = self.log.follow(outlook, self.posterior.n, self.level, self.erratic)
        return outlook.tidy().pick(np.asarray(additional, dtype=float))

    def predictions(self, additional: list[int]) -> list[ForecastPrediction]:
        outlook = self.outlook(additional)
        return [
            ForecastPrediction(additional=size, new_categories=count_interval(new), coverage=coverage_interval(chance))
            for size, new, chance in zip(additional, outlook.new.T, outlook.chance.T, strict=True)
        ]


def headline(sample: Sample, context: Context) -> Headline:
    """Raises NoEstimate where the cut-off leaves nothing to forecast from."""
    options = context.options
    cutoff = chosen_cutoff(sample, options)
    arrivals = trusted_arrivals(sample, options)
    fitted = posterior(sample.table, cutoff.min_count)
    if arrivals is None:
        return Headline(fitted, cutoff, options.level)
    log = Log.of(arrivals)
    if is_grouped(arrivals, log.table.k):
        return Headline(fitted, cutoff, options.level)
    return Headline(fitted, cutoff, options.level, log, erratic=log.matters and log.patchiness > ERRATIC_PATCHINESS)


def chosen_cutoff(sample: Sample, options: Options) -> Cutoff:
    """The data's own verdict, with the user's `min_count` in place of the detected one."""
    # Bursts make singletons scarce in a log, where only their absence points to a filter.
    raw_log = sample.timeline is not None and sample.table.seen(1)
    found = Cutoff("unfiltered", 1) if raw_log else find_cutoff(sample.table)
    return Cutoff(found.verdict, options.min_count or found.min_count)


def trusted_arrivals(sample: Sample, options: Options) -> Integers | None:
    """A log without the categories that the user distrusts."""
    if sample.timeline is None:
        return None
    arrivals = np.repeat(sample.timeline.category, sample.timeline.count)
    return np.asarray(arrivals[np.bincount(arrivals)[arrivals] >= (options.min_count or 1)])
