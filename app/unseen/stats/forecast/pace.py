"""How fast dated records come, which turns a forecast in items into one in days."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from unseen.stats.forecast.projection import Projection
from unseen.stats.intervals import normal_quantile
from unseen.stats.table import Floats, Integers
from unseen.stats.timeline import Timeline

PERIODS = 8
# Each period has this share of the say of the one after it.
MEMORY = 0.5
# The pace to come is in doubt by this much on the log scale, however steady it has been.
LEAST_DOUBT = 0.2
# Up to this share of the items at each end are strays, if they lie this many times the others' span away from them.
STRAY_SHARE, STRAY_DISTANCE, LEAST_FOR_STRAYS = 0.01, 3, 20


@dataclass(frozen=True, eq=False)
class Pace:
    # The moments that have records, in days from the start. The first stands for as long as the usual gap.
    days: Floats
    # The items so far at each, and the entries of the timeline.
    items: Floats
    entries: Integers
    first: np.datetime64
    gap: float
    # Moments so far from the rest, such as 1970 for a missing date, that they are left out of the span.
    strays: int

    @classmethod
    def of(cls, timeline: Timeline | None) -> Self | None:
        """None without two dates."""
        if timeline is None or timeline.dates is None or timeline.step[0] == timeline.step[-1]:
            return None
        last_of_step = np.flatnonzero(np.diff(timeline.step, append=timeline.step[-1] + 1))
        dates = timeline.dates[timeline.step[last_of_step]]
        items = timeline.count.cumsum(dtype=float)[last_of_step]
        kept = _without_strays((dates - dates[0]) / np.timedelta64(1, "D"), items)
        days = (dates[kept] - dates[kept][0]) / np.timedelta64(1, "D")
        gap = float(np.median(np.diff(days)))
        return cls(days + gap, items[kept], last_of_step[kept] + 1, dates[kept][0], gap, dates.size - days.size)

    @property
    def span(self) -> float:
        return float(self.days[-1])

    def date(self, day: float) -> np.datetime64:
        return self.first + np.timedelta64(round((day - self.gap) * 86400), "s")

    def entries_by(self, day: float) -> int:
        """The entries dated up to then, that moment included."""
        steps = int(np.searchsorted(self.days, day + 1e-7))
        return int(self.entries[steps - 1]) if steps else 0

    def per_day(self, level: float, until: float | None = None) -> Floats:
        """Items a day from some day on, with the paces at which to read the forecast's limits."""
        until = until or self.span
        past = self.days < until + 1e-7
        so_far = np.interp(np.linspace(0, until, PERIODS + 1), np.r_[0, self.days[past]], np.r_[0, self.items[past]])
        periods, weights = np.diff(so_far), MEMORY ** np.arange(PERIODS)[::-1]
        mean = np.average(periods, weights=weights)
        variation = np.average((periods / mean - 1) ** 2, weights=weights)
        doubt = normal_quantile(level) * np.sqrt(np.log1p(variation) + LEAST_DOUBT**2)
        return np.asarray(mean * PERIODS / until * np.exp([0, -doubt, doubt]))


def _without_strays(days: Floats, items: Floats) -> slice:
    few = max(STRAY_SHARE * items[-1], 1)
    early, late = days[np.searchsorted(items, [few + 0.5, items[-1] - few]).clip(max=days.size - 1)]
    if items[-1] < LEAST_FOR_STRAYS or early >= late:
        return slice(None)
    reach = STRAY_DISTANCE * (late - early)
    return slice(int(np.searchsorted(days, early - reach)), int(np.searchsorted(days, late + reach, "right")))


def in_days(by_items: Projection, days: Floats, per_day: Floats) -> Projection:
    """From a forecast at the sizes `np.outer(per_day, days)`. The chance becomes new categories a day."""
    rows = np.arange(3)
    new, chance = (band.reshape(3, 3, -1)[rows, rows] for band in (by_items.new, by_items.chance))
    rate = chance * per_day[:, None]
    return Projection(days, new, np.array([rate[0], rate.min(axis=0), rate.max(axis=0)]))
