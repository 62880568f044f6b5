"""What a log's own recent past says of its near future, in items or in days."""

from dataclasses import dataclass

import numpy as np

from unseen.stats.intervals import enclosing, normal_quantile
from unseen.stats.table import Floats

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
