"""Whether a log finds new categories as a shuffled one would, and what follows if it does not."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from unseen.stats.forecast.outlook import Outlook
from unseen.stats.hypergeometric import log_chance_of_none
from unseen.stats.intervals import normal_quantile
from unseen.stats.table import Floats, FrequencyTable, Integers

BLOCKS = 16
CHUNK = 1 << 20
SIGNIFICANCE = 0.01
# With fewer items, or fewer repeats, the test has no power.
LEAST_ITEMS = 100
LEAST_REPEATS = 10
# Late discoveries over those expected. Below the first ratio the gap tends to fade, and above the second to last.
FADING, LASTING = 1.2, 1.5
# At the 95% level a lasting drift may turn out this many times as great, or as small.
DRIFT_RANGE = 2.5
# Patchiness that any log unlike a shuffled one is taken to have in store.
WANDER = 0.25
ERRATIC_PATCHINESS = 0.6


def is_grouped(arrivals: Integers, k: int) -> bool:
    """Whether nearly every category's items stand together, as after sorting."""
    runs = 1 + np.count_nonzero(arrivals[1:] != arrivals[:-1])
    return arrivals.size > k and bool(runs - k <= 0.05 * min(k, arrivals.size - k))


@dataclass(frozen=True, eq=False)
class Log:
    table: FrequencyTable
    # The ascending positions, from 0, at which a category came for the first time.
    discoveries: Integers

    @classmethod
    def of(cls, arrivals: Integers) -> Self:
        counts = np.bincount(arrivals)
        first = np.full(counts.size, arrivals.size)
        for start in range(0, arrivals.size, CHUNK):
            chunk = arrivals[start : start + CHUNK]
            np.minimum.at(first, chunk, np.arange(start, start + chunk.size))
        return cls(FrequencyTable.from_counts(counts), np.sort(first[counts > 0]))

    @property
    def testable(self) -> bool:
        return self.table.n >= LEAST_ITEMS and self.table.n - self.table.k >= LEAST_REPEATS

    def real(self, items: Integers) -> Integers:
        """Categories among the first so many items."""
        return np.searchsorted(self.discoveries, items)

    def shuffled(self, items: Integers) -> Floats:
        """The same, expected in a random order."""
        return (1 - self._absent(items)) @ self.table.f

    def _absent(self, items: Integers) -> Floats:
        """The chance that a category of count j is not among the first h items: C(n - h, j) / C(n, j)."""
        return np.exp(log_chance_of_none(self.table.n, self.table.j, items[:, None].astype(float)))

    @cached_property
    def blocks(self) -> tuple[Floats, Floats]:
        """Discoveries in each of the equal blocks of the log: real, and expected if shuffled."""
        ends = np.arange(BLOCKS + 1) * self.table.n // BLOCKS
        return np.diff(self.real(ends)).astype(float), np.diff(self.shuffled(ends))

    @property
    def late(self) -> tuple[float, float]:
        """Discoveries in the second half: real, and expected if shuffled."""
        real, expected = self.blocks
        return float(real[BLOCKS // 2 :].sum()), float(expected[BLOCKS // 2 :].sum())

    @property
    def late_ratio(self) -> float:
        real, expected = self.late
        return (real + 1) / (expected + 1)

    @property
    def lasting(self) -> float:
        """How much of the gap between the real and the shuffled curve is expected to last, from 0 to 1."""
        return float(np.interp(max(self.late_ratio, 1 / self.late_ratio), [FADING, LASTING], [0, 1]))

    @cached_property
    def p_value(self) -> float:
        """Bonferroni's bound on two tests: of late discoveries, and of bursts.

        With a_j the chance of absence from the first half, late discoveries have the variance
        sum f_j a_j (1 - a_j) - (sum j f_j a_j)^2 / n. Bursts are tested by chi-square on the blocks' square roots.
        """
        table, (real, expected) = self.table, self.late
        (absent,) = self._absent(np.array([table.n // 2]))
        variance = table.f @ (absent * (1 - absent)) - (table.f @ (table.j * absent)) ** 2 / table.n
        late = 2 * special.ndtr((1 - abs(real - expected)) / np.sqrt(max(variance, 0.25)))
        gaps = np.sqrt(self.blocks[0] + 0.375) - np.sqrt(self.blocks[1] + 0.375)
        return float(min(1, 2 * late, 2 * special.chdtrc(BLOCKS - 1, 4 * gaps @ gaps)))

    @property
    def matters(self) -> bool:
        return self.testable and self.p_value < SIGNIFICANCE

    @property
    def patchiness(self) -> float:
        """The relative deviation of late blocks from a smooth curve, beyond what chance would readily give."""
        real, expected = (blocks[BLOCKS // 2 :] for blocks in self.blocks)
        smooth = (expected + 1e-9) * (real.sum() + 1) / (expected + 1e-9).sum()
        return float(np.sqrt(max(((real - smooth) ** 2 - 2 * smooth).sum(), 0) / (smooth @ smooth)))

    def follow(self, shuffled: Outlook, n: int, level: float, erratic: bool) -> Outlook:
        """Move the forecast for a shuffled sample of n items towards the real discovery curve.

        Late discoveries beyond those expected go on at a steady rate, as when a catalogue grows. A shortfall scales
        the forecast down. An erratic log may fall silent, or return to the rate of its busiest block.
        """
        (real, expected), lasting, z = self.late, self.lasting, normal_quantile(level)
        drift, shortfall = 2 * max(real - expected, 0), min(self.late_ratio, 1)
        spread = np.exp(z * np.hypot(self.patchiness, WANDER) / 2)
        doubt = DRIFT_RANGE ** (z / normal_quantile(0.95))
        scale = np.array([shortfall ** (lasting / 2), shortfall / spread, spread])
        added = drift * np.array([lasting, lasting / doubt / spread, doubt**lasting * spread])
        if erratic:
            scale[1], added[1], added[2] = 0, 0, max(added[2], BLOCKS * self.blocks[0].max())
        scale, rate = scale[:, None], added[:, None] / n
        more = shuffled.additional
        return Outlook(more, scale * shuffled.new + rate * more, scale * shuffled.chance + rate)
