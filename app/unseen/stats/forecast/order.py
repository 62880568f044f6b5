"""How the order of a log moves the forecast away from that of its counts alone.

A log that drifts keeps more categories to one stretch of time than a shuffled log would. That excess goes on coming,
on top of the shuffled forecast. A recent run or lull of discoveries goes on for a while too. Every figure here is a
mean over the orders of the items that share a step.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from unseen.stats.forecast.projection import Projection
from unseen.stats.forecast.recent import RULE, History, Rule
from unseen.stats.hypergeometric import log_chance_of_none
from unseen.stats.intervals import enclosing, normal_quantile
from unseen.stats.table import Floats, FrequencyTable, Integers
from unseen.stats.timeline import Timeline

BLOCKS = 32
# The order counts for nothing at the first of each pair, and in full from the second.
ITEMS, REPEATS, INTERLEAVED = (50, 150), (0, 10), (0.05, 0.25)


@dataclass(frozen=True, eq=False)
class Discoveries:
    """A row is so many `categories` first seen among the items from `start` to `end`, `count` times each."""

    start: Integers
    end: Integers
    count: Integers
    categories: Integers

    @classmethod
    def of(cls, start: Integers, end: Integers, count: Integers) -> Self:
        """From one row a category."""
        order = np.lexsort((count, start))
        start, end, count = start[order], end[order], count[order]
        rows = np.flatnonzero(np.diff(start, prepend=-1) | np.diff(count, prepend=0))
        return cls(start[rows], end[rows], count[rows], np.diff(rows, append=start.size))

    def among(self, items: Integers) -> Floats:
        """The categories expected among the first so many items."""
        passed, begun = np.searchsorted(self.end, items, "right"), np.searchsorted(self.start, items)
        found = np.append(0.0, self.categories.cumsum())[passed]
        inside = np.flatnonzero(passed < begun)
        for first in np.unique(passed[inside]):
            sizes = inside[passed[inside] == first]
            rows, start = slice(first, begun[sizes[0]]), self.start[first]
            drawn = (items[sizes, None] - start).astype(float)
            absent = log_chance_of_none(int(self.end[first] - start), self.count[rows].astype(float), drawn)
            found[sizes] -= np.expm1(absent) @ self.categories[rows]
        return found

    def history(self, items: int) -> History:
        positions, so_far = np.unique(np.r_[0, self.start, self.end, items]), np.r_[0.0, self.categories.cumsum()]
        return History(positions.astype(float), so_far[self.end.searchsorted(positions, "right")])


@dataclass(frozen=True, eq=False)
class Log:
    timeline: Timeline
    table: FrequencyTable
    forwards: Discoveries
    # The same, read from the end.
    backwards: Discoveries
    # The chance that two items are at different steps.
    resolution: float
    # The share of repeated categories in whose course another began or ended. It is 0 in a sorted list.
    interleaved: float

    @classmethod
    def of(cls, timeline: Timeline) -> Self:
        category, count = timeline.category, timeline.count
        opens = np.diff(timeline.step, prepend=timeline.step[0] - 1) > 0
        step = opens.cumsum() - 1
        edges = np.append(0, np.add.reduceat(count, np.flatnonzero(opens), dtype=np.int64).cumsum())
        totals, n = timeline.totals(), edges[-1]
        seen = totals > 0

        def extreme(pick: np.ufunc, start: int) -> tuple[Integers, Integers]:
            """Each category's first or last step, and its count there."""
            steps = np.full(totals.size, start)
            pick.at(steps, category, step)
            there = step == steps[category]
            return steps[seen], np.bincount(category[there], count[there], totals.size)[seen].astype(np.int64)

        (first, first_count), (last, last_count) = extreme(np.minimum, step[-1]), extreme(np.maximum, 0)
        ends, repeated = np.sort(np.r_[first, last]), totals[seen] > 1
        crossed = np.searchsorted(ends, last[repeated]) > np.searchsorted(ends, first[repeated], "right")
        return cls(
            timeline,
            FrequencyTable.from_counts(totals),
            Discoveries.of(edges[first], edges[first + 1], first_count),
            Discoveries.of(n - edges[last + 1], n - edges[last], last_count),
            resolution=float(1 - ((np.diff(edges) / n) ** 2).sum()),
            # Dates are an order, however the labels fall.
            interleaved=float(crossed.mean()) if timeline.dates is None and crossed.size else 1.0,
        )

    @property
    def grouped(self) -> bool:
        return self.interleaved <= INTERLEAVED[0]

    @cached_property
    def trust(self) -> float:
        """How far the order counts, from 0 to 1. It fades out in short logs and in lists that are nearly sorted."""
        n, k = self.table.n, self.table.k
        ramps = ((n, ITEMS), (n - k, REPEATS), (self.interleaved, INTERLEAVED))
        return min(float(np.interp(value, ends, (0, 1))) for value, ends in ramps) if self.resolution else 0.0

    def real(self, items: Integers) -> Floats:
        """Categories among the first so many items."""
        return self.forwards.among(items)

    def shuffled(self, items: Integers) -> Floats:
        """The same, expected in a random order."""
        return (1 - self._absent(items)) @ self.table.f

    def _absent(self, items: Integers) -> Floats:
        """The chance that a category of count j is not among the first h items: C(n - h, j) / C(n, j)."""
        return np.exp(log_chance_of_none(self.table.n, self.table.j, items[:, None].astype(float)))

    @cached_property
    def _blocks(self) -> tuple[Integers, Floats, Floats]:
        """The ends of equal blocks, the categories still to come at each, and each count's chance to be among them."""
        ends = np.arange(BLOCKS + 1) * self.table.n // BLOCKS
        return ends, self.table.k - self.real(ends), self._absent(ends)

    def late(self, parts: int) -> "Excess":
        """Categories first seen in the last of so many equal parts."""
        table, block = self.table, BLOCKS - BLOCKS // parts
        _, to_come, absent = self._blocks
        chance = absent[block]
        # The part holds a fixed number of items, which takes the second term off the variance.
        variance = table.f @ (chance * (1 - chance)) - (parts - 1) * (table.f @ (table.j * chance)) ** 2 / table.n
        return Excess(float(to_come[block]), float(table.f @ chance), max(float(variance), 0))

    @cached_property
    def turnover(self) -> "Excess":
        """Categories seen in one half only."""
        ends, to_come, absent = self._blocks
        half = BLOCKS // 2
        (in_second,) = self.backwards.among(ends[half : half + 1])
        chance, f = np.minimum(2 * absent[half], 1), self.table.f
        real = float(to_come[half] + self.table.k - in_second)
        return Excess(real, float(f @ (2 * absent[half])), float(f @ (chance * (1 - chance))))

    @property
    def p_value(self) -> float:
        """Bonferroni's bound on three tests against shuffling: turnover, and the last half's and quarter's finds."""
        return min(1, 3 * min(excess.p_value for excess in (self.turnover, self.late(2), self.late(4))))

    @property
    def patchiness(self) -> float:
        """The relative deviation of late blocks from a smooth curve, beyond what chance would readily give."""
        _, to_come, absent = self._blocks
        real, expected = (-np.diff(curve[BLOCKS // 2 :: 2]) for curve in (to_come, absent @ self.table.f))
        smooth = (expected + 1e-9) * (real.sum() + 1) / (expected + 1e-9).sum()
        return float(np.sqrt(max(((real - smooth) ** 2 - 2 * smooth).sum(), 0) / (smooth @ smooth)))

    def drift(self, rule: Rule = RULE) -> float:
        """Discoveries beyond the shuffled forecast, at today's rate, in as many items again.

        A closed population that merely comes in clumps has an excess too, but most of it is seen in both halves.
        """
        excess = rule.turnover * max(self.turnover.firm, 0) + rule.recent * 4 * max(self.late(4).firm, 0)
        return float(self.trust * excess * np.sqrt((self.turnover.real + 1) / (self.table.k + 1)))

    def follow(self, shuffled: Projection, rule: Rule = RULE) -> Projection:
        """The forecast for the rest of this log, given that for further random draws at sizes that rise from 0."""
        drifting, sizes = self._with_drift(shuffled, rule).tidy(), shuffled.additional
        memory = rule.run_memory * self.table.n
        # Without its singletons, any log would seem to end in a lull.
        run = self.trust * self._run(drifting.chance[0, 0], memory) if self.table.seen(1) else 0
        new, chance = drifting.new, drifting.chance
        new[0] -= run * memory * np.expm1(-sizes / memory)
        chance[0] += run * np.exp(-sizes / memory)
        new, chance = enclosing(new), enclosing(chance, 1)
        # Past errors foretell those of dated records. For other logs they did worse than the limits of the drift.
        if self.timeline.dates is not None:
            history = self.forwards.history(self.table.n)
            new += self.trust * (history.limits(new, sizes, sizes, shuffled.level, rule) - new)
        return replace(shuffled, new=np.maximum.accumulate(enclosing(new, sizes), axis=1), chance=chance)

    def _run(self, chance: float, memory: float) -> float:
        """How far the chance of a discovery has lately been above this one, or below it."""
        ends, to_come, absent = self._blocks
        weights, shuffled = np.exp((ends[1:] - ends[-1]) / memory), -np.diff(absent @ self.table.f) + 1e-12
        # Earlier items had more to find, so each block counts as the items that would find as much now.
        exposure = weights @ shuffled / shuffled[-1] * (ends[-1] - ends[-2])
        real, expected = weights @ -np.diff(to_come), chance * exposure
        return float(Excess(real, expected, max(real, expected) * (weights @ weights) / weights.sum()).firm / exposure)

    def _with_drift(self, shuffled: Projection, rule: Rule) -> Projection:
        n, k, drift, second, last = self.table.n, self.table.k, self.drift(rule), self.late(2), self.late(8)
        # A slight shortfall of late discoveries says nothing, and a log that has dried up stays dry.
        shortfall = self.trust * max(-second.firm, 0) / (second.expected + 1)
        kept = (1 - shortfall) ** shortfall
        doubt = self.trust * self.resolution * normal_quantile(shuffled.level) / normal_quantile(0.95)
        lull = min(1, (last.real + 1) / (last.expected + drift / 8 + 1)) ** doubt
        # A log of a handful of categories seldom has many in store.
        surprise = rule.surprise * (drift + 1) ** 0.25 * k / (k + 20) * doubt**3
        scale = np.array([[kept], [kept * lull * rule.least_shuffled**doubt], [1]])
        added = np.array([[drift], [drift * lull * rule.least_drift**doubt], [drift + surprise]])
        length = 1 + shuffled.additional / n
        return replace(
            shuffled,
            new=scale * shuffled.new + added * (length**rule.power - 1) / rule.power,
            chance=scale * shuffled.chance + added * length ** (rule.power - 1) / n,
        )


@dataclass(frozen=True)
class Excess:
    """A number of categories in the log, beside its mean and variance over shuffles."""

    real: float
    expected: float
    variance: float

    @property
    def firm(self) -> float:
        """The gap, shrunk towards 0 as far as chance could have made it."""
        gap = self.real - self.expected
        return gap**3 / (gap**2 + self.variance + 1e-9)

    @property
    def p_value(self) -> float:
        return float(2 * special.ndtr((1 - abs(self.real - self.expected)) / np.sqrt(max(self.variance, 0.25))))
