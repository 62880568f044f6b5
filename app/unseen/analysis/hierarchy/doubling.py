"""The product's own forecast for as many items again, of the sample and of each level above it."""

from dataclasses import dataclass, replace

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.forecast.headline import Headline, headline
from unseen.analysis.forecast.order import examine_order
from unseen.data import Sample
from unseen.results import Interval
from unseen.stats.intervals import whole_limits


@dataclass(frozen=True)
class Doubling:
    new: float
    lower: float
    upper: float
    # Now, before the further items.
    coverage: float

    @property
    def interval(self) -> Interval:
        return Interval.of(self.new, self.lower, self.upper)

    def within(self, finer: "Doubling") -> "Doubling":
        """A new genus brings a new species, so no level can gain more than the one below it."""
        limits = min(self.new, finer.new), min(self.lower, finer.lower), min(self.upper, finer.upper)
        return Doubling(*limits, coverage=max(self.coverage, finer.coverage))


def fit_quietly(sample: Sample, context: Context) -> Headline:
    """As the forecast part fits it. That part writes the notes."""
    return examine_order(headline(sample, context), sample, replace(context, notes=[], brief=True))[0]


def doubling(fitted: Headline) -> Doubling:
    outlook = fitted.outlook(np.array([0, fitted.posterior.n]))
    new, lower, upper = whole_limits(outlook.new[:, 1]).tolist()
    return Doubling(new, lower, upper, coverage=1 - float(outlook.chance[0, 0]))
