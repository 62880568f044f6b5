"""How fast dated records come, which turns a forecast in items into one in days."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unseen.stats.forecast.projection import Projection
from unseen.stats.forecast.recent import CUSHION, RULE, History, Rule
from unseen.stats.intervals import normal_quantile
from unseen.stats.table import Floats, Integers
from unseen.stats.timeline import Timeline

# The pace is that of a typical one of about this many periods. How far it may change shows in fewer and longer ones.
SHORT_PERIODS, LONG_PERIODS = 32, 8
# The pace to come is in doubt by this much on the log scale, however steady it has been.
LEAST_DOUBT = 0.2
# A gap cuts off stray dates if it is so many days long, so many times any gap among the central dates, and would at
# their pace have held so many times the items beyond it.
STRAY_DAYS, STRAY_GAPS, STRAY_ITEMS = 14, 3, 20


@dataclass(frozen=True, eq=False)
class Pace:
    # The moments that have records, in days from the start. The first stands for as long as the usual gap.
    days: Floats
    # The timeline's entries up to each.
    entries: Integers
    items: History
    discoveries: History
    first: np.datetime64
    gap: float
    # The items of each day that lies far from the rest, such as 1970 for a missing date. Those are not in the span.
    strays: dict[str, int]

    @classmethod
    def of(cls, timeline: Timeline | None) -> Self | None:
        """None without two dates."""
        if timeline is None or timeline.dates is None or timeline.step[0] == timeline.step[-1]:
            return None
        entries = np.flatnonzero(np.diff(timeline.step, append=timeline.step[-1] + 1)) + 1
        dates = timeline.dates[timeline.step[entries - 1]]
        items = np.add.reduceat(timeline.count, np.r_[0, entries[:-1]], dtype=float)
        firsts = np.full(timeline.category.max() + 1, entries[-1])
        np.minimum.at(firsts, timeline.category, np.arange(entries[-1]))
        new = np.bincount(entries.searchsorted(firsts, "right"), minlength=entries.size)[: entries.size]

        kept = _without_strays((dates - dates[0]) / np.timedelta64(1, "D"), items)
        stray_days, day_of = np.unique(dates[~kept].astype("M8[D]"), return_inverse=True)
        strays = {
            str(day): int(count) for day, count in zip(stray_days, np.bincount(day_of, items[~kept]), strict=True)
        }
        days = (dates[kept] - dates[kept][0]) / np.timedelta64(1, "D")
        gap = float(np.median(np.diff(days)))
        # A date's records are spread over the usual gap before it, so that a longer gap stays empty.
        positions = np.column_stack([np.maximum(days, np.r_[0, days[:-1] + gap]), days + gap]).ravel()
        totals = (History(positions, np.r_[0, each[kept].cumsum()].repeat(2)[1:-1]) for each in (items, new))
        return cls(days + gap, entries[kept], next(totals), next(totals), dates[kept][0], gap, strays)

    @property
    def span(self) -> float:
        return self.items.length

    def date(self, day: float) -> np.datetime64:
        return self.first + np.timedelta64(round((day - self.gap) * 86400), "s")

    def entries_by(self, day: float) -> int:
        """The entries dated up to then, that moment included."""
        steps = int(np.searchsorted(self.days, day + 1e-7))
        return int(self.entries[steps - 1]) if steps else 0

    def until(self, day: float) -> Self:
        """The pace as it was known then."""
        return replace(self, items=self.items.until(day), discoveries=self.discoveries.until(day))

    def per_day(self, level: float, rule: Rule = RULE) -> Floats:
        """Items a day, with the paces at which to read the forecast's far limits."""
        # Whole weeks or days, so that weekends and nights fall evenly.
        unit = max(self.gap, 7 if self.span >= 14 else 1 if self.span >= 2 else 0)
        length = unit * max(round(self.span / SHORT_PERIODS / unit), 1)
        items, weights = self._recent(length, rule)
        # Between the mean and the geometric mean, so that neither one burst nor an empty period rules it.
        cushion = CUSHION + weights @ items / 4
        typical = max(float(np.exp(weights @ np.log(items + cushion)) - cushion), 1e-9) / length
        items, weights = self._recent(self.span / LONG_PERIODS, rule)
        doubt = np.sqrt(np.log1p(weights @ (items / (weights @ items) - 1) ** 2) + LEAST_DOUBT**2)
        return np.asarray(typical * np.exp(normal_quantile(level) * doubt * np.array([0, -1, 1])))

    def in_days(self, by_items: Projection, days: Floats, per_day: Floats, rule: Rule = RULE) -> Projection:
        """The forecast for the items that these rising days will bring. The chance becomes new categories a day."""
        at_paces, rows = by_items.at(np.outer(per_day, days).ravel()), np.arange(3)
        new, chance = (band.reshape(3, 3, -1)[rows, rows] for band in (at_paces.new, at_paces.chance))
        new, rate = self.discoveries.limits(new, days, days, by_items.level, rule), chance * per_day[:, None]
        rate = np.array([rate[0], rate.min(axis=0), rate.max(axis=0)])
        return Projection(days, np.maximum.accumulate(new, axis=1), rate, in_units=True, level=by_items.level)

    def _recent(self, length: float, rule: Rule) -> tuple[Floats, Floats]:
        """The items of past periods, and their weights."""
        items = self.items.periods(length, int(self.span / length + 1e-9))
        weights = np.exp(-np.arange(items.size) * length / (rule.pace_memory * self.span))
        return items, weights / weights.sum()


def _without_strays(days: Floats, items: Floats) -> np.ndarray:
    gaps, so_far, outer = np.diff(days), items.cumsum(), max(days.size // 10, 1)
    # The central dates run from `low` to `high`. Of three, they are the closer two.
    low, high = (outer, gaps.size - outer) if days.size > 3 else (gaps.argmin(), gaps.argmin() + 1)
    per_day = (so_far[high] - so_far[low]) / (days[high] - days[low])
    beyond = np.where(np.arange(gaps.size) < low, so_far[:-1], so_far[-1] - so_far[:-1])
    cuts = (gaps >= STRAY_DAYS) & (gaps > STRAY_GAPS * gaps[low:high].max()) & (gaps * per_day > STRAY_ITEMS * beyond)
    stretch = np.r_[0, cuts.cumsum()]
    return np.asarray(stretch == stretch[low])
