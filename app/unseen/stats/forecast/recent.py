"""What a log's own recent past says of its near future: its errors in items or in days, and its pace."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unseen.stats.forecast.projection import Projection
from unseen.stats.intervals import enclosing, normal_quantile
from unseen.stats.table import Floats, Integers
from unseen.stats.timeline import Timeline

# Counts are compared on the scale ln(count + CUSHION), where 0 against 1 is a small error.
CUSHION = 5
# Past periods are as long as the one forecast, but at most this share of the log.
MOST_PERIODS, LONGEST_PERIOD = 40, 1 / 8
# In this first share of a log nearly all is new, which says nothing of later errors.
OPENING = 0.1
# Each past period has this share of the say of the next: in the running mean, and among that mean's errors.
MEAN_MEMORY, ERROR_MEMORY = 0.75, 0.9
# The log's own errors set the limits up to the first multiple of its length, and have no say from the second.
OWN_REACH = 1 / 4, 1
# The pace is that of a typical one of about this many periods. How far it may change shows in fewer and longer ones.
SHORT_PERIODS, LONG_PERIODS = 32, 8
# The pace to come is in doubt by this much on the log scale, however steady it has been.
LEAST_DOUBT = 0.2
# A gap cuts off stray dates if it is so many days long, so many times any gap among the central dates, and would at
# their pace have held so many times the items beyond it.
STRAY_DAYS, STRAY_GAPS, STRAY_ITEMS = 14, 3, 20


@dataclass(frozen=True)
class Rule:
    """The tuned constants. `python -m benchmarks.forecasts.logs --tune` cross-validates them."""

    # Weights of the excess of categories kept to one half of the log, and of those found in its last quarter.
    turnover: float = 1.5
    recent: float = 0.5
    # What the drift adds grows as this power of the log's length.
    power: float = 0.9
    # The shares of the shuffled forecast's lower limit, and of the drift, that the 95% lower limit counts on.
    least_shuffled: float = 0.8
    least_drift: float = 0.15
    # The 95% upper limit leaves room for a change of pace worth this many categories a doubling, or more in a drift.
    surprise: float = 100
    # The shares of the log over which a run of discoveries, and the pace of items, fade by a factor of e.
    run_memory: float = 0.08
    pace_memory: float = 0.12
    # Weights of the past errors in the variance behind the lower and the upper limit. Bursts end more often than start.
    past_below: float = 1.25
    past_above: float = 0.4
    # The variance of a burst with no precedent, as far ahead as the log is long.
    unforeseen: float = 0.15


RULE = Rule()


@dataclass(frozen=True, eq=False)
class History:
    """A running total at rising positions, from 0 to the log's length. It is straight in between."""

    positions: Floats
    totals: Floats

    @property
    def length(self) -> float:
        return float(self.positions[-1])

    def until(self, end: float) -> "History":
        before = self.positions < end
        total = np.interp(end, self.positions, self.totals)
        return History(np.append(self.positions[before], end), np.append(self.totals[before], total))

    def periods(self, lengths: Floats | float, count: int) -> Floats:
        """What each of the last so many periods brought, the latest first."""
        ends = self.length - np.multiply.outer(lengths, np.arange(count + 1))
        return -np.diff(np.interp(ends, self.positions, self.totals))

    def running_mean(self, lengths: Floats) -> tuple[Floats, Floats]:
        """What a running mean expects of the next period of each length, and its mean squared error on past ones."""
        past, age = np.minimum(lengths, LONGEST_PERIOD * self.length), np.arange(MOST_PERIODS)
        logs = np.log(self.periods(past, MOST_PERIODS) + CUSHION)
        known = np.outer(past, age + 1) <= (1 - OPENING) * self.length
        earlier = np.tril(MEAN_MEMORY ** np.abs(age[:, None] - age))
        means = (known * logs) @ earlier / np.maximum(known @ earlier, 1e-9)
        # A mean needs two periods before the one that it forecasts.
        errors, weights = logs[:, :-2] - means[:, 1:-1], known[:, 2:] * ERROR_MEMORY ** age[:-2]
        expected = (np.exp(means[:, 0]) - CUSHION) * np.maximum(lengths / (LONGEST_PERIOD * self.length), 1)
        return expected, np.average(errors**2, axis=1, weights=weights)

    def limits(self, band: Floats, lengths: Floats, ends: Floats, level: float, rule: Rule = RULE) -> Floats:
        """A band for periods of these lengths that end so far ahead, with the log's own limits where they are near."""
        reach, (expected, past) = np.maximum(ends / self.length, 1e-12), self.running_mean(lengths)
        # A lull may end, so the upper limit starts from the running mean where that is above the estimate.
        centres = np.array([band[0], np.maximum(band[0], expected)])
        counting, unforeseen = (centres + 0.5) / (centres + CUSHION) ** 2, rule.unforeseen * np.sqrt(reach)
        variances = counting + np.array([rule.past_below * past + unforeseen / 4, rule.past_above * past + unforeseen])
        own = np.log(centres + CUSHION) + normal_quantile(level) * np.sqrt(variances) * [[-1], [1]]
        say = np.interp(np.log(reach), np.log(OWN_REACH), (1, 0)) * (ends > 0)
        limits = np.exp(say * own + (1 - say) * np.log(band[1:] + CUSHION)) - CUSHION
        return enclosing(np.vstack([band[0], np.where(say > 0, limits, band[1:])]))


@dataclass(frozen=True, eq=False)
class Pace:
    """How fast dated records come, which turns a forecast in items into one in days."""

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
        strays = dict(zip(map(str, stray_days), map(int, np.bincount(day_of, items[~kept])), strict=True))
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

    def in_days(self, by_items: Projection, days: Floats, rule: Rule = RULE) -> Projection:
        """The forecast for the items that these rising days will bring. The chance becomes new categories a day."""
        per_day, rows = self.per_day(by_items.level, rule), np.arange(3)
        at_paces = by_items.at(np.outer(per_day, days).ravel())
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
